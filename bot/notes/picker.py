"""Asks which zone a note is about, and takes the answer."""

from agent.reading.findings import UNNAMED, Place, Reading
from bot.cards import overview
from bot.cards.blocks import Message
from bot.cards.overview import ALL_OF_THESE
from bot.decisions.survey import survey
from bot.desk import Desk
from storage.notes import Note

_MOST_PICKERS = 3
_SURE_TO_FIT = 70  # With more zones than a menu may hold, the worst come first.


def pickers(desk: Desk, note: Note, *readings: Reading) -> dict[str, Message]:
    places = [place for reading in readings for place in reading.unsettled(note.places)]
    if note.mentions_bot:
        places += [place for place, zones in note.places.items() if not zones]
    dangers = {each.place: each.evidence for reading in readings for each in reading.dangers}
    return {
        f"ask {place}": overview.picker(
            note.id,
            place,
            _candidates(desk, note, place),
            dangers.get(place),
            desk.leads.mentions(),
        )
        for place in list(dict.fromkeys(places))[:_MOST_PICKERS]
    }


def pick_zone(desk: Desk, note: Note, key: str | None, choice: str) -> str | None:
    """`key` is the picker's message, which says which place was asked about."""
    place = Place(note.replies.get(key or "", "").removeprefix("ask "))
    if note.deleted or note.places.get(place) != [] or place in note.picks:
        return "That question has already been settled."
    zones = _candidates(desk, note, place) if choice == ALL_OF_THESE else [choice]
    desk.store.notes.update(note, picks=note.picks | {place: zones}, state="new")
    return None


def _candidates(desk: Desk, note: Note, place: str) -> list[str]:
    if place != UNNAMED:
        return next((list(m.zones) for m in desk.finder.find(note.text) if m.place == place), [])
    thread = desk.store.outbox.thread_of(note.channel, note.thread_ts)
    nearby = [card.zone for card in desk.store.cards.in_thread(thread)]
    everywhere = desk.finder.zones
    worst = list(survey(desk)) if len(everywhere) > _SURE_TO_FIT else []
    return list(dict.fromkeys([*nearby, *worst, *everywhere]))
