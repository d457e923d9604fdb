"""The obvious way to ask, kept to measure against: one tool call, shown the snapshot's values."""

import json
import random

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import ValidationError

from agent.errors import ModelError
from agent.model.calls import Model
from agent.reading.findings import UNNAMED
from agent.reading.places import ZoneFinder
from agent.zone import FLAGS, TRAFFIC_LEVELS, Flag, Flags, FlagValue
from bot.evaluation.readers import Answer, Labels, Reader
from bot.evaluation.sets import LabelledNote

_TOOL = {
    "title": "report_context",
    "description": "Report a zone's conditions, corrected by the operator's note.",
    "type": "object",
    "properties": {
        "rain_flag": {"type": "boolean"},
        "event_flag": {"type": "boolean"},
        "traffic_level": {"type": "string", "enum": list(TRAFFIC_LEVELS)},
    },
    "required": list(FLAGS),
}
_TASK = (
    "You are given a ride-share zone's current values and an operator's note. Call "
    "report_context once, changing only the values that the note contradicts."
)


def baseline_reader(model: Model, finder: ZoneFinder, notes: list[LabelledNote]) -> Reader:
    """Each snapshot contradicts the note's labels, so every value changed is one asserted."""
    expected = {note.text: note for note in notes}

    def read(text: str) -> Answer:
        zones: Labels = {}
        named = [zone for mention in finder.find(text) for zone in mention.zones]
        for zone in dict.fromkeys(named or [UNNAMED]):
            shown = _contradicting(expected[text], zone)
            question = f"Zone: {zone}\nCurrent values: {shown.model_dump_json()}\nNote: {text}"
            data, _ = model.report([SystemMessage(_TASK), HumanMessage(question)], _TOOL)
            try:
                told = Flags.model_validate(shown.model_dump() | data.get("arguments", data))
            except (ValidationError, AttributeError, TypeError):
                raise ModelError("the model's report was not valid", json.dumps(data)) from None
            zones[zone] = {
                flag: None if told[flag] == shown[flag] else told[flag] for flag in FLAGS
            }
        return Answer(zones)

    return read


def _contradicting(note: LabelledNote, zone: str) -> Flags:
    dice = random.Random(note.text)
    values: dict[Flag, FlagValue] = {}
    for flag in FLAGS:
        label = note.expect.get(zone, {}).get(flag)
        options: tuple[FlagValue, ...] = (
            TRAFFIC_LEVELS if flag == "traffic_level" else (False, True)
        )
        right = label if isinstance(label, list) else [label]
        values[flag] = dice.choice([value for value in options if value not in right])
    return Flags().changed(values)
