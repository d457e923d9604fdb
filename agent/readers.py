"""The two jobs that the graph hands out, and how they are done with no model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from langchain_core.messages import BaseMessage

from agent.corrections import Statement
from agent.decision import Decision
from agent.explanation import Explanation, explain
from agent.reading.findings import Places, Reading
from agent.reading.places import ZoneFinder


@dataclass(frozen=True)
class OpsNote:
    """A note as a reader gets it: its words, where they point, and what the rules see in them."""

    id: str
    text: str
    at: float
    places: Places
    rules: Reading
    expires_at: float | None = None
    author: str | None = None

    def statements(self, zone: str, reading: Reading) -> list[Statement]:
        signed = {"expires_at": self.expires_at, "author": self.author}
        said = reading.statements(zone, self.places, self.at, self.rules)
        return [each.model_copy(update=signed) for each in said]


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
