"""The policy table under the guardrails, and its best allowed row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from agent.imbalance import Imbalance, Thresholds
from agent.policy.economics import WINDOW_MINUTES, Economics
from agent.policy.evaluate import Evaluation, best_level, one_window, project
from agent.policy.responses import CANDIDATES, POLICIES, Market, Policy
from agent.zone import Flags, Frozen

_NEEDS_NEIGHBOUR: dict[Policy, str] = {
    "demand_redirect": "no neighbour has spare drivers",
    "driver_reposition": "no neighbour has spare riders",
}


class Neighbour(Frozen):
    zone: str
    spare_drivers: float  # Negative when it has riders waiting.


class Limits(Frozen):
    """What is known about a zone beyond its numbers. Set by code and by leads, never by a note."""

    hold: str | None = None
    surge_cap: float | None = None
    ruled_out: dict[Policy, str] = {}
    fixed_levels: dict[Policy, float] = {}
    neighbours: tuple[Neighbour, ...] | None = None  # None when none are configured.


def policy_table(
    imbalance: Imbalance, flags: Flags, limits: Limits, economics: Economics, thresholds: Thresholds
) -> tuple[Evaluation, ...]:
    """Every candidate, most profitable first; those not allowed carry the reason."""
    if limits.surge_cap not in (None, economics.surge_cap):
        economics = economics.model_copy(update={"surge_cap": limits.surge_cap})
    market = one_window(imbalance.drivers, imbalance.requests, flags, economics)
    rows = [_row(market, policy, limits, thresholds) for policy in CANDIDATES[imbalance.type]]
    return tuple(sorted(rows, key=_rank, reverse=True))


def choose(table: Iterable[Evaluation]) -> Evaluation:
    """Nobody is asked to approve a gain that the table would show as nothing."""
    allowed = [row for row in table if not row.not_allowed]
    best = max(allowed, key=_rank)
    nothing = next((row for row in allowed if row.policy == "do_nothing"), best)
    return best if round(best.profit) > round(nothing.profit) else nothing


def neighbours_among(
    names: Sequence[str] | None, open_zones: Mapping[str, Imbalance]
) -> tuple[Neighbour, ...] | None:
    """Of a zone's configured neighbours, those with numbers to go by and no hold."""
    if not names:
        return None
    return tuple(
        Neighbour(zone=name, spare_drivers=open_zones[name].drivers - open_zones[name].requests)
        for name in names
        if name in open_zones
    )


def _rank(row: Evaluation) -> tuple[float, int]:
    return row.profit, -POLICIES.index(row.policy)


def _row(market: Market, policy: Policy, limits: Limits, thresholds: Thresholds) -> Evaluation:
    reason = limits.ruled_out.get(policy)
    neighbour = None
    if policy in _NEEDS_NEIGHBOUR and limits.neighbours is not None:
        sign = 1 if policy == "demand_redirect" else -1
        spare, name = max(
            ((sign * each.spare_drivers, each.zone) for each in limits.neighbours), default=(0, "")
        )
        if spare >= 1:
            neighbour = name
            market = replace(market, room=spare * WINDOW_MINUTES / market.economics.counts_minutes)
        else:
            reason = _NEEDS_NEIGHBOUR[policy]
    if policy == "surge_pricing" and market.economics.surge_cap <= 1:
        reason = "surge is turned off here"
    if limits.hold is not None:
        reason = "on hold"
    if policy in limits.fixed_levels:
        row = project(market, policy, limits.fixed_levels[policy], thresholds)
    else:
        row = best_level(market, policy, thresholds)
    if policy == "do_nothing" or not (reason or neighbour):
        return row
    return row.model_copy(update={"not_allowed": reason, "neighbour": neighbour})
