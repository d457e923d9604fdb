"""The model reader. It asks only what the note says, and keeps only what the note bears out."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from agent.errors import ModelError
from agent.model import prompts
from agent.model.calls import Model
from agent.model.evidence import Evidence
from agent.model.report import DANGER, TOPICS, report_schema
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
    try:
        reports = _by_place(data, places)
    except ModelError as error:
        raise ModelError(str(error), reply.text) from None
    note = Evidence(text, mentions, vocabulary)
    findings, dangers = [], []
    for place, report in reports.items():
        for topic, said in report.items():
            evidence = note.find(topic, said["quote"])
            if evidence and topic == DANGER:
                dangers.append(Danger(place=place, evidence=evidence))
            elif evidence:
                flag, values = TOPICS[topic]
                findings.append(
                    Finding(place=place, flag=flag, value=values[said["is"]], evidence=evidence)
                )
    reading = Reading(reader=model.name, findings=tuple(findings), dangers=tuple(dangers))
    return reading, [question, reply]


def _by_place(data: Any, places: dict[str, str]) -> dict[str, dict[str, dict[str, str]]]:
    """Check the report's form, since not every server enforces the schema."""
    if not isinstance(data, dict):
        raise ModelError(_INVALID)
    if len(places) == 1 and data.keys() <= {*TOPICS, DANGER}:
        data = dict.fromkeys(places, data)
    if not data.keys() <= places.keys():
        about_zones = all(isinstance(each, dict) and "quote" not in each for each in data.values())
        raise ModelError(
            "the model reported on a zone that the note does not name" if about_zones else _INVALID
        )
    if not all(isinstance(report, dict) for report in data.values()):
        raise ModelError(_INVALID)
    reports = {
        places[label]: {t: s for t, s in report.items() if s} for label, report in data.items()
    }
    if not all(_is_valid(*each) for report in reports.values() for each in report.items()):
        raise ModelError(_INVALID)
    return reports


def _is_valid(topic: str, said: Any) -> bool:
    if not isinstance(said, dict) or not isinstance(said.get("quote"), str):
        return False
    return topic == DANGER or (topic in TOPICS and str(said.get("is")) in TOPICS[topic][1])
