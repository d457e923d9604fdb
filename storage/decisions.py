"""Cards, and the decisions shown on them. A decision that awaits a lead is a proposal."""

from dataclasses import dataclass
from typing import Literal

from agent.decision import Decision
from agent.explanation import Explanation
from storage.table import Table

# "info" needs no approval. Only "live" can be decided, and a zone has at most one.
Status = Literal["info", "live", "approved", "rejected", "expired", "replaced"]


@dataclass
class Card:
    """One message about one zone. It shows its newest decision."""

    id: str
    key: str  # Of its message in the outbox.
    zone: str
    channel: str
    thread: str  # "channel/ts" of a person's message, or the outbox key of one of ours.
    at: float
    note_id: str | None = None
    clicked_by: str | None = None  # Whose click made its decision, and so is not pinged by it.
    withdrawn: bool = False
    reminded: bool = False


class Cards(Table[Card]):
    name, row = "cards", Card

    def of_note(self, note_id: str) -> list[Card]:
        return self._find("WHERE note_id = ? ORDER BY rowid", note_id)

    def in_thread(self, thread: str) -> list[Card]:
        return self._find("WHERE thread = ? AND NOT withdrawn ORDER BY rowid", thread)

    def newest(self, zone: str, since: float) -> Card | None:
        card = self._first("WHERE zone = ? AND NOT withdrawn ORDER BY rowid DESC", zone)
        return card if card and card.at > since else None

    def decided_since(self, start: float) -> list[Card]:
        recent = "SELECT card_id FROM decisions WHERE at >= ?"
        return self._find(f"WHERE id IN ({recent}) AND NOT withdrawn ORDER BY rowid", start)

    def recent_threads(self, since: float, limit: int) -> list[str]:
        sql = "SELECT thread FROM cards WHERE at > ? GROUP BY thread ORDER BY max(at) DESC LIMIT ?"
        return self.db.column(sql, since, limit)


@dataclass
class StoredDecision:
    id: str
    card_id: str
    zone: str
    at: float
    run_id: str
    decision: Decision | None  # None when the zone had no snapshot fit to decide on.
    snapshot_at: float | None
    explanation: Explanation | None
    status: Status
    expires_at: float
    decided_by: str | None = None
    decided_at: float | None = None
    reason: str | None = None
    wants_explanation: bool = False


class Decisions(Table[StoredDecision]):
    name, row = "decisions", StoredDecision

    def on(self, card: Card) -> StoredDecision | None:
        return self._first("WHERE card_id = ? ORDER BY rowid DESC", card.id)

    def live_in(self, zone: str) -> StoredDecision | None:
        return self._first("WHERE zone = ? AND status = 'live'", zone)

    def live(self, made_before: float = float("inf")) -> list[StoredDecision]:
        return self._find("WHERE status = 'live' AND at <= ?", made_before)

    def rejected(self, zone: str, since: float) -> list[StoredDecision]:
        return self._find("WHERE zone = ? AND status = 'rejected' AND decided_at > ?", zone, since)

    def next_to_explain(self) -> StoredDecision | None:
        return self._first("WHERE wants_explanation ORDER BY at")

    def settle(
        self,
        proposal: StoredDecision,
        status: Status,
        at: float,
        by: str | None = None,
        reason: str | None = None,
    ) -> bool:
        """Compare and swap: only the first to settle a live proposal gets True."""
        sql = """UPDATE decisions SET status = ?, decided_at = ?, decided_by = ?, reason = ?
            WHERE id = ? AND status = 'live'"""
        return bool(self.db.write(sql, status, at, by, reason, proposal.id))
