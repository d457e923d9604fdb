"""A note's replies. Each keeps its place in the thread, whatever it comes to show."""

from agent import wording
from agent.imbalance import Imbalance
from agent.reading.findings import CITYWIDE, RULES, UNNAMED, Reading
from agent.reading.rules import read_by_rules
from bot.cards import blocks, overview
from bot.cards.blocks import Click, Message, escape, quoted
from bot.cards.overview import ALL_OF_THESE, ZoneLine
from bot.decisions.deciding import decide, live_among, recheck, retire
from bot.decisions.survey import imbalanced, survey, survey_of
from bot.desk import Desk
from storage.decisions import Card
from storage.notes import Note
from storage.table import new_id

_CARD = "card "
_MOST_PICKERS = 3


def rules_reading(desk: Desk, note: Note) -> Reading:
    if stored := desk.store.readings.of(note, RULES):
        return stored.reading
    return read_by_rules(note.text, desk.finder.find(note.text), desk.finder.vocabulary)


def answer(desk: Desk, note: Note) -> None:
    """Ask about unsettled places; then a card a zone, or a summary and cards for the worst."""
    rules = rules_reading(desk, note)
    stored = desk.store.readings.of(note, desk.reader) if note.state == "read" else None
    reading = stored.reading if stored else rules
    if note.implicit and note.state != "failed" and not (reading.findings or reading.dangers):
        return answer_with(desk, note, None)
    wanted: dict[str, Message | None] = {**_pickers(desk, note, rules, reading)}
    zones = note.zones
    if CITYWIDE in zones or len(zones) > desk.config.alerts.cards:
        standing = survey_of(desk, zones)
        wanted["summary"] = _summary(desk, note, reading, standing)
        zones = list(imbalanced(standing))[: desk.config.alerts.cards]
    cards = _arrange(desk, note, wanted | {_CARD + zone: None for zone in zones})
    for card in cards:
        decide(desk, card)
    if "summary" in wanted and note.state == "read":
        rest = [live for live in live_among(desk, note.zones) if live.zone not in zones]
        recheck(desk, rest, always=True)
    return None


def answer_with(desk: Desk, note: Note, notice: str | None) -> None:
    _arrange(desk, note, {"notice": blocks.notice(notice)} if notice else {})


def pick_zone(desk: Desk, note: Note, key: str | None, choice: str) -> str | None:
    """`key` is the picker's message, which says which place was asked about."""
    place = note.replies.get(key or "", "").removeprefix("ask ")
    if note.deleted or note.places.get(place) != [] or place in note.picks:
        return "That question has already been settled."
    zones = _candidates(desk, note, place) if choice == ALL_OF_THESE else [choice]
    desk.store.notes.update(note, picks=note.picks | {place: zones}, state="new")
    return None


def _arrange(desk: Desk, note: Note, wanted: dict[str, Message | None]) -> list[Card]:
    """Give each wanted reply a message, reusing the note's old ones. None stands for a card."""
    store = desk.store
    thread = store.outbox.thread_of(note.channel, note.thread_ts)
    keys = {what: key for key, what in note.replies.items() if what in wanted}
    spare = [key for key, what in note.replies.items() if what not in wanted]
    cards = {card.key: card for card in store.cards.of_note(note.id) if not card.withdrawn}
    for key in spare:
        if card := cards.pop(key, None):
            _withdraw(desk, card)
    for what, body in wanted.items():
        if what not in keys:
            used = {*note.replies, *keys.values()}
            keys[what] = spare.pop(0) if spare else note.reply_key(len(used))
        key = keys[what]
        if body:
            desk.send(key, note.channel, body, thread)
        elif key not in cards:
            zone = what.removeprefix(_CARD)
            cards[key] = Card(new_id(), key, zone, note.channel, thread, desk.clock(), note.id)
            store.cards.add(cards[key])
    for key in spare:
        desk.send(key, note.channel, blocks.notice(_withdrawal(desk, note)), thread)
    replies = {key: what for what, key in keys.items()} | dict.fromkeys(spare, "")
    if replies != note.replies:
        store.notes.update(note, replies=replies)
    return list(cards.values())


def _withdraw(desk: Desk, card: Card) -> None:
    live = desk.store.decisions.live_in(card.zone)
    if live and live.card_id == card.id:
        retire(desk, card.zone)
    desk.store.cards.update(card, withdrawn=True)


def _withdrawal(desk: Desk, note: Note) -> str:
    text = f"The note was {'deleted' if note.deleted else 'changed'}, so this is withdrawn."
    for zone in dict.fromkeys(card.zone for card in desk.store.cards.of_note(note.id)):
        if desk.store.holds.on(zone):
            text += f" {escape(zone)} stays on hold until a lead lifts it: `/zone release`."
        elif desk.store.actions.in_force(zone):
            text += f" The action approved in {escape(zone)} stays in force: see `/zone`."
    return text


def _pickers(desk: Desk, note: Note, *readings: Reading) -> dict[str, Message]:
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


def _candidates(desk: Desk, note: Note, place: str) -> list[str]:
    if place != UNNAMED:
        return next((list(m.zones) for m in desk.finder.find(note.text) if m.place == place), [])
    thread = desk.store.outbox.thread_of(note.channel, note.thread_ts)
    nearby = [card.zone for card in desk.store.cards.in_thread(thread)]
    everywhere = desk.finder.zones
    worst = list(survey(desk)) if len(everywhere) > blocks.MAX_OPTIONS else []
    return list(dict.fromkeys([*nearby, *worst, *everywhere]))


def _summary(desk: Desk, note: Note, reading: Reading, standing: dict[str, Imbalance]) -> Message:
    said: list[str] = []
    buttons = []
    for hold in {hold.id: hold for z in note.zones if (hold := desk.store.holds.on(z))}.values():
        where = overview.names([hold.zone])
        ping = desk.leads.mentions() if hold.note_id == note.id and not said else ""
        said.append(f"🛑 *{where}: on hold*, {quoted(hold.reason)} {ping}".strip())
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
    until = desk.config.clock_time(note.at + desk.clock() - desk.notes_in_force_since)
    return [f"Read by {reader}, in force until {until}:", *lines]
