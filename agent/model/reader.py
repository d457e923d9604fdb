"""The model reader. It asks only what the note says, and keeps only what the note bears out."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from agent.errors import ModelError
from agent.model import prompts
from agent.model.calls import Model
from agent.model.evidence import Evidence
from agent.model.report import ANSWERS, DANGER, OTHER, TOPICS, report_schema
from agent.reading.findings import UNNAMED, Danger, Finding, Reading
from agent.reading.places import Mention
from agent.reading.vocabulary import Vocabulary

_INVALID = "the model's report was not in the form asked for"


def read_by_model(
    model: Model, text: str, mentions: Sequence[Mention], vocabulary: Vocabulary
) -> tuple[Reading, list[BaseMessage]]:
    """One call for all of the note's places. Returns the reading and the raw exchange."""
    places = {prompts.place_label(m.place): m.place for m in mentions} or {UNNAMED: UNNAMED}
    several = list(places) if len(places) > 1 else []
    question = prompts.note_request(text, several)
    data, reply = model.report([*prompts.prefix(), question], report_schema(several))
    note = Evidence(text, mentions, vocabulary)
    findings, dangers = {}, []
    for place, topic, answer, quote in _facts(data, places):
        evidence = topic != OTHER and note.find(topic, quote)
        if evidence and topic == DANGER:
            dangers.append(Danger(place=place, evidence=evidence))
        elif evidence:
            flag, values = TOPICS[topic]
            findings[place, flag] = Finding(
                place=place, flag=flag, value=values[answer], evidence=evidence
            )
    reading = Reading(reader=model.name, findings=tuple(findings.values()), dangers=tuple(dangers))
    return reading, [question, reply]


def _facts(data: Any, places: dict[str, str]) -> Iterator[tuple[str, str, str, str]]:
    """Each fact's place, topic, answer and quote. Not every server enforces the schema."""

    def refuse(reason: str) -> ModelError:
        return ModelError(reason, json.dumps(data))

    facts = data.get("facts") if isinstance(data, dict) else None
    if not isinstance(facts, list):
        raise refuse(_INVALID)
    only = next(iter(places)) if len(places) == 1 else None
    for fact in facts:
        if not isinstance(fact, dict) or not isinstance(fact.get("quote"), str):
            raise refuse(_INVALID)
        said = {topic: fact[topic] for topic in ANSWERS if fact.get(topic)}
        if not said or any(answer not in ANSWERS[topic] for topic, answer in said.items()):
            raise refuse(_INVALID)
        label = str(fact.get("zone") or only)
        if label not in places:
            raise refuse("the model reported on a zone that the note does not name")
        for topic, answer in said.items():
            yield places[label], topic, answer, fact["quote"]
