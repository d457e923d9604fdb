"""The graph's note, seen from the zone that is being decided."""

from agent.corrections import Statement
from agent.graph.state import AgentState, RunContext
from agent.policy.choice import Limits
from agent.reading.findings import UNNAMED, Places, Reading
from agent.reading.places import Mention, ZoneFinder, places_of
from agent.reading.rules import read_by_rules
from agent.reading.vocabulary import Vocabulary, load_vocabulary


class OpsNote:
    """The caller chose the zone, so a note that names none, or might mean it, is about it."""

    def __init__(self, text: str, state: AgentState, context: RunContext) -> None:
        self.text, self._state, self._zone = text, state, state["snapshot"].zone
        finder = context.finder or ZoneFinder({self._zone: ()}, {}, load_vocabulary())
        self.vocabulary: Vocabulary = finder.vocabulary
        self.mentions: list[Mention] = finder.find(text)
        self._at = max(context.clock(), state["snapshot"].at)
        self._places: Places = places_of(self.mentions) | {UNNAMED: [self._zone]}
        self._places |= {m.place: [self._zone] for m in self.mentions if self._might_be(m)}

    @classmethod
    def of(cls, state: AgentState, context: RunContext) -> "OpsNote | None":
        text = (state.get("ops_note") or "").strip()
        return cls(text, state, context) if text else None

    def by_rules(self) -> Reading:
        return read_by_rules(self.text, self.mentions, self.vocabulary)

    def statements(self, reading: Reading, rules: Reading | None = None) -> list[Statement]:
        return reading.statements(self._zone, self._places, self._at, rules)

    def limits(self, *readings: Reading) -> Limits:
        limits = self._state.get("limits", Limits())
        dangers = (reading.danger_in(self._zone, self._places) for reading in readings)
        return limits.model_copy(update={"hold": next(filter(None, dangers), limits.hold)})

    def _might_be(self, mention: Mention) -> bool:
        return mention.ambiguous and self._zone in mention.zones
