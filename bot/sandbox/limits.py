"""Block Kit's limits, as Slack applies them. Written apart from the cards that they check."""

import json
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

_MESSAGE_CHARS = 13_200
_VIEW_BYTES = 250_000


class Refused(Exception):
    """Slack's `{"ok": false, "error": code}`."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(f"{code} {detail}".strip())
        self.code = code


def check_message(message: Json) -> None:
    blocks = message.get("blocks") or []
    if not blocks and not message.get("text"):
        raise Refused("no_text")
    _check(blocks, 50, "invalid_blocks")
    if len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) > _MESSAGE_CHARS:
        raise Refused("msg_blocks_too_long")


def check_view(view: Json) -> None:
    _check(view["blocks"], 100, "invalid_arguments")
    if len(json.dumps(view)) > _VIEW_BYTES:
        raise Refused("view_too_large")
    if view["type"] == "modal":
        labels = [view[key]["text"] for key in ("title", "submit", "close") if key in view]
        tables = any(block["type"] == "table" for block in view["blocks"])
        if tables or max(map(len, labels)) > 24 or len(view.get("private_metadata", "")) > 3000:
            raise Refused("invalid_arguments")


def _check(blocks: list[Json], most: int, code: str) -> None:
    if len(blocks) > most:
        raise Refused(code, f"over {most} blocks")
    if sum(block.get("type") == "table" for block in blocks) > 1:
        raise Refused(code, "only_one_table_allowed")
    for index, block in enumerate(blocks):
        try:
            sizes = list(_sizes(block))
        except (KeyError, TypeError) as error:
            raise Refused(code, f"/blocks/{index}: {error!r}") from None
        for what, value, limit in sizes:
            if not 1 <= len(value) <= limit:
                raise Refused(code, f"/blocks/{index}: {what} must have 1 to {limit}")


def _sizes(block: Json) -> Iterator[tuple[str, Any, int]]:
    """Everything in a block that may be neither empty nor too long."""
    match block["type"]:
        case "header":
            yield "header", block["text"]["text"], 150
        case "section":
            yield "text", block["text"]["text"], 3000
            if "accessory" in block:
                yield from _element(block["accessory"])
        case "context":
            yield "elements", block["elements"], 10
            yield from (("text", each["text"], 3000) for each in block["elements"])
        case "actions":
            yield "elements", block["elements"], 25
            if len({each["action_id"] for each in block["elements"]}) < len(block["elements"]):
                raise KeyError("an action_id is used twice")
            for element in block["elements"]:
                yield from _element(element)
        case "table":
            cells = [cell["text"] for row in block["rows"] for cell in row]
            yield "rows", block["rows"], 100
            yield "all cells", "".join(cells), 10_000
            yield from (("row", row, 20) for row in block["rows"])
            yield from (("cell", cell, 10_000) for cell in cells)
        case "data_visualization":
            categories = block["chart"]["axis_config"]["categories"]
            yield "title", block["title"], 50
            yield "series", block["chart"]["series"], 6
            yield "categories", categories, 20
            yield from (("label", label, 20) for label in categories)
            for line in block["chart"]["series"]:
                yield "name", line["name"], 20
                if [point["label"] for point in line["data"]] != categories:
                    raise KeyError("a series needs exactly one point for each category")
        case "input":
            yield "label", block["label"]["text"], 2000
            yield from _element(block["element"])
        case "divider":
            pass
        case other:
            raise KeyError(other)


def _element(element: Json) -> Iterator[tuple[str, Any, int]]:
    yield "action_id", element["action_id"], 255
    if element["type"] == "button":
        yield "label", element["text"]["text"], 75
        yield "value", element["value"], 2000
    elif element["type"] == "static_select":
        yield "options", element["options"], 100
        for option in element["options"]:
            yield "label", option["text"]["text"], 75
            yield "value", option["value"], 150
        if element.get("initial_option", element["options"][0]) not in element["options"]:
            raise KeyError("initial_option")
