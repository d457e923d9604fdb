"""The one parser behind `ingest`, `POST /snapshots`, the pulled feed, `decide` and `replay`."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache, partial
from operator import call

from agent.zone import FLAGS
from bot.config import Config
from bot.decoding import FeedError, decode
from bot.feeds import cells, times
from bot.feeds.records import read_records
from bot.feeds.sources import unzipped
from storage.snapshots import SnapshotRow

_PROBLEMS_KEPT = 50
_TOTALS = {
    case(name)
    for name in ("total", "totals", "grand total")
    for case in (str, str.title, str.upper)
}
_remember = lru_cache(maxsize=50_000)  # Files repeat the same few names, times and counts.


class Feed:
    """Iterate once for the good rows. Bad ones are counted, and the first few described."""

    def __init__(self, data: bytes, config: Config, now: float, zones: Iterable[str] = ()) -> None:
        self._data, self._config, self._now = unzipped(data), config, now
        self._spellings = {zone.casefold(): zone for zone in (*config.zones, *zones)}
        self.accepted = self.refused = 0
        self.problems: list[str] = []
        self.undated: dict[str, SnapshotRow] = {}  # Stamped with `now`, and not yielded.

    def __iter__(self) -> Iterator[SnapshotRow]:
        settings = self._config.feed
        records = read_records(decode(self._data, settings.encoding), settings.columns)
        decimal = settings.decimal or records.decimal
        zone = _remember(self._zone)
        order = cache(lambda: settings.date_order or self._order_shown_by_the_file())
        moment = _remember(
            partial(times.moment, zone=self._config.timezone, now=self._now, order=order)
        )
        drivers = _remember(partial(cells.count, field="driver_count", decimal=decimal))
        requests = _remember(partial(cells.count, field="rider_request_count", decimal=decimal))
        flags = [_remember(partial(cells.flag_value, flag=flag)) for flag in FLAGS]
        for number, values in records.items:
            try:
                if isinstance(values, str):
                    raise ValueError(values)
                z, at, d, r, *conditions = tuple(values)
                if z in _TOTALS:
                    continue
                dated = at.strip()
                row: SnapshotRow = (
                    zone(z),
                    moment(at) if dated else self._now,
                    drivers(d),
                    requests(r),
                    *map(call, flags, conditions),
                )
            except ValueError as error:
                self.refused += 1
                if len(self.problems) < _PROBLEMS_KEPT:
                    self.problems.append(f"{records.unit.capitalize()} {number}: {error}.")
                continue
            self.accepted += 1
            if dated:
                yield row
            else:
                self.undated[row[0]] = row
        if not (self.accepted or self.refused):
            raise FeedError("There are no snapshots in it.")

    def rows(self) -> list[SnapshotRow]:
        """Everything, for a caller with no database to tell when undated rows were first seen."""
        return [*self, *self.undated.values()]

    def _zone(self, cell: str) -> str:
        name = cells.zone_name(cell)
        return self._spellings.setdefault(name.casefold(), name)

    def _order_shown_by_the_file(self) -> str | None:
        settings = self._config.feed
        records = read_records(decode(self._data, settings.encoding), settings.columns)
        written = {values[1] for _, values in records.items if not isinstance(values, str)}
        orders = set(map(times.date_order, written)) - {None}
        return orders.pop() if len(orders) == 1 else None
