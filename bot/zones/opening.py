"""A person or an alert asks for a zone's proposal."""

from bot.city.city import City
from bot.city.refusals import AlreadyWaiting
from bot.zones.claims import new_card, renew_claim
from bot.zones.reconsider import reconsider
from bot.zones.showing import link_to
from storage.cards import Card
from storage.outbox import Thread


def open_zone(
    city: City, zone: str, channel: str, thread: Thread | None, by: str | None = None
) -> Card:
    """Returns the card that shows it: here, unless a note in force has a better claim."""
    here = [] if thread is None else city.store.cards.in_thread(thread)
    own = next((card for card in reversed(here) if card.zone == zone and not card.note_id), None)
    card = _with_better_claim(city, zone) or own
    if card:
        renew_claim(city, card)
    else:
        card = new_card(city, zone, channel, thread)
    reconsider(city, zone, by)
    return card


def check_again(city: City, card: Card, by: str) -> Card:
    if card.withdrawn:
        return open_zone(city, card.zone, card.channel, card.thread, by)
    card = _with_better_claim(city, card.zone) or card
    renew_claim(city, card)
    reconsider(city, card.zone, by)
    return card


def _with_better_claim(city: City, zone: str) -> Card | None:
    store = city.store
    if store.decisions.live_in(zone):
        reconsider(city, zone)
    if live := store.decisions.live_in(zone):
        raise AlreadyWaiting(zone, link_to(city, store.cards[live.card_id]))
    current = store.cards.current(zone, city.clock())
    return current if current and current.news_at else None
