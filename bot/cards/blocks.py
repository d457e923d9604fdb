"""Block Kit pieces that stay inside Slack's limits, and text that stays text."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from pydantic_core import to_json

from bot.cards.clicks import Click, Target
from storage.actions import RULE

Block = dict[str, Any]
Message = dict[str, Any]

TABLE, CHART = "table", "data_visualization"
MAX_OPTIONS = 100
MAX_REASON = 300
_MAX_SECTION = 3000
_LIST_CHARS = 9000
MENU_CHARS = 5000  # Slack refuses a whole message near 13,000 characters.


def escape(text: str) -> str:
    """Defuses `<!channel>` and links. A bare `@channel` is defused by `verbatim` below."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def quoted(text: str, limit: int = 200) -> str:
    return f"“{escape(clip(' '.join(text.split()), limit))}”"


def person(user: str) -> str:
    if user.startswith(RULE):
        return f"the rule {quoted(user.removeprefix(RULE))}"
    return f"<@{user}>" if re.fullmatch(r"[UW][A-Z0-9_]+", user) else escape(user)


def by(user: str | None) -> str:
    """Credit for a deed. Unlike a call to the leads, it notifies nobody: see `unsigned`."""
    return f"by {person(user or 'someone')}"


def unsigned(body: Message) -> Message:
    """A mention notifies in a new message, but not in an edit. So credit is added by an edit."""
    text, credits = re.subn(r"by <@\w+>", "by a colleague", to_json(body).decode())
    quiet: Message = json.loads(text) if credits else body
    return quiet


def link(url: str | None, label: str) -> str:
    return f"<{url}|{label}>" if url else label


def plain(text: str, limit: int = 75) -> Block:
    return {"type": "plain_text", "text": clip(text, limit)}


def mrkdwn(text: str) -> Block:
    return {"type": "mrkdwn", "text": clip(text, _MAX_SECTION), "verbatim": True}


def header(text: str) -> Block:
    return {"type": "header", "text": plain(text, 150)}


def section(text: str, accessory: Block | None = None) -> Block:
    return {"type": "section", "text": mrkdwn(text)} | (
        {"accessory": accessory} if accessory else {}
    )


def context(text: str) -> Block:
    return {"type": "context", "elements": [mrkdwn(text)]}


def listing(title: str, lines: Sequence[str], limit: int = 10, chars: int = 2000) -> Block:
    """A title and as many lines as fit, then how many were left out."""
    shown: list[str] = []
    for line in lines[:limit]:
        chars -= len(line) + 1
        if chars < 0:
            break
        shown.append(line)
    more = [f"…and {len(lines) - len(shown):,} more"] if len(shown) < len(lines) else []
    return section("\n".join(filter(None, [title, *shown, *more])))


def long_listing(lines: Sequence[str]) -> list[Block]:
    """As many lines as one message holds, then how many were left out."""
    shown = [
        line
        for line, size in zip(lines, accumulate(map(len, lines)), strict=True)
        if size < _LIST_CHARS
    ]
    parts = [section("\n".join(shown[at : at + 8])) for at in range(0, len(shown), 8)]
    return parts + (
        [context(f"…and {len(lines) - len(shown):,} more")] if lines[len(shown) :] else []
    )


def actions(elements: Sequence[Block]) -> list[Block]:
    return [{"type": "actions", "elements": list(elements)}] if elements else []


def button(label: str, click: Click, target: Target, style: str | None = None) -> Block:
    element = {"type": "button", "text": plain(label), "action_id": click.value}
    return element | {"value": str(target)} | ({"style": style} if style else {})


def option(label: str, value: Target | str) -> Block:
    return {"text": plain(label), "value": str(value)}


def menu(
    placeholder: str,
    action_id: str,
    choices: Iterable[tuple[str, Target | str]],
    room: int = MENU_CHARS,
) -> Block:
    """As many of the choices as fit, in order."""
    options: list[Block] = []
    for label, value in choices:
        room -= len(json.dumps(option(label, value)))
        if room < 0 or len(options) == MAX_OPTIONS:
            break
        options.append(option(label, value))
    return {
        "type": "static_select",
        "placeholder": plain(placeholder),
        "action_id": str(action_id),
        "options": options,
    }


def table(rows: Sequence[Sequence[str]], right_aligned: Sequence[int]) -> Block:
    """One empty cell makes Slack refuse the whole message."""
    return {
        "type": TABLE,
        "rows": [[{"type": "raw_text", "text": cell or "–"} for cell in row] for row in rows],
        "column_settings": [
            {"align": "right" if index in right_aligned else "left", "is_wrapped": True}
            for index in range(len(rows[0]))
        ],
    }


def line_chart(title: str, labels: Sequence[str], lines: Mapping[str, Sequence[float]]) -> Block:
    series = [
        {
            "name": name,
            "data": [{"label": x, "value": round(y)} for x, y in zip(labels, ys, strict=True)],
        }
        for name, ys in lines.items()
    ]
    chart = {"type": "line", "series": series, "axis_config": {"categories": list(labels)}}
    return {"type": CHART, "title": title, "chart": chart}


def chart_as_text(block: Block) -> str:
    """Its first two lines, side by side."""
    first, second = block["chart"]["series"][:2]
    pairs = zip(first["data"], second["data"], strict=True)
    points = " · ".join(f"{a['label']} {a['value']:,} ({b['value']:,})" for a, b in pairs)
    return escape(f"{block['title']} ({second['name'].lower()} in brackets): {points}")


def message(notification: str, blocks: Sequence[Block]) -> Message:
    return {"text": clip(notification, _MAX_SECTION), "blocks": list(blocks)}


def notice(text: str) -> Message:
    return message(text, [section(text)])


def simplified(body: Message, kinds: Collection[str] = (TABLE, CHART)) -> Message:
    """With tables and charts as text, and everything else as it was."""

    def simple(block: Block) -> Block:
        if block["type"] not in kinds:
            return block
        return (
            section(_table_as_text(block))
            if block["type"] == TABLE
            else context(chart_as_text(block))
        )

    return body | {"blocks": list(map(simple, body["blocks"]))}


def _table_as_text(block: Block) -> str:
    return "\n".join(escape(" | ".join(cell["text"] for cell in row)) for row in block["rows"])


def as_plain_text(body: Message) -> str:
    """The same content with no blocks, for when Slack refuses them."""
    lines = []
    for block in simplified(body)["blocks"]:
        if block["type"] == "actions":
            if any(each["action_id"] == Click.APPROVE for each in block["elements"]):
                lines.append("A lead can reply `approve` or `reject` and a reason.")
        else:
            for text in block.get("elements") or filter(None, [block.get("text")]):
                lines.append(text["text"] if text["type"] == "mrkdwn" else escape(text["text"]))
    return clip("\n".join(lines) or body["text"], 3900)
