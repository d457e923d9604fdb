"""Approved actions, their webhook calls, and emergency holds."""

from dataclasses import dataclass
from typing import Any, Literal

from agent.policy.evaluate import Evaluation
from agent.reading.findings import CITYWIDE
from storage.table import Table

# "unknown": cut short, never delivered, or no snapshot followed. It counts for nothing.
Outcome = Literal["recovered", "narrowed", "no_better", "unknown"]
DeliveryKind = Literal["action.started", "action.extended", "action.ended"]


@dataclass
class Action:
    id: str
    card_id: str
    zone: str
    plan: Evaluation
    gap: float  # Requests less drivers when it was approved.
    approver: str
    starts_at: float
    ends_at: float
    ended_at: float | None = None
    ended_by: str | None = None
    end_reason: str | None = None
    outcome: Outcome | None = None


class Actions(Table[Action]):
    name, row = "actions", Action

    def in_force(self, zone: str) -> Action | None:
        return self._first("WHERE zone = ? AND ended_at IS NULL", zone)

    def all_in_force(self) -> list[Action]:
        return sorted(self._find("WHERE ended_at IS NULL"), key=lambda action: action.ends_at)

    def of_card(self, card_id: str) -> Action | None:
        return self._first("WHERE card_id = ? ORDER BY rowid DESC", card_id)

    def since(self, zone: str, start: float) -> list[Action]:
        return self._find("WHERE zone = ? AND starts_at >= ? ORDER BY starts_at", zone, start)

    def unreported(self) -> list[Action]:
        return self._find("WHERE outcome IS NULL AND ended_at IS NOT NULL")


@dataclass
class Delivery:
    id: str  # The webhook-id, the same on every attempt.
    action_id: str
    zone: str
    kind: DeliveryKind
    body: dict[str, Any]
    due_at: float
    useless_after: float
    state: Literal["pending", "sent", "failed", "dropped"] = "pending"
    attempts: int = 0
    problem: str | None = None


class Deliveries(Table[Delivery]):
    name, row = "deliveries", Delivery

    def next_due(self, now: float) -> Delivery | None:
        """Only a zone's oldest pending call may go, so the receiver hears things in order."""
        oldest = "SELECT min(rowid) FROM deliveries WHERE state = 'pending' GROUP BY zone"
        return self._first(f"WHERE rowid IN ({oldest}) AND due_at <= ? ORDER BY due_at", now)

    def of(self, action_id: str) -> list[Delivery]:
        return self._find("WHERE action_id = ? ORDER BY rowid", action_id)

    def hurry(self, zone: str, now: float) -> None:
        """Try the zone's unsent calls again at once, ahead of any that is added next."""
        unsent = "zone = ? AND state IN ('pending', 'failed')"
        self.db.write(
            f"UPDATE deliveries SET state = 'pending', due_at = ? WHERE {unsent}", now, zone
        )

    def drop_failed(self, zone: str) -> None:
        self.db.write(
            "UPDATE deliveries SET state = 'dropped' WHERE zone = ? AND state = 'failed'", zone
        )

    def waiting(self) -> int:
        return int(self.db.value("SELECT count(*) FROM deliveries WHERE state = 'pending'"))


@dataclass
class Hold:
    id: str
    zone: str
    reason: str
    author: str
    at: float
    note_id: str | None = None
    lifted_at: float | None = None
    lifted_by: str | None = None


class Holds(Table[Hold]):
    name, row = "holds", Hold

    def on(self, zone: str) -> Hold | None:
        """The zone's own hold, or else the city's."""
        where = "WHERE lifted_at IS NULL AND zone IN (?, ?) ORDER BY zone = ?, rowid"
        return self._first(where, zone, CITYWIDE, CITYWIDE)

    def in_force(self) -> list[Hold]:
        return self._find("WHERE lifted_at IS NULL ORDER BY at")

    def since(self, zone: str, start: float) -> list[Hold]:
        """The zone's holds that were in force at any time from `start` on."""
        return self._find("WHERE zone = ? AND coalesce(lifted_at, ?) >= ?", zone, start, start)
