"""What is typed under terms that wait for Confirm."""

import re

from bot.approvals import terms as own_terms
from bot.cards.refusals import refusal_text
from bot.city.city import City
from bot.city.refusals import NotALead, Refusal, Repriced
from bot.commands.verbs import tidy
from bot.commands.verdicts import Verdict
from bot.notes.requests import show_quote
from bot.notes.typed import tell_author
from bot.zones.showing import link_to
from storage.notes import Note
from storage.quotes import Quote

_CONFIRM = re.compile(r"(?:(?:yes|ok)\W+)?confirm(?:ed)?(?: please| pls)?[.!]*", re.IGNORECASE)
_CANCEL = re.compile(
    r"(?:(?:no|actually|sorry)\W+)?(?:cancel(?: that| it)?|never ?mind|nvm|(?:forget|scratch) "
    r"(?:it|that))[.!]*",
    re.IGNORECASE,
)
_WHICH = (
    "Nothing was started, since your own terms are waiting here. Use *Confirm* or *Cancel* on "
    "them, or *Approve* on a card for its pick."
)


def settle_terms(
    city: City, note: Note, verdict: Verdict | None, not_a_lead: NotALead | None
) -> bool:
    """True when the message was about its author's own terms, and nothing more."""
    text, store = tidy(note.text), city.store
    cancels = bool(_CANCEL.fullmatch(text))
    assents = verdict is not None and verdict.kind in ("approve", "doubtful")
    if not (note.is_reply and (cancels or assents)) or note.deleted or note.relayed:
        return False
    thread = store.outbox.thread_of(note.channel, note.thread_ts)
    waiting = [
        quote
        for quote in store.quotes.open_in(thread, city.clock() - city.proposal_seconds)
        if (typed := store.notes.get(quote.note_id)) and typed.author == note.author
    ]
    if not waiting:
        return False
    if cancels:
        for quote in waiting:
            own_terms.cancel(city, quote, note.author)
            show_quote(city, quote)
    elif not _CONFIRM.fullmatch(text) or waiting[1:] or note.edited_at or waiting[0].at > note.at:
        tell_author(city, note, _WHICH)
    else:
        _confirm(city, note, waiting[0], not_a_lead)
    return True


def _confirm(city: City, note: Note, quote: Quote, not_a_lead: NotALead | None) -> None:
    try:
        if not_a_lead:
            raise not_a_lead
        card = own_terms.confirm(city, quote, note.author)
    except Refusal as refusal:
        if isinstance(refusal, Repriced):
            show_quote(city, quote)
        tell_author(city, note, refusal_text(refusal, city.config))
    else:
        show_quote(city, quote, link_to(city, card))
