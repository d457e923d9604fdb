"""Emergency holds. Anyone can raise one; only a lead lifts it."""

from agent.reading.findings import CITYWIDE, Danger, Reading, covers
from bot.cards.blocks import Message, escape, notice, quoted
from bot.cards.overview import names, place_name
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
    for danger in reading.dangers:
        zones = [z for z in note.places.get(danger.place, ()) if _is_news(desk, note, danger, z)]
        held = [z for z in zones if place_hold(desk, z, danger.evidence, note.author, note.id)]
        # The note's reply will say so; but if that is an update, Slack notifies nobody.
        if (
            held
            and danger.place not in note.picks
            and any(map(desk.store.outbox.locate, note.replies))
        ):
            thread = desk.store.outbox.thread_of(note.channel, note.thread_ts)
            desk.send(
                f"hold:{new_id()}", note.channel, hold_notice(desk, held, danger.evidence), thread
            )


def hold_notice(desk: Desk, zones: list[str], reason: str, but_not: str | None = None) -> Message:
    text = f"🛑 *Put on hold: {names(zones, 20)}*, {quoted(reason)} {desk.leads.mentions(but_not)}"
    return notice(text.strip())


def _is_news(desk: Desk, note: Note, danger: Danger, zone: str) -> bool:
    """A lifted hold settles every note written before it, and its own words if they are edited."""
    return not any(
        (hold.lifted_at or 0) >= max(note.at, note.edited_at)
        or (hold.note_id, hold.reason) == (note.id, danger.evidence)
        for hold in desk.store.holds.since(zone, note.at)
    )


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
    if hold.zone == CITYWIDE:  # It has no card of its own to say so.
        desk.send(
            f"lifted:{hold.id}",
            desk.settings.channels[0],
            notice("🟢 The citywide hold is lifted."),
        )
    elif store.holds.on(hold.zone):
        return "Its own hold is lifted, but the whole city is still on hold."
    return None
