"""The form of `report_context`: a list of facts, each a quote and then what it means.

A list, so that saying nothing is easy; the quote first, so that the meaning follows from it.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any, Literal

from langchain_core.utils.json_schema import dereference_refs
from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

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


class Fact(BaseModel):
    """As it comes back. Not every server enforces the schema, so a fact may answer twice."""

    model_config = ConfigDict(extra="allow")

    quote: str
    zone: str | None = None
    when: str | None = None  # The note's own words for its time.

    @property
    def answers(self) -> dict[str, str]:
        return {k: v for k, v in (self.model_extra or {}).items() if k in ANSWERS and v}

    @model_validator(mode="after")
    def _is_answered(self) -> "Fact":
        if not self.answers or any(v not in ANSWERS[k] for k, v in self.answers.items()):
            raise ValueError("each fact needs a known answer")
        return self


class Report(BaseModel):
    facts: list[Fact]


def report_schema(zones: Sequence[str]) -> dict[str, Any]:
    """What the model is asked for. With several `zones`, each fact names its own."""
    zone = {"zone": _one_of(zones)} if zones else {}
    kinds = [_form(name, **zone, quote=str, **{name: _one_of(v)}) for name, v in ANSWERS.items()]
    # A strict schema has no optional field, so a fact with a time is a form of its own.
    kinds += [
        _form(f"{name}_when", **zone, quote=str, **{name: _one_of(ANSWERS[name])}, when=str)
        for name in TOPICS
    ]
    most = Field(max_length=len(ANSWERS) * max(1, len(zones)))
    report = _form("report", facts=(list[reduce(or_, kinds)], most))  # type: ignore[misc]
    schema = dereference_refs(report.model_json_schema())  # Ollama's tools drop references.
    del schema["$defs"]
    return schema | {
        "title": "report_context",
        "description": "Report what the note states about conditions, now or at a stated time.",
    }


def _one_of(values: Sequence[str]) -> Any:
    return Literal[tuple(values)]


def _form(name: str, /, **fields: Any) -> type[BaseModel]:
    config = ConfigDict(extra="forbid", json_schema_extra=_plain)
    return create_model(name, __config__=config, **fields)


def _plain(schema: dict[str, Any]) -> None:
    """Titles cost tokens, and some servers know `enum` but not `const`."""
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
        if "const" in part:
            part["enum"] = [part.pop("const")]
