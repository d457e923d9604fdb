"""A finished decision, as plain data that can be stored and shown."""

from agent.corrections import Statement
from agent.imbalance import Imbalance
from agent.policy.choice import choose
from agent.policy.evaluate import Evaluation
from agent.policy.responses import Policy
from agent.zone import Flag, Flags, FlagValue, Frozen, Snapshot


class Doubt(Frozen):
    """Another reading of the notes, under which another policy would win."""

    flags: dict[Flag, FlagValue]
    pick: Evaluation
    disputed: bool = False  # A reader is unsure of this flag, or two disagree: people are asked.


class Preview(Frozen):
    """What the rules see in notes that a balanced zone keeps unread."""

    statements: tuple[Statement, ...]
    tips_to: Imbalance | None


class Decision(Frozen):
    snapshot: Snapshot
    flags: Flags
    imbalance: Imbalance
    statements: tuple[Statement, ...]
    table: tuple[Evaluation, ...]
    doubts: tuple[Doubt, ...] = ()
    guesses: tuple[Statement, ...] = ()
    hold: str | None = None
    preview: Preview | None = None
    currency: str = "$"

    @property
    def pick(self) -> Evaluation:
        return choose(self.table)

    @property
    def corrections(self) -> list[Statement]:
        observed = self.snapshot.flags
        return [each for each in self.statements if each.value != observed[each.flag]]

    @property
    def question(self) -> Doubt | None:
        """What must be settled before anything is approved."""
        return next((each for each in self.doubts if each.disputed and self.hold is None), None)

    def row(self, policy: Policy | str) -> Evaluation | None:
        return next((row for row in self.table if row.policy == policy), None)

    def gain(self, row: Evaluation) -> int:
        """Over doing nothing, between the whole amounts that the table shows."""
        nothing = next(each for each in self.table if each.policy == "do_nothing")
        return round(row.profit) - round(nothing.profit)
