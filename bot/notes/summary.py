"""The one reply to a note about many zones."""

from agent import wording
from agent.imbalance import Imbalance
from agent.reading.findings import CITYWIDE, RULES, Reading
from bot.cards import blocks, overview
from bot.cards.blocks import Click, Message, escape, quoted
from bot.cards.overview import ZoneLine
from bot.decisions.survey import imbalanced
from bot.desk import Desk
from storage.notes import Note


def summary(desk: Desk, note: Note, reading: Reading, standing: dict[str, Imbalance]) -> Message:
    said: list[str] = []
    buttons = []
    for hold in {hold.id: hold for z in note.zones if (hold := desk.store.holds.on(z))}.values():
        where = overview.names([hold.zone])
        ping = desk.leads.mentions() if hold.note_id == note.id and not said else ""
        said.append(f"🛑 *{where}: put on hold*, {quoted(hold.reason)} {ping}".strip())
        if hold.zone == CITYWIDE:
            buttons.append(blocks.button("Lift hold", Click.LIFT_HOLD, hold.id))
    if note.state == "failed":
        said.insert(0, f"⚠️ *This note was not read:* {escape(note.problem or '')}.")
        buttons.append(blocks.button("Retry", Click.RETRY_READING, note.id, "primary"))
    else:
        said += _findings(desk, note, reading)
    if note.state == "kept":
        buttons.append(blocks.button("Run the full check", Click.FULL_CHECK, note.id))
    lines = [ZoneLine(zone, now) for zone, now in imbalanced(standing).items()]
    covered = len(desk.finder.zones) if CITYWIDE in note.zones else len(note.zones)
    return overview.summary(covered, said, lines, buttons)


def _findings(desk: Desk, note: Note, reading: Reading) -> list[str]:
    lines = [
        f"{overview.names(note.places[each.place], 3)}: "
        f"*{wording.condition(each.flag, each.value)}* {quoted(each.evidence, 100)}"
        for each in reading.findings
        if note.places.get(each.place)
    ] or ["I understood nothing about rain, events or traffic in it."]
    if note.state != "read":
        return ["Kept until one of its zones tips. The rules reader sees, not applied:", *lines]
    reader = "the rules" if reading.reader == RULES else escape(reading.reader)
    until = desk.config.clock_time(note.at + desk.note_seconds)
    return [f"Read by {reader}, in force until {until}:", *lines]
