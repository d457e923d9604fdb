"""Verdicts typed in a thread. A doubtful one starts nothing."""

import re
from typing import Literal, NamedTuple

from rapidfuzz.distance import OSA

from agent.reading.tokens import words
from bot.approvals import verdicts
from bot.cards import blocks
from bot.cards.blocks import MAX_REASON
from bot.city.city import City
from bot.city.refusals import Refusal
from storage.cards import Card
from storage.notes import Note
from storage.rows import new_id

HOW_TO = (
    "Nothing was decided. To decide, use the buttons on the card, or reply in its thread with "
    "just `approve`, or with `reject` and a reason."
)
_POLITE = frozenset(
    [
        "please",
        "pls",
        "plz",
        "thanks",
        "thank",
        "you",
        "thx",
        "ty",
        "ok",
        "okay",
        "yes",
        "yep",
        "i",
        "it",
        "this",
        "that",
    ]
)
_ASSENT = frozenset(
    [
        "go",
        "ahead",
        "for",
        "do",
        "it",
        "ok",
        "okay",
        "yes",
        "yep",
        "yeah",
        "sure",
        "lgtm",
        "ship",
        "agreed",
        "👍",
        "✅",
        "+",
        "1",
    ]
)
_GLAD = frozenset(
    [
        "👍",
        "✅",
        "✔",
        "🙏",
        "👌",
        ":thumbsup:",
        ":white_check_mark:",
        ":pray:",
        ":ok_hand:",
        ".",
        ",",
        "!",
        "-",
        "...",
    ]
)
_DECIDING = ("approve", "approved", "approving", "reject", "rejected", "decline", "declined")
_REJECTION = re.compile(
    r"""(?:(?:please|pls|no|nope|ok|sorry|i)\b[\s,.]*)*
    (?:reject\b | rejected\b(?=\s*(?:$|[^\w\s]|(?:because|as|since|due)\b)))
    (?:\s+(?:it|this|that|please)\b(?=\s*(?:$|[^\w\s'’]|because\b)))*
    [\s:;,.!–—-]* (?P<reason>.*)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_HEDGED = re.compile(r"(?:\?|(?:or|if|unless|when|only|maybe|later)\b)", re.IGNORECASE)


class Verdict(NamedTuple):
    kind: Literal["approve", "reject", "doubtful"]
    reason: str = ""


def parse_verdict(typed: str) -> Verdict | None:
    text = re.sub(r"[*`\"“”]|(?<!\w)_|_(?!\w)|:skin-tone-\d:", "", typed).strip()
    text = text.replace(":+1:", "👍")
    said = [word for word in words(text) if word not in _GLAD and not word.isspace()]
    struck_out = "~" in text
    if {*said} - _POLITE in ({"approve"}, {"approved"}) and not struck_out:
        return Verdict("approve")
    if (match := _REJECTION.fullmatch(text)) and not struck_out:
        reason = match["reason"].strip()
        if not (_HEDGED.match(reason) or (reason.endswith("?") and " " not in reason)):
            return Verdict("reject", blocks.clip(reason, MAX_REASON))
    deciding = any(OSA.distance(word, each) <= 1 for word in said[:50] for each in _DECIDING)
    assents = bool(text) and {*said} - {"please", "pls"} <= _ASSENT
    return Verdict("doubtful") if deciding or assents else None


def apply_verdict(city: City, note: Note, verdict: Verdict, cards: list[Card]) -> None:
    shown = [(card, stored) for card in cards if (stored := city.store.decisions.on(card.id))]
    live = [(card, stored) for card, stored in shown if stored.status == "live"]
    if not live:
        if over := [stored for _, stored in shown if stored.status != "info"]:
            raise verdicts.not_live(city, over[-1])
        raise Refusal("Nothing here needs a decision.")
    if len(live) > 1:
        raise Refusal(
            "This thread has more than one live proposal. Use the button on the one you mean."
        )
    card, proposal = live[0]
    sent_at = city.store.outbox[card.key].sent_at or 0
    if note.edited_at or proposal.at > min(note.at, sent_at):
        raise Refusal(
            "The proposal or your message has changed since you wrote. Please use the button."
        )
    if verdict.kind == "approve":
        verdicts.approve(city, proposal, note.author)
    else:
        verdicts.reject(city, proposal, note.author, verdict.reason)


def tell_author(city: City, note: Note, text: str) -> None:
    """In private."""
    body = blocks.notice(text) | {"user": note.author}
    body |= {"thread_ts": note.thread_ts} if note.thread_ts != note.ts else {}
    city.send(f"private:{new_id()}", note.channel, body, method="chat.postEphemeral")
