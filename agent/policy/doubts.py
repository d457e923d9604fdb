"""How sure the pick is: the same choice, under the other readings of the notes."""

from collections.abc import Sequence
from itertools import product

from agent.corrections import BY_HAND, Statement, correct
from agent.decision import Doubt
from agent.imbalance import Thresholds, assess
from agent.policy.choice import Limits, choose, policy_table
from agent.policy.economics import Economics
from agent.policy.responses import Policy
from agent.zone import TRAFFIC_LEVELS, Flag, FlagValue, Snapshot


def find_doubts(
    snapshot: Snapshot,
    statements: Sequence[Statement],
    pick: Policy,
    limits: Limits,
    economics: Economics,
    thresholds: Thresholds,
) -> tuple[Doubt, ...]:
    """The nearest reading that changes the pick, or those that the two readers dispute."""
    observed = snapshot.flags
    in_question = [
        each
        for each in correct(snapshot, statements, economics).statements
        if each.reader != BY_HAND
        and (each.value != observed[each.flag] or each.rules_value is not None)
    ]

    def doubt(values: dict[Flag, FlagValue], disputed: bool = False) -> Doubt | None:
        reread = [s.model_copy(update={"value": values.get(s.flag, s.value)}) for s in statements]
        flags, requests, _ = correct(snapshot, reread, economics)
        imbalance = assess(snapshot.driver_count, requests, thresholds)
        other = choose(policy_table(imbalance, flags, limits, economics, thresholds))
        return Doubt(flags=values, pick=other, disputed=disputed) if other.policy != pick else None

    disputes = [
        doubt({s.flag: s.rules_value}, True) for s in in_question if s.rules_value is not None
    ]
    if any(disputes):
        return tuple(filter(None, disputes))
    readings = [
        {s.flag: value for s, value in zip(in_question, values, strict=True) if value != s.value}
        for values in product(*map(_readings, in_question))
    ]
    nearest = next(filter(None, map(doubt, sorted(filter(None, readings), key=len))), None)
    return (nearest,) if nearest else ()


def _readings(statement: Statement) -> list[FlagValue]:
    """Every value of the flag, nearest to the one read first."""
    if isinstance(statement.value, bool):
        return [statement.value, not statement.value]
    read = TRAFFIC_LEVELS.index(statement.value)
    return [*sorted(TRAFFIC_LEVELS, key=lambda level: abs(TRAFFIC_LEVELS.index(level) - read))]
