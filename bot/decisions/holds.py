"""Emergency holds. Anyone can raise one; only a lead lifts it."""

from agent.reading.findings import CITYWIDE, Reading, covers
from bot.cards.blocks import escape
from bot.cards.overview import place_name
from bot.decisions import actions, audit
from bot.decisions.deciding import decide, recheck
from bot.decisions.showing import show
from bot.desk import Desk
from storage.actions import Hold
from storage.notes import Note
from storage.table import new_id


def place_hold(desk: Desk, zone: str, reason: str, author: str, note_id: str | None = None) -> bool:
    """False if the zone already had a hold of its own."""
    current = desk.store.holds.on(zone)
    if current and current.zone == zone:
        return False
    desk.store.holds.add(Hold(new_id(), zone, reason, author, desk.clock(), note_id))
    audit.record(desk, "held", zone, author, detail=reason)
    for action in desk.store.actions.all_in_force():
        if covers([zone], action.zone) or action.plan.neighbour == zone:
            actions.end(desk, action, "emergency hold")
    affected = (
        live
        for live in desk.store.decisions.live()
        if covers([zone], live.zone) or zone in (desk.config.zone(live.zone).neighbours or ())
    )
    recheck(desk, affected)
    return True


def hold_for(desk: Desk, note: Note, reading: Reading) -> None:
    """Once a lead has lifted a note's hold, reading the same words again raises no other."""
    for danger in reading.dangers:
        for zone in note.places.get(danger.place, ()):
            earlier = desk.store.holds.raised(note.id, zone)
            if not any(
                hold.at >= note.edited_at or hold.reason == danger.evidence for hold in earlier
            ):
                place_hold(desk, zone, danger.evidence, note.author, note.id)


def lift(desk: Desk, hold: Hold, lead: str) -> str | None:
    store = desk.store
    if hold.lifted_at is not None:
        return f"The hold on {escape(place_name(hold.zone))} was already lifted."
    store.holds.update(hold, lifted_at=desk.clock(), lifted_by=lead)
    audit.record(desk, "released", hold.zone, lead)
    newest = {}
    for card in store.cards.decided_since(hold.at):
        if covers([hold.zone], card.zone):
            newest[card.zone] = card
            show(desk, card)
    for card in newest.values():
        decide(desk, card, lead)
    if hold.zone != CITYWIDE and store.holds.on(hold.zone):
        return "Its own hold is lifted, but the whole city is still on hold."
    return None
