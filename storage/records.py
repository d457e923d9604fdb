"""What is kept for later: the audit record, raw model messages, lifecycle events and marks."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from storage.database import Database
from storage.table import Table

_PAGE = 2000


@dataclass
class AuditEntry:
    id: str
    at: float
    event: str
    zone: str
    actor: str
    policy: str | None
    level: float | None
    detail: str
    numbers: dict[str, Any]


class Audit(Table[AuditEntry]):
    name, row = "audit", AuditEntry

    def between(self, start: float, end: float) -> Iterator[AuditEntry]:
        last = self.db.value("SELECT min(rowid) - 1 FROM audit WHERE at >= ?", start)
        where = f"WHERE rowid > ? AND +at >= ? AND +at < ? ORDER BY rowid LIMIT {_PAGE}"
        while page := self._find(where, last, start, end):
            yield from page
            last = self.db.value("SELECT rowid FROM audit WHERE id = ?", page[-1].id)

    def latest(self, zone: str, limit: int) -> list[AuditEntry]:
        return self._find("WHERE zone = ? ORDER BY rowid DESC LIMIT ?", zone, limit)


class Traces:
    def __init__(self, db: Database) -> None:
        self.db = db

    def add_events(self, at: float, events: Iterable[tuple[Any, ...]]) -> None:
        """Each event is its run's id, node, status, seconds and error."""
        sql = "INSERT INTO events (at, run_id, node, status, seconds, error) VALUES (?,?,?,?,?,?)"
        self.db.write_many(sql, [(at, *event) for event in events])

    def add_messages(self, run_id: str, at: float, messages: Iterable[tuple[str, str]]) -> None:
        sql = "INSERT INTO model_messages VALUES (?, ?, ?, ?)"
        self.db.write_many(sql, [(run_id, at, *message) for message in messages])


class Marks:
    """Small named values, such as how far each channel's history has been read."""

    def __init__(self, db: Database) -> None:
        self.db = db

    def get(self, name: str, default: Any = None) -> Any:
        value = self.db.value("SELECT value FROM marks WHERE name = ?", name)
        return default if value is None else json.loads(value)

    def set(self, name: str, value: Any) -> None:
        self.db.write("INSERT OR REPLACE INTO marks VALUES (?, ?)", name, json.dumps(value))
