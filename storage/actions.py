"""Approved actions, and their webhook calls."""

from collections.abc import Collection
from typing import Any, Literal

from pydantic import BaseModel

from agent.foresight.outlook import Effect
from agent.policy.evaluate import Evaluation
from storage.rows import Json, Row, Rows

# "unknown": cut short, never delivered, or no snapshot followed. It counts for nothing.
# "unclear": measured against the forecast, and within what chance does. Nor does it count.
Outcome = Literal["recovered", "narrowed", "no_better", "unclear", "unknown"]
DeliveryKind = Literal["action.started", "action.extended", "action.ended"]


class Extension(BaseModel):
    by: str
    at: float
    until: float


class Action(Row):
    card_id: str
    zone: str
    plan: Json[Evaluation]
    overrode: Json[Evaluation | None] = None  # The pick, when the lead chose another.
    gap: float  # Counted requests less drivers when it was approved.
    projected_change: float | None = None  # In that gap.
    approver: str
    starts_at: float
    ends_at: float
    extensions: Json[list[Extension]] = []
    ended_at: float | None = None
    ended_by: str | None = None
    end_reason: str | None = None
    outcome: Outcome | None = None
    effect: Json[Effect | None] = None  # Unset with too little history.
    no_result: str | None = None  # Why it could not be measured.


class Actions(Rows[Action]):
    name, row = "actions", Action

    def in_force(self, zone: str) -> Action | None:
        return self._first("zone = ? AND ended_at IS NULL", zone)

    def all_in_force(self) -> list[Action]:
        return self._where("ended_at IS NULL", order="+ends_at")

    def of_card(self, card_id: str) -> list[Action]:
        return self._where("card_id = ?", card_id)

    def since(self, zone: str, start: float) -> list[Action]:
        return self._where("zone = ? AND starts_at >= ?", zone, start, order="starts_at")

    def measured(self, policy: str | None = None, limit: int = -1) -> list[Action]:
        where = "effect NOTNULL AND (?1 IS NULL OR json_extract(plan, '$.policy') = ?1)"
        return self._where(where, policy, order="rowid DESC", limit=limit)

    def without_result(self, zone: str) -> list[Action]:
        return self._where("zone = ? AND outcome IS NULL", zone)


class Delivery(Row):
    """Its id is the webhook-id, the same on every attempt."""

    action_id: str
    zone: str
    kind: DeliveryKind
    body: Json[dict[str, Any]]
    due_at: float
    useless_after: float
    state: Literal["pending", "sent", "failed", "dropped"] = "pending"
    attempts: int = 0
    problem: str | None = None

    @property
    def unsent(self) -> bool:
        return self.state in ("pending", "failed")


class Deliveries(Rows[Delivery]):
    name, row = "deliveries", Delivery

    def due(self, now: float, but_not: Collection[str]) -> list[Delivery]:
        """Only a zone's oldest pending call may go, so the receiver hears things in order."""
        oldest = "SELECT min(rowid) FROM deliveries WHERE state = 'pending' GROUP BY zone"
        where = f"rowid IN ({oldest}) AND due_at <= ? AND zone NOT IN ({self.db.slots(but_not)})"
        return self._where(where, now, *but_not, order="kind != 'action.ended', due_at")

    def of(self, action_id: str) -> list[Delivery]:
        return self._where("action_id = ?", action_id)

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
