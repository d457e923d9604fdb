"""A possible emergency that nobody has answered is put to the leads again."""

from collections.abc import Iterator

from bot.cards.holds import unanswered
from bot.city.city import City
from storage.notes import Note
from storage.outbox import Priority

_AFTER_SECONDS = (5 * 60, 15 * 60)


def remind(city: City, note: Note) -> Iterator[float]:
    """Sends the reminder that is due, if it has not gone. Yields when the others will be."""
    store = city.store
    unsure = [h for h in store.holds.of_note(note.id) if h.unsure and h.lifted_at is None]
    if not (unsure or note.unplaced_danger):
        return
    asked_at = unsure[0].at if unsure else max(note.received_at, note.edited_at)
    times = [asked_at + seconds for seconds in _AFTER_SECONDS]
    yield from times
    key = f"remind:{note.id}:{asked_at}:{sum(at <= city.clock() for at in times)}"
    if times[0] <= city.clock() and not store.outbox.get(key):
        words = unsure[0].reason if unsure else note.unplaced_danger or ""
        message = unanswered(words, [each.zone for each in unsure], city.leads.mentions())
        with city.work(Priority.SAFETY):
            city.send(
                key, note.channel, message, store.outbox.thread_of(note.channel, note.thread_ts)
            )
