"""What the next decision must know: holds, caps, neighbours, and what was already tried."""

from agent.policy.choice import Limits, Neighbour
from agent.policy.responses import Policy
from bot.config import MINUTE
from bot.decisions.survey import standing
from bot.desk import Desk

_FAILURES_ALLOWED = 2


def limits_for(desk: Desk, zone: str) -> Limits:
    hold, action = desk.store.holds.on(zone), desk.store.actions.in_force(zone)
    ruled_out = _failed(desk, zone) | _rejected(desk, zone)
    fixed_levels = {}
    # What is in force is never swapped for the runner-up. A refused change keeps its level.
    if action and ruled_out.pop(action.plan.policy, None) and within_cap(desk, action.zone):
        fixed_levels[action.plan.policy] = action.plan.level
    return Limits(
        hold=hold.reason if hold else None,
        surge_cap=desk.config.surge_cap(zone),
        ruled_out=ruled_out,
        fixed_levels=fixed_levels,
        neighbours=_neighbours(desk, zone),
    )


def within_cap(desk: Desk, zone: str) -> bool:
    """The cap may have been lowered since the action in force was approved."""
    action = desk.store.actions.in_force(zone)
    if action is None or action.plan.policy != "surge_pricing":
        return True
    return action.plan.level <= desk.config.surge_cap(zone)


def _rejected(desk: Desk, zone: str) -> dict[Policy, str]:
    since = desk.clock() - desk.config.timing.rejection_minutes * MINUTE
    return {
        each.decision.pick.policy: f"rejected at {desk.config.clock_time(each.decided_at)}"
        for each in desk.store.decisions.rejected(zone, since)
        if each.decision and each.decided_at
    }


def _failed(desk: Desk, zone: str) -> dict[Policy, str]:
    failures: dict[Policy, int] = {}
    since = desk.clock() - desk.config.timing.memory_minutes * MINUTE
    for action in desk.store.actions.since(zone, since):
        if action.outcome == "recovered":
            failures.clear()
        elif action.outcome == "narrowed":
            failures.pop(action.plan.policy, None)
        elif action.outcome == "no_better":
            failures[action.plan.policy] = failures.get(action.plan.policy, 0) + 1
    reason = "twice failed to narrow the gap"
    return {policy: reason for policy, count in failures.items() if count >= _FAILURES_ALLOWED}


def _neighbours(desk: Desk, zone: str) -> tuple[Neighbour, ...] | None:
    names = desk.config.zone(zone).neighbours
    if not names:
        return None
    return tuple(
        Neighbour(zone=name, spare_drivers=now.drivers - now.requests)
        for name in names
        if not desk.store.holds.on(name) and (now := standing(desk, name))
    )
