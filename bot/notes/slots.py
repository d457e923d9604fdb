"""A note's replies keep their places in its thread, whatever they come to show."""

from collections.abc import Callable

from bot.cards import summary
from bot.cards.blocks import Message
from bot.city.city import City
from bot.zones.showing import has_record
from storage.cards import Card
from storage.notes import Note, Topic

Wanted = dict[Topic, Message | None]  # None stands for a card, which its zone draws.
_NOTHING = Topic(kind="nothing")


def arrange(city: City, note: Note, wanted: Wanted, claim: Callable[[Card], Card]) -> list[Card]:
    """Give each wanted reply a message, reusing the note's old ones. Returns the cards touched."""
    store = city.store
    thread = store.outbox.thread_of(note.channel, note.thread_ts)
    cards = store.cards.of_note(note.id) if note.replies else []
    shown_zones = {card.zone for card in cards if not card.gone}
    cards = [card for card in cards if not (card.gone and card.zone in shown_zones)]
    # A card on which a person has acted keeps its message, wanted or not.
    recorded = {card.id for card in cards if not card.gone and has_record(store, card)}
    staying = {*wanted, *(_topic(c) for c in cards if c.id in recorded and c.key in note.replies)}
    keys = {topic: key for key, topic in note.replies.items() if topic in staying}
    spare = [key for key, topic in note.replies.items() if topic not in staying]
    for topic in wanted:
        if topic not in keys:
            used = {*note.replies, *keys.values()}
            keys[topic] = spare.pop(0) if spare else note.reply_key(len(used))

    touched = []
    for topic, body in wanted.items():
        if body:
            first = keys[topic] == note.reply_key(0)
            city.send(
                keys[topic],
                note.channel,
                body,
                thread,
                answers_at=note.received_at if first else None,
            )
        elif not any(_topic(card) == topic and card.key in note.replies for card in cards):
            card = Card(
                key=keys[topic],
                zone=topic.about,
                channel=note.channel,
                thread=thread,
                at=city.clock(),
                note_id=note.id,
            )
            store.cards.add(card := claim(card))
            touched.append(card)
    for card in cards:
        in_a_slot = card.key in note.replies
        key = keys.get(_topic(card), card.key) if in_a_slot else card.key
        shown = not in_a_slot or _topic(card) in keys
        now = claim(card.model_copy(update={"withdrawn": _topic(card) not in wanted}))
        if shown or not card.gone:
            claimed = {
                name: getattr(now, name) for name in ("withdrawn", "news_at", "asked_at", "until")
            }
            store.cards.update(card, key=key, gone=not shown, watched=shown, **claimed)
            touched.append(card)
    if spare:
        held = [hold for hold in store.holds.of_note(note.id) if not hold.lifted_at]
        for key in spare:
            city.send(key, note.channel, summary.withdrawal(note, held), thread)
    replies = {key: topic for topic, key in keys.items()} | dict.fromkeys(spare, _NOTHING)
    store.notes.update(note, replies=replies)
    return touched


def _topic(card: Card) -> Topic:
    return Topic(kind="card", about=card.zone)
