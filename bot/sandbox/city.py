"""Where the demo's snapshots come from: a simulated city, or a file played as if it were now."""

import math
import random
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import Any

from agent.foresight.half_hours import HALF_HOUR
from agent.zone import FLAGS, Flags
from storage.snapshots import SnapshotRow

# Zone: drivers, requests and flags.
_EVENING: dict[str, tuple[int, int, Flags]] = {
    "Stadium Area": (4, 14, Flags(event_flag=True)),
    "Downtown": (42, 58, Flags(traffic_level="light")),
    "Airport": (18, 11, Flags()),
    "University District": (10, 15, Flags()),
    "Harbor Front": (12, 13, Flags()),
    "Old Town": (14, 16, Flags()),
    "Midtown": (30, 32, Flags(traffic_level="light")),
    "Tech Park": (9, 8, Flags()),
    "North Suburbs": (8, 8, Flags()),
    "South Suburbs": (7, 6, Flags()),
    "Central Station": (22, 24, Flags()),
    "Convention Center": (10, 9, Flags()),
}
_RUSH_AFTER, _RUSH_EVERY, _RUSH_SECONDS = 300, 1200, 900
_RUSH_ZONES = ("Central Station", "Convention Center", "Midtown", "Harbor Front")
_HISTORY_WEEKS, _LASTING = 3, 0.85
_RESPONSE_SECONDS = 90  # Faster than life, so that a visitor sees an action work.


class Simulation:
    """A steady evening, with a rush somewhere now and then. Approved actions narrow the gap."""

    def __init__(self, start: float) -> None:
        self._start = self._last = start
        self._acting: set[str] = set()
        self._relief = dict.fromkeys(_EVENING, 0.0)

    def hear(self, event: dict[str, Any]) -> None:
        zone = event["data"]["zone"]
        (self._acting.discard if event["type"] == "action.ended" else self._acting.add)(zone)

    def snapshots(self, now: float) -> list[SnapshotRow]:
        step = 1 - math.exp(-(now - self._last) / _RESPONSE_SECONDS)
        self._last = now
        rows: list[SnapshotRow] = []
        for zone, (drivers, usual, flags) in _EVENING.items():
            self._relief[zone] += step * (0.7 * (zone in self._acting) - self._relief[zone])
            requests = usual * (2.2 if zone == self._rush(now) else 1) + self._drift(zone, now)
            closed = (requests - drivers) * self._relief[zone] / 2
            supply, demand = round(drivers + closed), round(requests - closed)
            rows.append((zone, now, supply, demand, *(flags[flag] for flag in FLAGS)))
        return rows

    def history(self) -> list[SnapshotRow]:
        """Three weeks of days that peak at this hour. Only the stadium's event is new."""
        dice, spells = random.Random(0), dict.fromkeys(_EVENING, 0.0)
        rows: list[SnapshotRow] = []
        for step in range(_HISTORY_WEEKS * 7 * 96, 0, -1):
            at = self._start - step * HALF_HOUR / 2
            busy = 0.7 + 0.3 * math.cos(2 * math.pi * step / 96)
            for zone, (drivers, requests, flags) in _EVENING.items():
                quiet = flags.event_flag and step > 3
                means = drivers * (busy + 1) / 2, (drivers if quiet else requests) * busy
                # A busy spell lasts a while, as real ones do.
                spells[zone] = _LASTING * spells[zone] + dice.gauss(0, 0.15)
                supply = round(means[0] + dice.gauss(0, 0.1) * means[0] ** 0.5)
                demand = max(0, round(means[1] + 2 * spells[zone] * means[1] ** 0.5))
                shown = Flags() if quiet else flags
                rows.append((zone, at, supply, demand, *(shown[flag] for flag in FLAGS)))
        return rows

    def _rush(self, now: float) -> str | None:
        index, into = divmod(now - self._start - _RUSH_AFTER, _RUSH_EVERY)
        if index < 0 or into >= _RUSH_SECONDS:
            return None
        return _RUSH_ZONES[int(index) % len(_RUSH_ZONES)]

    def _drift(self, zone: str, now: float) -> int:
        period = int((now - self._start) // _RUSH_AFTER)
        return random.Random(f"{zone}{period}").randint(-1, 1) if period else 0


class Recording:
    """Plays a file in real time from the busiest moment of its last week, round and round."""

    def __init__(self, rows: Sequence[SnapshotRow], start: float) -> None:
        self._rows = sorted(rows, key=lambda row: row[1])
        self._times = [row[1] for row in self._rows]
        demand: Counter[float] = Counter()
        for row in rows:
            demand[row[1]] += row[3] * (row[1] > self._times[-1] - 7 * 86400)
        self._first = demand.most_common(1)[0][0]
        self._shift = start - self._first
        self._lap = self._times[-1] - self._times[0] + 600
        self._played = 0

    def hear(self, event: dict[str, Any]) -> None:
        """History does not respond."""

    def history(self) -> list[SnapshotRow]:
        """What came before the moment from which it plays."""
        earlier = self._rows[: bisect_left(self._times, self._first)]
        return [(row[0], row[1] + self._shift, *row[2:]) for row in earlier]

    def snapshots(self, now: float) -> list[SnapshotRow]:
        if now - self._shift >= self._times[0] + self._lap:
            self._shift, self._played = self._shift + self._lap, 0
        due = bisect_right(self._times, now - self._shift + 0.001)
        newest = {row[0]: row for row in self._rows[self._played : due]}
        self._played = due
        return [(row[0], row[1] + self._shift, *row[2:]) for row in newest.values()]
