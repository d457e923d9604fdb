"""Acts on a verdict typed in a thread. A doubtful one starts nothing, and its writer is told."""

from agent.reading.findings import Reading
from bot.approvals import verdicts
from bot.cards import blocks
from bot.cards.blocks import MAX_REASON
from bot.cards.refusals import refusal_text
from bot.city.city import City
from bot.city.refusals import NotALead, Refusal
from bot.commands.verdicts import Verdict
from bot.notes.placing import thread_zones
from storage.cards import Card
from storage.decisions import StoredDecision
from storage.notes import Note
from storage.rows import new_id

_HOW_TO_DECIDE = (
    "Nothing was decided. To decide, use the buttons on the card, or reply in its thread with "
    "just `approve`, or with `reject` and a reason. For your own terms: `approve 1.3x for 30 min`."
)
_HOW_TO_CONTROL = (
    "Nothing was changed. A lead ends or extends an action with *End now* or *Extend*, and lifts "
    "a hold with *Lift hold*: on the card, or on the Home tab."
)
_USE_THE_BUTTON = "Nothing was decided, so please use the button:"
_JUST_NOW = 60  # Seconds.


def answer_verdict(
    city: City, note: Note, verdict: Verdict, not_a_lead: NotALead | None, rules: Reading
) -> bool:
    """Applies it, or says in private why not. True when there is nothing more to the message."""
    store = city.store
    thread = store.outbox.thread_of(note.channel, note.thread_ts)
    cards = store.cards.in_thread(thread)
    if cards and verdict.sure:
        try:
            if not_a_lead:
                raise not_a_lead
            _apply(city, note, verdict, cards)
        except Refusal as refusal:
            tell_author(city, note, refusal_text(refusal, city.config))
        return True
    if verdict.kind == "control":
        zones = thread_zones(city.store, note)
        meant = any(store.holds.on(zone) or store.actions.in_force(zone) for zone in zones)
        meant |= any(
            store.cards[each.card_id].thread == thread for each in store.actions.all_in_force()
        )
    else:
        waiting = any(store.decisions.live_in(card.zone) for card in cards)
        meant = not not_a_lead and (verdict.sure or waiting)
    if meant:
        tell_author(city, note, _HOW_TO_CONTROL if verdict.kind == "control" else _HOW_TO_DECIDE)
    return meant and not rules.findings


def tell_author(city: City, note: Note, text: str) -> None:
    """In private."""
    body = blocks.notice(text) | {"user": note.author}
    body |= {"thread_ts": note.thread_ts} if note.is_reply else {}
    city.send(f"private:{new_id()}", note.channel, body, method="chat.postEphemeral")


def _apply(city: City, note: Note, verdict: Verdict, cards: list[Card]) -> None:
    store = city.store
    shown = [stored for card in cards if (stored := store.decisions.on(card.id))]
    live = [stored for stored in shown if stored.status == "live"]
    if not live:
        over = [stored for stored in shown if stored.status != "info"]
        raise (
            verdicts.not_live(city, over[-1]) if over else Refusal("Nothing here needs a decision.")
        )
    proposal = live[0]
    if live[1:]:
        raise Refusal(
            "This thread has more than one live proposal. Use the button on the one you mean."
        )
    sent_at = store.outbox[store.cards[proposal.card_id].key].sent_at or 0
    if note.edited_at or proposal.at > min(note.at, sent_at):
        raise Refusal(
            f"{_USE_THE_BUTTON} the proposal or your message has changed since you wrote."
        )
    decided = [each for card in cards for each in store.decisions.verdicts_on(card.id)]
    if any(_repeats(note, verdict, proposal, each) for each in decided):
        raise Refusal(f"{_USE_THE_BUTTON} you have only just decided another proposal here.")
    if verdict.kind == "approve":
        verdicts.approve(city, proposal, note.author)
    else:
        verdicts.reject(city, proposal, note.author, blocks.clip(verdict.reason, MAX_REASON))


def _repeats(
    note: Note, verdict: Verdict, proposal: StoredDecision, earlier: StoredDecision
) -> bool:
    """Whether the words may be about a verdict just given, as "Approved" is after a click."""
    if earlier.decided_by != note.author or note.at - (earlier.decided_at or 0) > _JUST_NOW:
        return False
    return earlier.zone != proposal.zone or earlier.reason == verdict.reason
