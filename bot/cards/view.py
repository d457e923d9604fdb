"""Everything that a zone's card shows."""

from dataclasses import dataclass

from agent.decision import Decision
from agent.explanation import Explanation
from storage.actions import Action, Delivery, Hold
from storage.decisions import StoredDecision
from storage.notes import Note

_TRIES_BEFORE_ALARM = 3


@dataclass(frozen=True)
class CardView:
    zone: str
    at: float  # When it was decided: the snapshot's age is counted to here.
    decision: Decision | None
    snapshot_at: float | None
    explanation: Explanation | None
    stored: StoredDecision | None = None  # None for an answer that only its asker sees.
    hold: Hold | None = None
    action: Action | None = None  # The zone's action in force, or else the card's own last one.
    deliveries: tuple[Delivery, ...] = ()
    note: Note | None = None
    not_read: str | None = None  # Why the card's own note could not be read.
    not_understood: bool = False
    others_unread: int = 0
    writer: str | None = None  # The model that is still writing the explanation.
    ping: str = ""
    successor: str | None = None  # A link to the card that replaced this one.

    @property
    def status(self) -> str:
        return self.stored.status if self.stored else "info"

    @property
    def in_force(self) -> Action | None:
        return self.action if self.action and self.action.ended_at is None else None

    @property
    def card_id(self) -> str | None:
        return self.stored.card_id if self.stored else None

    @property
    def unsent_call(self) -> Delivery | None:
        return next((each for each in self.deliveries if each.state in ("pending", "failed")), None)

    @property
    def failed_call(self) -> Delivery | None:
        call = self.unsent_call
        if call and (call.state == "failed" or call.attempts >= _TRIES_BEFORE_ALARM):
            return call
        return None
