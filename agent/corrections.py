"""Notes add up: what they say, laid over a snapshot."""

from collections.abc import Iterable
from typing import NamedTuple

from agent.policy.economics import Economics
from agent.zone import FLAGS, Flag, Flags, FlagValue, Frozen, Snapshot

BY_HAND = "hand"


class Statement(Frozen):
    """One flag of one zone, as a note or a fix by hand gave it."""

    flag: Flag
    value: FlagValue
    evidence: str
    reader: str
    at: float
    expires_at: float | None = None
    rules_value: FlagValue | None = None  # Set when the rules read the same note otherwise.


class Conditions(NamedTuple):
    flags: Flags
    requests: float
    statements: tuple[Statement, ...]  # The one that each flag follows.


def correct(
    snapshot: Snapshot, statements: Iterable[Statement], economics: Economics
) -> Conditions:
    """Give each flag its latest statement, and move demand only by what the counts cannot show.

    The counts already include whatever was reported before they were taken, even where the
    feed's own flag missed it, so the same rain is never counted twice.
    """
    ordered = sorted(statements, key=lambda statement: statement.at)
    observed = snapshot.flags
    if not ordered:
        return Conditions(observed, snapshot.rider_request_count, ())
    latest = {statement.flag: statement for statement in ordered}
    counted = observed.changed({s.flag: s.value for s in ordered if s.at < snapshot.at})
    flags = observed.changed({flag: statement.value for flag, statement in latest.items()})
    change = economics.demand(flags) / economics.demand(counted)
    return Conditions(
        flags,
        round(snapshot.rider_request_count * change, 1),
        tuple(latest[flag] for flag in FLAGS if flag in latest),
    )
