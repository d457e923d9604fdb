"""Where the demo's snapshots come from: a simulated city, or a file played as if it were now."""

import math
import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import Any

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

    def _rush(self, now: float) -> str | None:
        index, into = divmod(now - self._start - _RUSH_AFTER, _RUSH_EVERY)
        if index < 0 or into >= _RUSH_SECONDS:
            return None
        return _RUSH_ZONES[int(index) % len(_RUSH_ZONES)]

    def _drift(self, zone: str, now: float) -> int:
        period = int((now - self._start) // _RUSH_AFTER)
        return random.Random(f"{zone}{period}").randint(-1, 1) if period else 0


class Recording:
    """Plays a file in real time from its busiest moment, round and round."""

    def __init__(self, rows: Sequence[SnapshotRow], start: float) -> None:
        self._rows = sorted(rows, key=lambda row: row[1])
        self._times = [row[1] for row in self._rows]
        demand: Counter[float] = Counter()
        for row in rows:
            demand[row[1]] += row[3]
        self._shift = start - demand.most_common(1)[0][0]
        self._lap = self._times[-1] - self._times[0] + 600
        self._played = 0

    def hear(self, event: dict[str, Any]) -> None:
        """History does not respond."""

    def snapshots(self, now: float) -> list[SnapshotRow]:
        if now - self._shift >= self._times[0] + self._lap:
            self._shift, self._played = self._shift + self._lap, 0
        due = bisect_right(self._times, now - self._shift + 0.001)
        newest = {row[0]: row for row in self._rows[self._played : due]}
        self._played = due
        return [(row[0], row[1] + self._shift, *row[2:]) for row in newest.values()]
