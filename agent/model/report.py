"""The form of `report_context`: a list of facts, each a quote and then what it means.

A list, so that saying nothing is easy; the quote first, so that the meaning follows from it.
"""

from collections.abc import Sequence
from typing import Any

from agent.zone import Flag, FlagValue

DANGER, OTHER = "danger", "other"
# Everyday words, since "none" and false are easily taken for saying nothing.
TOPICS: dict[str, tuple[Flag, dict[str, FlagValue]]] = {
    "weather": ("rain_flag", {"rain": True, "stopped": False, "dry": False}),
    "event": ("event_flag", {"on": True, "off": False}),
    "traffic": (
        "traffic_level",
        {"clear": "none", "light": "light", "moderate": "moderate", "heavy": "heavy"},
    ),
}
ANSWERS = {topic: list(values) for topic, (_, values) in TOPICS.items()}
# A model that has begun an irrelevant quote needs a way out, or it invents a meaning.
ANSWERS |= {DANGER: ["yes"], OTHER: ["chat"]}


def report_schema(zones: Sequence[str]) -> dict[str, Any]:
    """With several `zones`, each fact names its own."""
    zone = {"zone": _one_of(zones)} if zones else {}
    kinds = [
        _object(zone | {"quote": {"type": "string"}, topic: _one_of(answers)})
        for topic, answers in ANSWERS.items()
    ]
    most = len(ANSWERS) * max(1, len(zones))
    return {
        "title": "report_context",
        "description": "Report what the note states about conditions right now.",
        **_object({"facts": {"type": "array", "items": {"anyOf": kinds}, "maxItems": most}}),
    }


def _one_of(values: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
