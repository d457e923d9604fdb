"""The two jobs that the graph hands out, and how they are done with no language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from langchain_core.messages import BaseMessage

from agent.corrections import Statement
from agent.decision import Decision
from agent.explanation import Explanation, explain
from agent.reading.findings import Places, Reading
from agent.reading.places import ZoneFinder


@dataclass(frozen=True)
class OpsNote:
    """A note as a reader gets it: its words, where they point, and what a first look saw."""

    id: str
    text: str
    posted: datetime  # In the city's time zone.
    places: Places
    rules: Reading
    lasts: float | None = None  # Seconds, for what it says with no end.
    author: str | None = None

    def statements(self, zone: str, reading: Reading) -> list[Statement]:
        said = reading.statements(zone, self.places, self.posted.timestamp(), self.lasts)
        return [each.model_copy(update={"author": self.author}) for each in said]


class Read(NamedTuple):
    reading: Reading | None  # None when the reader will answer later.
    exchange: Sequence[BaseMessage] = ()  # With a model, if one was called.


class Explained(NamedTuple):
    explanation: Explanation
    exchange: Sequence[BaseMessage] = ()


class Reader(Protocol):
    def read(self, note: OpsNote, finder: ZoneFinder) -> Read:
        """Raises `ModelError` when it fails: no other reader may stand in."""


class Explainer(Protocol):
    def explain(self, decision: Decision) -> Explained: ...


class RulesReader:
    def read(self, note: OpsNote, finder: ZoneFinder) -> Read:
        return Read(note.rules)


class TemplateExplainer:
    def explain(self, decision: Decision) -> Explained:
        return Explained(Explanation(text=explain(decision)))
