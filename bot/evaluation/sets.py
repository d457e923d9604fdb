"""Files of labelled notes: the model-labelled ones that ship, or a team's own."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, StrictBool, ValidationError

from agent.errors import ZonebotError, first_problem
from agent.zone import Flag, Traffic
from bot.decoding import decode
from bot.feeds.sources import read_file

_FOLDER = Path(__file__).parent / "notes"
ZONES = _FOLDER / "zones.toml"
SHIPPED = {name: _FOLDER / f"{name}.jsonl" for name in ("held-out", "practice", "stadium")}


class LabelledNote(BaseModel):
    id: str | int | None = None
    text: str
    kind: str = "unsorted"
    expect: dict[str, dict[Flag, StrictBool | Traffic | list[Traffic] | None]]


def json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and object. A line that holds no object gives an empty one."""
    for number, line in enumerate(decode(read_file(path)), 1):
        if line.strip():
            try:
                item = json.loads(line)
            except (ValueError, RecursionError):
                item = None
            yield number, item if isinstance(item, dict) else {}


def load_notes(path: Path) -> list[LabelledNote]:
    notes = []
    for number, item in json_lines(path):
        try:
            notes.append(LabelledNote.model_validate(item))
        except ValidationError as error:
            problem = first_problem(error) if item else "it is not a JSON object"
            raise ZonebotError(
                f"Line {number} of {path} is not a labelled note: {problem}."
            ) from None
    if not notes:
        raise ZonebotError(f"There are no notes in {path}.")
    return notes
