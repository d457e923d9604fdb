"""What is in force about each zone's flags. Unapplied ones are the rules' view of kept notes."""

from collections import defaultdict
from collections.abc import Iterable

from agent.corrections import Statement
from agent.reading.findings import CITYWIDE
from agent.zone import FLAGS
from storage.database import Database

_LATEST = """SELECT statement FROM statements WHERE zone = ? AND applied = ? AND flag = ?
    AND at < ? AND expires_at > ? ORDER BY at DESC, rowid DESC LIMIT 1"""


class Statements:
    def __init__(self, db: Database) -> None:
        self.db = db

    def add(
        self, zone: str, statements: Iterable[Statement], note_id: str | None, applied: bool = True
    ) -> None:
        self.db.write_many(
            "INSERT INTO statements VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (zone, s.flag, s.at, s.expires_at, applied, note_id, s.model_dump_json())
                for s in statements
            ],
        )

    def withdraw(self, note_id: str) -> None:
        self.db.write("DELETE FROM statements WHERE note_id = ?", note_id)

    def withdraw_flag(self, note_id: str, flag: str) -> None:
        self.db.write("DELETE FROM statements WHERE note_id = ? AND flag = ?", note_id, flag)

    def in_force(
        self, zone: str, now: float, observed_at: float, applied: bool = True
    ) -> list[Statement]:
        """Each flag's latest statement, and its latest before the snapshot: no other matters.

        Citywide ones come first, so that between equals the zone's own is the last word.
        """
        found = [
            self.db.value(_LATEST, place, applied, flag, before, now)
            for place in (CITYWIDE, zone)
            for flag in FLAGS
            for before in (observed_at, float("inf"))
        ]
        return [Statement.model_validate_json(each) for each in dict.fromkeys(found) if each]

    def everywhere(self, now: float) -> dict[str, list[Statement]]:
        zones: dict[str, list[Statement]] = defaultdict(list)
        sql = "SELECT zone, statement FROM statements WHERE applied AND expires_at > ?"
        for zone, statement in self.db.rows(sql, now):
            zones[zone].append(Statement.model_validate_json(statement))
        return dict(zones)
