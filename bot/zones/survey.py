"""Each zone's imbalance now, with its notes in force. Plain arithmetic: no graph and no model."""

from collections.abc import Callable, Sequence

from agent.corrections import Statement, correct
from agent.imbalance import Imbalance, assess
from agent.reading.findings import CITYWIDE
from agent.zone import Snapshot
from bot.city.city import City
from bot.config import MINUTE, Config

Survey = dict[str, Imbalance]  # Worst first.


def usable(snapshot: Snapshot, config: Config, now: float) -> bool:
    return now - snapshot.at <= config.timing.unusable_minutes * MINUTE


def survey(
    city: City,
    zones: Sequence[str] = (CITYWIDE,),
    supposing: Callable[[str], Sequence[Statement]] = lambda zone: (),
) -> Survey:
    """Those of the zones that have a snapshot fit to decide on."""
    statements, now = city.store.statements, city.clock()
    if CITYWIDE in zones:
        said = statements.in_force_in_each(city.store.snapshots.zones(), now)
    else:
        said = {zone: statements.in_force(zone, now) for zone in zones}
    return _assess(city, zones, lambda zone: [*said.get(zone, ()), *supposing(zone)])


def survey_as_counted(city: City, zones: Sequence[str]) -> Survey:
    return _assess(city, zones, lambda zone: ())


def imbalanced(zones: Survey) -> Survey:
    return {zone: now for zone, now in zones.items() if now.type != "balanced"}


def _assess(city: City, zones: Sequence[str], said: Callable[[str], Sequence[Statement]]) -> Survey:
    snapshots, config, now = city.store.snapshots, city.config, city.clock()
    latest = snapshots.latest_of_each() if CITYWIDE in zones else map(snapshots.latest, zones)
    found = {}
    for each in latest:
        if each and usable(each, config, now):
            requests: float = each.rider_request_count
            if statements := said(each.zone):
                requests = correct(each, statements, config.economics).requests
            found[each.zone] = assess(each.driver_count, requests, config.thresholds)
    return dict(sorted(found.items(), key=lambda pair: -pair[1].urgency))
