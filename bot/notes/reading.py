"""Gets a note read, by the rules at once or by the model's worker, and applies what it says."""

import logging
from collections.abc import Iterable

from agent.reading.findings import CITYWIDE, RULES, Reading, too_long
from bot.decisions.deciding import decide, live_among, recheck
from bot.decisions.holds import hold_for
from bot.decisions.showing import show
from bot.desk import Desk, Priority
from bot.notes import replies
from storage.notes import Note
from storage.table import new_id

log = logging.getLogger(__name__)


def keep(desk: Desk, note: Note) -> None:
    """A balanced zone costs no model call. What the rules see is stored, but not applied."""
    desk.store.notes.file(note, "kept")
    _store_statements(desk, note, replies.rules_reading(desk, note), applied=False)


def read_now(desk: Desk, note: Note) -> None:
    """For a note that someone is waiting on."""
    if known := desk.store.readings.of(note, desk.reader):
        apply(desk, note, known.reading)
        replies.answer(desk, note)
        return
    desk.store.notes.file(note, "queued")
    if replies.rules_reading(desk, note).dangers:
        replies.answer(desk, note)  # An emergency does not wait for a model.
    if not note.implicit:
        seen = {"timestamp": note.ts, "name": "eyes"}
        desk.send(f"seen:{note.id}", note.channel, seen, method="reactions.add")


def read_on_request(desk: Desk, note: Note) -> str | None:
    """Retry, or the full check of a kept note."""
    if note.state in ("read", "closed"):
        return "That note needs no reading any more."
    if note.state not in ("kept", "failed"):
        return "That note is being read."
    if refusal := too_long(note.text):
        return f"{refusal} Edit it down, or use Fix flags."
    read_now(desk, note)
    return "Reading it now; the card will update." if desk.model else None


def wake_kept(desk: Desk, tipped: Iterable[str], but_not: Note | None = None) -> bool:
    """Have the kept notes of zones that have tipped read. True if there were any."""
    since = desk.notes_in_force_since
    waiting = desk.store.notes.zones_with_unread(since)
    kept = {
        note.id: note
        for zone in {each if each in waiting else CITYWIDE for each in tipped} & waiting
        for note in desk.store.notes.unread(zone, since)
        if note.state == "kept" and (but_not is None or note.id != but_not.id)
    }
    for note in kept.values():
        if known := desk.store.readings.of(note, desk.reader):
            apply(desk, note, known.reading)
            if but_not is None:  # Otherwise that newer note's card is about to follow.
                update_after_waking(desk, note)
        else:
            desk.store.notes.file(note, "woken")
    return bool(kept)


def apply(desk: Desk, note: Note, reading: Reading) -> None:
    desk.store.notes.file(note, "read")
    _store_statements(desk, note, reading, applied=True)
    hold_for(desk, note, reading)


def update_after_waking(desk: Desk, note: Note) -> None:
    """An old note changes the zone's live proposal where it is; it does not take its place."""
    recheck(desk, live_among(desk, note.zones), always=True)
    for card in desk.store.cards.of_note(note.id):
        newest = desk.store.cards.newest(card.zone, 0)
        if card == newest and not desk.store.decisions.live_in(card.zone):
            decide(desk, card)
        else:
            show(desk, card)
    if not note.replies:
        replies.answer(desk, note)


def give_up(desk: Desk, note_id: str) -> None:
    """After a fault of ours: say so, and keep the note from blocking those behind it."""
    reference = new_id()[:8]
    log.exception("A note could not be handled.", extra={"run_id": reference})
    with desk.work(Priority.NOTE):
        note = desk.store.notes[note_id]
        desk.store.notes.file(note, "closed")
        text = f"⚠️ Something broke while I handled this note (log reference {reference})."
        replies.answer_with(desk, note, text)


def _store_statements(desk: Desk, note: Note, reading: Reading, applied: bool) -> None:
    desk.store.statements.withdraw(note.id)
    rules = None if reading.reader == RULES else replies.rules_reading(desk, note)
    life = {"expires_at": note.at + desk.note_seconds}
    for zone in note.zones:
        said = reading.statements(zone, note.places, note.at, rules)
        desk.store.statements.add(zone, (s.model_copy(update=life) for s in said), note.id, applied)
