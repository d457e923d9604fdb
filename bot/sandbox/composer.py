"""What Slack's composer makes of typed text: escaped markup, shortcodes, and a rich-text copy."""

import re

import emoji

from bot.sandbox.limits import Json

_MARKED = re.compile(r"(@zonebot|@channel\b|@here\b|(?<![\w~])~[^~\s](?:[^~\n]*[^~\s])?~(?!\w))")
_SKIN_TONES = {chr(0x1F3FB + step): f":skin-tone-{step + 2}:" for step in range(5)}


def composed(typed: str, bot_user: str) -> Json:
    pieces = _MARKED.split(typed)
    elements = [e for i, piece in enumerate(pieces) for e in _elements(piece, i % 2 == 1, bot_user)]
    section = {"type": "rich_text_section", "elements": elements}
    blocks = [{"type": "rich_text", "elements": [section]}] if elements else []
    return {"text": as_sent(typed, bot_user), "blocks": blocks}


def as_sent(typed: str, bot_user: str) -> str:
    text = _with_shortcodes(typed).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"@(channel|here)\b", r"<!\1>", text).replace("@zonebot", f"<@{bot_user}>")


def _with_shortcodes(typed: str) -> str:
    return emoji.demojize(typed.translate(str.maketrans(_SKIN_TONES)), language="alias")


def _elements(piece: str, marked: bool, bot_user: str) -> list[Json]:
    if piece == "@zonebot":
        return [{"type": "user", "user_id": bot_user}]
    if marked and piece.startswith("@"):
        return [{"type": "broadcast", "range": piece[1:]}]
    if marked:
        return [{"type": "text", "text": piece[1:-1], "style": {"strike": True}}]
    parts = re.split(r":([a-z_+][\w+-]*):", _with_shortcodes(piece))
    return [
        {"type": "emoji", "name": part} if index % 2 else {"type": "text", "text": part}
        for index, part in enumerate(parts)
        if part
    ]
