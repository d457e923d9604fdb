"""`approve` and `reject <reason>`, typed in a thread. Only those exact forms count."""

import re
from typing import NamedTuple

from bot.cards import blocks
from bot.cards.blocks import MAX_REASON
from bot.decisions import approvals
from bot.desk import Desk
from storage.decisions import Card
from storage.notes import Note

_FORM = re.compile(r"(approve)|reject(?::?\s+(.+))?", re.IGNORECASE | re.DOTALL)


class Verdict(NamedTuple):
    approves: bool
    reason: str


def parse_verdict(text: str) -> Verdict | None:
    match = _FORM.fullmatch(text.strip())
    return Verdict(bool(match[1]), blocks.clip(match[2] or "", MAX_REASON)) if match else None


def apply_verdict(desk: Desk, note: Note, verdict: Verdict, cards: list[Card]) -> str | None:
    """Returns what to tell the lead in private, if anything."""
    approvals.settle_overdue(desk)
    shown = [(card, stored) for card in cards if (stored := desk.store.decisions.on(card))]
    live = [(card, stored) for card, stored in shown if stored.status == "live"]
    if not live:
        dead = [stored for _, stored in shown if stored.status != "info"]
        return approvals.why_dead(desk, dead[-1]) if dead else "Nothing here needs a decision."
    if len(live) > 1:
        return "This thread has more than one live proposal. Use the button on the one you mean."
    card, proposal = live[0]
    sent_at = desk.store.outbox[card.key].sent_at or 0
    if note.edited_at or proposal.at > min(note.at, sent_at):
        return "The proposal or your message has changed since you wrote. Please use the button."
    if verdict.approves:
        return approvals.approve(desk, proposal, note.author)
    return approvals.reject(desk, proposal, note.author, verdict.reason)
