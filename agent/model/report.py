"""The form of `report_context`. A topic that the note does not mention is left out."""

from collections.abc import Sequence
from typing import Any

from agent.zone import Flag, FlagValue

DANGER = "danger"
# Everyday words: a small model confuses true, false and "none" with saying nothing.
TOPICS: dict[str, tuple[Flag, dict[str, FlagValue]]] = {
    "weather": ("rain_flag", {"rain": True, "dry": False}),
    "event": ("event_flag", {"on": True, "off": False}),
    "traffic": (
        "traffic_level",
        {"clear": "none", "light": "light", "moderate": "moderate", "heavy": "heavy"},
    ),
}
_QUOTE = {"type": "string"}


def report_schema(zones: Sequence[str]) -> dict[str, Any]:
    """One report; or, for a note about several `zones`, one under each zone's name."""
    topics = {
        topic: _object(
            {"is": {"type": "string", "enum": list(values)}, "quote": _QUOTE}, required=True
        )
        for topic, (_, values) in TOPICS.items()
    }
    report = _object(topics | {DANGER: _object({"quote": _QUOTE}, required=True)}, required=False)
    return {
        "title": "report_context",
        "description": "Report what the note states about conditions right now.",
        **(_object(dict.fromkeys(zones, report), required=True) if zones else report),
    }


def _object(properties: dict[str, Any], required: bool) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties) if required else [],
        "additionalProperties": False,
    }
