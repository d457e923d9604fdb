"""Whether `counts_minutes` fits how far apart the snapshots are."""

from collections.abc import Iterable
from itertools import pairwise
from statistics import median

from agent.policy.economics import Economics
from storage.store import Store

_FEWEST_STEPS = 6
_TOLERANCE = 1.5
_LOOKED_AT = 12 * 3600


def spacing_warning(times: Iterable[float], economics: Economics) -> str | None:
    """`times` are one zone's. Counts may overlap, so once it is set a faster feed is fine."""
    steps = [(later - earlier) / 60 for earlier, later in pairwise(sorted(set(times)))]
    if len(steps) < _FEWEST_STEPS:
        return None
    minutes, counted = median(steps), economics.counts_minutes
    given = "counts_minutes" in economics.model_fields_set
    if minutes < counted * _TOLERANCE and (given or minutes > counted / _TOLERANCE):
        return None
    return (
        f"Warning: snapshots come every {minutes:.3g} min, but economics.counts_minutes is "
        f"{counted:g}. If each counts {minutes:.3g} min, projections are off by "
        f"{max(minutes / counted, counted / minutes):.2g}x. Set it to the time that one covers."
    )


def stored_spacing_warning(store: Store, economics: Economics) -> str | None:
    zones, newest = store.snapshots.zones(), store.snapshots.newest_time() or 0
    recent = store.history.of_zone(zones[0], newest - _LOOKED_AT, newest) if zones else []
    return spacing_warning((row[1] for row in recent), economics)
