"""Slack's markup, back to what the person typed."""

import re

import emoji

_BRACKETS = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_STRUCK = re.compile(r"(?<![\w~])~(?=\S)[^~\n]*(?<=\S)~(?![\w~])")  # Not "~10 min".
_SKIN_TONE = re.compile(r":skin-tone-\d:")


def without_struck(text: str) -> str:
    return _STRUCK.sub("", text)


def to_plain_text(text: str, bot_user: str = "") -> str:
    def unwrap(match: re.Match[str]) -> str:
        target, label = match[1], match[2]
        if target.startswith("@"):
            return "" if target[1:] == bot_user else f"@{label or 'someone'}"
        if target.startswith("#"):
            return f"#{label or 'channel'}"
        if target.startswith("!"):
            return label or f"@{target[1:].partition('^')[0]}"
        return label or target

    # Entities last: "&lt;@U1&gt;" was typed, and is no mention.
    text = _BRACKETS.sub(unwrap, text).replace("\xa0", " ")
    text = emoji.emojize(_SKIN_TONE.sub("", text), language="alias")
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()
