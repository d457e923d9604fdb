"""How zones stand now, with their notes in force. Plain arithmetic: no graph and no model."""

from collections.abc import Iterable

from agent.corrections import Statement, correct
from agent.imbalance import Imbalance, assess
from agent.reading.findings import CITYWIDE
from agent.zone import Snapshot
from bot.config import MINUTE
from bot.desk import Desk


def usable(desk: Desk, snapshot: Snapshot) -> bool:
    return desk.clock() - snapshot.at <= desk.config.timing.unusable_minutes * MINUTE


def standing(desk: Desk, zone: str) -> Imbalance | None:
    """None when the zone has no snapshot fit to decide on."""
    snapshot = desk.store.snapshots.latest(zone)
    if snapshot is None or not usable(desk, snapshot):
        return None
    return _assess(desk, snapshot, desk.store.statements.in_force(zone, desk.clock(), snapshot.at))


def imbalanced_as_observed(desk: Desk, zone: str) -> bool:
    snapshot = desk.store.snapshots.latest(zone)
    if snapshot is None or not usable(desk, snapshot):
        return False
    return _assess(desk, snapshot, []).type != "balanced"


def survey(desk: Desk) -> dict[str, Imbalance]:
    """Every zone with a usable snapshot, worst first."""
    said = desk.store.statements.everywhere(desk.clock())
    citywide = said.get(CITYWIDE, [])
    return worst_first(
        (each.zone, _assess(desk, each, citywide + said.get(each.zone, [])))
        for each in desk.store.snapshots.latest_of_each()
        if usable(desk, each)
    )


def survey_of(desk: Desk, zones: list[str]) -> dict[str, Imbalance]:
    if CITYWIDE in zones:
        return survey(desk)
    return worst_first((zone, now) for zone in zones if (now := standing(desk, zone)))


def imbalanced(zones: dict[str, Imbalance]) -> dict[str, Imbalance]:
    return {zone: now for zone, now in zones.items() if now.type != "balanced"}


def worst_first(zones: Iterable[tuple[str, Imbalance]]) -> dict[str, Imbalance]:
    return dict(sorted(zones, key=lambda pair: -pair[1].urgency))


def _assess(desk: Desk, snapshot: Snapshot, statements: list[Statement]) -> Imbalance:
    requests: float = snapshot.rider_request_count
    if statements:
        requests = correct(snapshot, statements, desk.config.economics).requests
    return assess(snapshot.driver_count, requests, desk.config.thresholds)
