"""What a new or changed note is: chatter, a verdict, the answer to a question, or news."""

import logging
from contextlib import nullcontext
from typing import NamedTuple

from agent.reading.findings import Reading, too_long
from agent.reading.places import Mention
from agent.reading.rules import is_small_talk, read_by_rules
from bot.approvals import holds
from bot.approvals.fixes import reweigh_fixes
from bot.cards.overview import names
from bot.city.city import City
from bot.city.leads import Person
from bot.city.refusals import NotALead
from bot.commands.verdicts import Verdict, parse_verdict
from bot.notes import picking, placing, replies
from bot.notes.intake import MESSAGE_LIMIT
from bot.notes.typed import answer_verdict, tell_author
from bot.zones import note_states
from storage.database import StorageError
from storage.notes import Note
from storage.outbox import Priority
from storage.rows import new_id

log = logging.getLogger(__name__)

_INTRODUCTION = (
    "Name a zone and what is happening there, such as “Stadium: game cancelled, crash on the "
    "main road”, and I will work out the best action. `/zone help` lists the rest."
)
_NOT_HEARD = "⚠️ I do not act on guests' notes, so nothing is on hold. Please tell a lead: "


class _Look(NamedTuple):
    """What can be seen in a note before the database is locked."""

    mentions: list[Mention]
    rules: Reading
    verdict: Verdict | None
    not_a_lead: NotALead | None


def triage_next(city: City) -> bool:
    notes = city.store.notes
    note = notes.next_in("new") or notes.next_with_replies_due()
    if note is None:
        return False
    # A reply may have jumped the queue, and it takes its zone from its parent.
    parent = notes.find(note.channel, note.thread_ts) if note.is_reply else None
    note = parent if parent and parent.state == "new" else note
    try:
        if note.state == "new":
            _triage(city, note)
        else:
            with city.work(Priority.NOTE):
                replies.answer_again(city, notes[note.id])
    except StorageError:
        raise
    except Exception:
        give_up(city, note.id)
    return True


def give_up(city: City, note_id: str) -> None:
    """After a fault of ours: say so, and keep the note from blocking those behind it."""
    reference = new_id()[:8]
    log.exception("A note could not be handled.", extra={"run_id": reference})
    with city.work(Priority.NOTE):
        note = city.store.notes[note_id]
        holds.tell_untold(city, note)
        note_states.close(city, note)
        text = f"⚠️ Something broke while I handled this note (log reference {reference})."
        replies.withdraw(city, note, text, at_once=False)


def _triage(city: City, seen: Note) -> None:
    look = _look(city, seen)
    places = placing.locate(city, seen, look.mentions, look.rules)
    by_model = note_states.reading_of(city, seen) if city.has_model else None
    alarming = [each for each in (look.rules, by_model) if each and each.dangers]
    danger = bool(alarming) and seen.heard and not seen.deleted
    for reading in alarming if danger else ():
        holds.hold_for(city, seen.model_copy(update={"places": places}), reading)
    priority = Priority.SAFETY if danger else Priority.CLICK if look.verdict else Priority.NOTE
    # News can be read again from its note. A verdict or an emergency must not wait for that.
    durability = city.store.db.redoable() if priority == Priority.NOTE else nullcontext()
    with durability, city.work(priority):
        note = city.store.notes[seen.id]
        if note != seen:  # It has just changed, and comes round again.
            return
        note.places = places
        if note.zones != seen.zones:
            placing.move_replies(city.store, note)
        note_states.keep_again(city, note.read_for)
        picking.take_back_typed_picks(city.store, note)
        _sort(city, note, look, danger)
        if note.replies or note.deleted or note.edited_at:
            holds.tell_untold(city, city.store.notes[note.id])


def _look(city: City, note: Note) -> _Look:
    text, finder = note.text[:MESSAGE_LIMIT], city.finder
    mentions = finder.find(text)
    verdict, not_a_lead = None if note.deleted else parse_verdict(text), None
    if verdict and not (verdict.sure or note.is_reply):
        verdict = None
    if verdict:
        try:
            city.leads.check(Person(note.author, note.guest))
        except NotALead as refusal:
            not_a_lead = refusal
    return _Look(mentions, read_by_rules(text, mentions, finder.vocabulary), verdict, not_a_lead)


def _sort(city: City, note: Note, look: _Look, danger: bool) -> None:
    says_no_more = False
    if look.verdict:
        says_no_more = answer_verdict(city, note, look.verdict, look.not_a_lead, look.rules)
    if look.rules.dangers and not (note.heard or note.deleted):
        tell_author(city, note, _NOT_HEARD + city.leads.mentions())
    if note.deleted or not note.heard or (says_no_more and not danger):
        _close(city, note)
    else:
        _take_news(city, note, look)


def _take_news(city: City, note: Note, look: _Look) -> None:
    rules, vocabulary = look.rules, city.finder.vocabulary
    reports = bool(rules.findings or rules.dangers)
    named = any(not (each.ambiguous or each.place.citywide) for each in look.mentions)
    note.implicit = not (reports or named or note.mentions_bot)
    refusal = too_long(note.text)
    expired = note.at <= city.notes_in_force_since and not rules.dangers
    if picking.take_typed_pick(city, note, look.mentions, reports) and not reports:
        _close(city, note)
    elif refusal and not rules.dangers:
        _close(city, note, f"⚠️ {refusal} Nothing was read; please post the news itself.")
    elif expired and city.store.cards.of_note(note.id):
        note_states.close(city, note)  # An edit this late leaves its cards as they ended.
    elif expired:
        late = f"This note about {names(note.zones) or 'a zone'} reached me too late to act on."
        _close(city, note, None if note.implicit else f"{late} If it still holds, post it again.")
    elif note.implicit and (not note.zones or is_small_talk(note.text, vocabulary)):
        _close(city, note)
    elif not (reports or note.places):
        _close(city, note, _INTRODUCTION)
    else:
        city.store.readings.keep(note, rules, city.clock())
        if note.replies:
            reweigh_fixes(city.store, note, rules)
        if refusal:
            note_states.fail(city, note, refusal[0].lower() + refusal[1:-1])
        elif note.stays_read:
            note_states.ask_for_reading(city, note, note_states.reading_of(city, note))
        else:
            note_states.keep(city, note)
        replies.answer(city, note, rules)


def _close(city: City, note: Note, notice: str | None = None) -> None:
    note_states.close(city, note)
    replies.withdraw(city, note, notice)
