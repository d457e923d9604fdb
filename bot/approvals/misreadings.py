"""Word that a note's danger was misread. Only a lead's is kept for `zonebot train`."""

from collections.abc import Callable

from bot.approvals.holds import place_holds
from bot.city.city import City
from bot.city.refusals import Refusal
from storage.cards import Card
from storage.learning import MisreadDanger
from storage.notes import Note
from storage.outbox import Priority

_MOST_QUOTED = 160


def missed_emergency(city: City, card: Card, user: str, is_lead: Callable[[], bool]) -> None:
    """Call it outside any transaction. The hold does not wait to hear who is a lead."""
    note = _note_of(city, card)
    where = card.channel, card.thread
    place_holds(city, [card.zone], note.text[:_MOST_QUOTED], user, tell=where)
    teaches = is_lead()
    with city.work(Priority.CLICK):
        city.store.cards.watch(card.id)
        city.store.agenda.add([card.zone], Priority.CLICK)
        if teaches:
            _teach(city, note, card.zone, True, user)


def no_emergency(city: City, card: Card, lead: str) -> None:
    _teach(city, _note_of(city, card), card.zone, False, lead)
    city.store.cards.watch(card.id)
    city.store.agenda.add([card.zone], Priority.CLICK)


def _note_of(city: City, card: Card) -> Note:
    note = city.store.notes.get(card.note_id)
    if note is None or card.withdrawn:
        raise Refusal("That card's note was changed or deleted. To hold the zone, use /zone hold.")
    return note


def _teach(city: City, note: Note, zone: str, emergency: bool, lead: str) -> None:
    lesson = {"note_id": note.id, "text": note.text, "zone": zone, "emergency": emergency}
    city.store.misread_dangers.add(
        MisreadDanger.model_validate(lesson | {"author": lead, "at": city.clock()})
    )
