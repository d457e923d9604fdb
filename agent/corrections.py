"""Notes add up: what they say, laid over a snapshot."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from agent.policy.economics import Economics
from agent.zone import FLAGS, Flag, Flags, FlagValue, Frozen, Snapshot

BY_HAND = "hand"


class Statement(Frozen):
    """One flag of one zone, as a note or a fix by hand gave it, and the span for which it holds."""

    flag: Flag
    value: FlagValue
    evidence: str
    reader: str
    at: float  # When it was said.
    starts_at: float | None = None  # Unset when it holds from the moment it was said.
    expires_at: float | None = None
    author: str | None = None
    rules_value: FlagValue | None = None  # Set when the rules read the same note otherwise.

    @property
    def since(self) -> float:
        return self.at if self.starts_at is None else self.starts_at

    def has_begun(self, now: float) -> bool:
        """Slack's clock stamps a note and may run ahead of ours, so `at` is never waited for."""
        return self.starts_at is None or self.starts_at <= now


class Conditions(NamedTuple):
    flags: Flags
    requests: float
    statements: tuple[Statement, ...]  # The one that each flag follows.


def correct(
    snapshot: Snapshot, statements: Iterable[Statement], economics: Economics
) -> Conditions:
    """Give each flag its latest statement, and move demand only by what the counts cannot show.

    The counts cover the minutes up to the snapshot. A statement moves demand by the share of
    those minutes that came before it, so the same rain is never counted twice.
    """
    ordered = sorted(statements, key=lambda statement: statement.since)
    if not ordered:
        return Conditions(snapshot.flags, snapshot.rider_request_count, ())
    latest = {statement.flag: statement for statement in ordered}
    flags = _flags_after(snapshot, ordered)
    span = economics.counts_minutes * 60
    start = snapshot.at - span
    turns = sorted(
        {start, snapshot.at, *(s.since for s in ordered if start < s.since < snapshot.at)}
    )
    change = 0.0
    for begin, end in pairwise(turns):
        counted = _flags_after(snapshot, [each for each in ordered if each.since <= begin])
        change += (end - begin) / span * economics.demand(flags) / economics.demand(counted)
    return Conditions(
        flags,
        round(snapshot.rider_request_count * change, 1),
        tuple(latest[flag] for flag in FLAGS if flag in latest),
    )


def _flags_after(snapshot: Snapshot, ordered: Sequence[Statement]) -> Flags:
    return snapshot.flags.changed({each.flag: each.value for each in ordered})
