"""Which of a zone's cards is its current one, where its proposal is shown.

A card has a claim while the note or fix that it carries is in force, or while a proposal asked
for on it lasts. The newest fact has the best claim.
"""

from bot.city.city import City
from storage.actions import Action
from storage.cards import Card
from storage.outbox import Thread
from storage.rows import new_id


def current_card(city: City, zone: str) -> Card | None:
    store, now = city.store, city.clock()
    if card := store.cards.current(zone, now):
        return card
    alert, snooze = store.alerts.open(), store.snoozes.latest(zone)
    if alert is None or zone not in alert.worst or (snooze and snooze.until > now):
        return None
    # One of the alert's worst keeps the card that it last had, so that what expired stays so.
    return store.cards.current(zone, alert.at) or new_card(city, zone, alert.channel, alert.thread)


def new_card(city: City, zone: str, channel: str, thread: Thread | None) -> Card:
    """A card that answers no note. With no `thread`, it starts its own."""
    card_id, now = new_id(), city.clock()
    key = f"card:{card_id}"
    card = Card(
        id=card_id,
        key=key,
        zone=zone,
        channel=channel,
        thread=thread or Thread(key=key),
        at=now,
        asked_at=now,
        until=now + city.proposal_seconds,
    )
    city.store.cards.add(card)
    return card


def follow_up_card(city: City, action: Action, current: Card | None) -> Card:
    """The next proposal goes below the last one's result, unless a note has a better claim."""
    news = current if current and current.news_at else None
    beside = news or city.store.cards[action.card_id]
    card = new_card(city, action.zone, beside.channel, beside.thread)
    if news:
        until = max(card.until, news.until)
        city.store.cards.update(card, note_id=news.note_id, news_at=news.news_at, until=until)
    return card


def renew_claim(city: City, card: Card) -> None:
    """Asking again is a new fact: a proposal that expired there returns."""
    now = city.clock()
    city.store.cards.update(card, asked_at=now, until=max(card.until, now + city.proposal_seconds))
