"""Puts zones in line to be reconsidered, when a fact touches more than a person waits on."""

from collections.abc import Collection

from agent.reading.findings import CITYWIDE
from bot.city.city import City
from storage.outbox import Priority


def reconsider_soon(city: City, zones: Collection[str]) -> None:
    """Those of the zones that have a card, and those that count on one of them as a neighbour."""
    priority = max(city.priority, Priority.NOTE)
    if CITYWIDE in zones:
        city.store.agenda.wake_all(priority)
    elif zones:
        touched = set(zones)
        near = (name for name, z in city.config.zones.items() if touched & set(z.neighbours or ()))
        city.store.agenda.wake([*touched, *near], priority)
