"""Emergency holds. Anyone can raise one; only a lead lifts it."""

from collections.abc import Sequence
from contextlib import suppress

from agent.reading.findings import CITYWIDE, Danger, Reading, covers
from bot.cards import holds as cards
from bot.city.city import City
from bot.city.refusals import AlreadyWaiting, Refusal
from bot.zones import audit
from bot.zones.agenda import reconsider_soon
from bot.zones.opening import open_zone
from bot.zones.survey import imbalanced, survey
from storage.holds import Hold, Holds
from storage.notes import Note
from storage.outbox import Priority, Thread
from storage.rows import new_id

Where = tuple[str, Thread | None]  # A channel, and perhaps a thread in it.


def place_holds(
    city: City,
    zones: Sequence[str],
    reason: str,
    author: str,
    note_id: str | None = None,
    tell: Where | None = None,
) -> list[Hold]:
    """Call it outside any transaction: a hold commits by itself, before anything that can fail.

    Zones that have a hold of their own already are left out. Without `tell`, the note's reply
    is the news.
    """
    store = city.store
    with city.work(Priority.SAFETY):
        held = {hold.zone for hold in store.holds.in_force()}
        holds = [
            Hold(zone=zone, reason=reason, author=author, at=city.clock(), note_id=note_id)
            for zone in dict.fromkeys(zones)
            if zone not in held
        ]
        if not holds:
            return []
        store.holds.add(*holds)
        for hold in holds:
            audit.record(city, "held", hold.zone, author, detail=reason)
        if tell:
            announce(city, holds, tell)
        running = store.actions.all_in_force()
        stopped = [a.zone for a in running if covers(zones, a.zone) or a.plan.neighbour in zones]
        store.agenda.add(stopped, Priority.SAFETY)
        reconsider_soon(city, zones)
    return holds


def hold_for(city: City, note: Note, reading: Reading) -> None:
    store = city.store
    for danger in reading.dangers:
        zones = [
            z for z in note.places.get(danger.place, ()) if _is_news(store.holds, note, danger, z)
        ]
        # If the note has been answered, its reply changes by an edit, which notifies nobody.
        answered = any(map(store.outbox.has_left, note.replies))
        tell = (note.channel, store.outbox.thread_of(note.channel, note.thread_ts))
        place_holds(city, zones, danger.evidence, note.author, note.id, tell if answered else None)


def announce(city: City, holds: Sequence[Hold], where: Where) -> None:
    key = f"hold:{new_id()}"
    for hold in holds:
        city.store.holds.update(hold, notice=key)
    with city.work(Priority.SAFETY):
        _show_notice(city, key, where)


def lift(city: City, holds: Sequence[Hold], lead: str) -> None:
    store, now = city.store, city.clock()
    lifted = [hold for hold in holds if hold.lifted_at is None]
    if not lifted:
        raise Refusal("That hold was already lifted.")
    for hold in lifted:
        store.holds.update(hold, lifted_at=now, lifted_by=lead)
        audit.record(city, "released", hold.zone, lead)
        store.cards.renew_claims(None if hold.citywide else hold.zone, now + city.proposal_seconds)
        if (note := store.notes.get(hold.note_id)) and note.state != "closed":
            store.notes.update(note, replies_due=True)
        if hold.citywide:  # It has no card of its own to say so.
            city.send(f"lifted:{hold.id}", city.channel, cards.city_freed(hold))
    reconsider_soon(city, [hold.zone for hold in lifted])
    for key in dict.fromkeys(hold.notice for hold in lifted):
        if notice := store.outbox.get(key):
            _show_notice(city, notice.key, (notice.target, notice.thread))
            zones = [hold.zone for hold in lifted if hold.notice == key and not hold.citywide]
            _resume(city, zones, (notice.target, notice.thread or Thread(key=notice.key)), lead)


def _show_notice(city: City, key: str, where: Where) -> None:
    holds = city.store.holds.under(key)
    ping = city.leads.mentions(but_not=None if holds[0].note_id else holds[0].author)
    city.send(key, where[0], cards.hold_notice(holds, ping, city.config), where[1])


def _resume(city: City, zones: list[str], where: Where, lead: str) -> None:
    """A zone with no card to come back to gets one, if it needs one."""
    store = city.store
    for zone in list(imbalanced(survey(city, zones)))[: city.config.alerts.cards]:
        if not (store.holds.on(zone) or store.cards.current(zone, city.clock())):
            with suppress(AlreadyWaiting):
                open_zone(city, zone, *where, lead)


def _is_news(holds: Holds, note: Note, danger: Danger, zone: str) -> bool:
    """A lifted hold settles every note written before it, and its own words if they are edited."""
    return not any(
        (hold.lifted_at or 0) >= max(note.at, note.edited_at)
        or (hold.note_id, hold.reason) == (note.id, danger.evidence)
        for hold in holds.since(zone, note.at)
        if zone == CITYWIDE or not hold.citywide
    )
