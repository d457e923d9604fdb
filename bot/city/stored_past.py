"""A city's stored history, in the form that foresight takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from agent.foresight.past import Array, Counted, Intervention
from agent.foresight.sight import Sight
from bot.config import Config
from storage.history import KEPT_DAYS
from storage.store import Store


class StoredPast:
    def __init__(self, store: Store) -> None:
        self._history = store.history
        self.zones: Sequence[str] = store.snapshots.zones()
        self._row = {zone: index for index, zone in enumerate(self.zones)}

    def between(self, start: float, end: float) -> Array:
        return self._by_zone(self._history.means_between(start, end))

    def half_hour(self, index: int) -> Array | None:
        rows = self._history.half_hour(index)
        return self._by_zone(rows) if rows else None

    def of_zone(self, zone: str, start: float, end: float) -> list[Counted]:
        return [Counted(*row[1:]) for row in self._history.of_zone(zone, start, end)]

    def _by_zone(self, rows: Sequence[Sequence[Any]]) -> Array:
        table = np.full((len(self.zones), 3), np.nan)
        if known := [row for row in rows if row[0] in self._row]:
            table[[self._row[row[0]] for row in known]] = [row[1:] for row in known]
        return table


def stored_sight(
    store: Store, config: Config, now: float, more: Sequence[Intervention] = ()
) -> Sight:
    store.history.fold()
    taken = interventions(store, now - KEPT_DAYS * 86400, now)
    return Sight(StoredPast(store), config.timezone, config.economics, [*taken, *more])


def interventions(store: Store, since: float, now: float) -> list[Intervention]:
    return [Intervention(*row) for row in store.history.interventions(since, now)]
