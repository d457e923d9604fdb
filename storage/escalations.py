"""Calls to the leads that go to their backup, if no lead answers."""

from typing import Literal

from storage.outbox import StoredThread
from storage.rows import Row, Rows


class Escalation(Row):
    """An emergency's id is its note's, or else the outbox key of its notice."""

    kind: Literal["proposal", "emergency"]
    zone: str | None = None  # A proposal's.
    channel: str
    thread: StoredThread
    at: float
    pending: bool = True


class Escalations(Rows[Escalation]):
    name, row = "escalations", Escalation

    def next_older_than(self, at: float) -> Escalation | None:
        return self._first("pending AND at <= ?", at, order="at")

    def pending_in(self, zone: str) -> Escalation | None:
        return self._first("pending AND zone = ?", zone, order="at")
