"""A note's replies. Each keeps its place in the thread, whatever it comes to show."""

from agent.reading.findings import CITYWIDE, RULES, Reading
from agent.reading.rules import read_by_rules
from bot.cards import blocks
from bot.cards.blocks import Click, Message, escape
from bot.decisions.deciding import decide, live_among, recheck, retire
from bot.decisions.survey import imbalanced, survey_of
from bot.desk import Desk
from bot.notes.picker import pickers
from bot.notes.summary import summary
from storage.decisions import Card
from storage.notes import Note
from storage.table import new_id

_CARD = "card "


def rules_reading(desk: Desk, note: Note) -> Reading:
    if stored := desk.store.readings.of(note, RULES):
        return stored.reading
    return read_by_rules(note.text, desk.finder.find(note.text), desk.finder.vocabulary)


def answer(desk: Desk, note: Note) -> None:
    """Ask about unsettled places; then a card a zone, or a summary and cards for the worst."""
    rules = rules_reading(desk, note)
    stored = desk.store.readings.of(note, desk.reader) if note.state == "read" else None
    reading = stored.reading if stored else rules
    if note.implicit and not (reading.findings or reading.dangers):
        # It may be only chatter, which must not replace a proposal because the model is down.
        _arrange(desk, note, {"notice": _not_read(note)} if note.state == "failed" else {})
        return
    wanted: dict[str, Message | None] = {**pickers(desk, note, rules, reading)}
    zones = note.zones
    if CITYWIDE in zones or len(zones) > desk.config.alerts.cards:
        standing = survey_of(desk, zones)
        wanted["summary"] = summary(desk, note, reading, standing)
        zones = list(imbalanced(standing))[: desk.config.alerts.cards]
    cards = _arrange(desk, note, wanted | {_CARD + zone: None for zone in zones})
    for card in cards:
        decide(desk, card)
    if "summary" in wanted and note.state == "read":
        rest = [live for live in live_among(desk, note.zones) if live.zone not in zones]
        recheck(desk, rest, always=True)


def answer_with(desk: Desk, note: Note, notice: str | None) -> None:
    _arrange(desk, note, {"notice": blocks.notice(notice)} if notice else {})


def _not_read(note: Note) -> Message:
    text = f"⚠️ This note was not read: {escape(note.problem or '')}."
    retry = blocks.button("Retry", Click.RETRY_READING, note.id)
    return blocks.message(text, [blocks.section(text, retry)])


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
        elif action := desk.store.actions.in_force(zone):
            until = desk.config.clock_time(action.ends_at)
            text += f" The action approved in {escape(zone)} still runs until {until}."
    return text
