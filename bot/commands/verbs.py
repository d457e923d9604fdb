"""A command's verb, wherever it stands."""

import re
from typing import Literal, NamedTuple

from agent.reading.places import ZoneFinder, without
from bot.commands.places import WHOLE_CITY

Verb = Literal[
    "hold",
    "release",
    "snooze",
    "unsnooze",
    "handover",
    "outlook",
    "upcoming",
    "places",
    "forget",
    "report",
    "rules",
    "pause",
    "resume",
    "accept",
    "help",
]

# In this order, so that "lift the hold" is no hold.
_VERBS: dict[Verb, str] = {
    "release": r"(?:release|lift|unhold|(?:remove|end|clear|cancel)(?= (?:the )?hold))"
    r"(?: (?:the )?holds?)?",
    "unsnooze": r"un-?snooze|unmute|(?:end|stop|cancel) (?:the )?snooze",
    "hold": r"(?:on )?hold",
    "snooze": r"snooze|mute",
    "handover": r"hand[ -]?over",
    "outlook": r"outlook|forecast",
    "upcoming": r"upcoming|scheduled?",
    "forget": r"forget",
    "places": r"places|landmarks",
    "report": r"report",
    "pause": r"pause|stop (?:all )?automation",
    "resume": r"resume|unpause",
    "accept": r"accept",
    "rules": r"rules|budget",
    "help": r"help",
}
_VERB = re.compile("|".join(rf"\b(?P<{v}>{form})\b" for v, form in _VERBS.items()), re.IGNORECASE)
_BEFORE_A_VERB = re.compile(
    rf"(?:\W|\b(?:{WHOLE_CITY}|please|pls|put|the|and|of|on|shift|a|an|emergency)\b)*",
    re.IGNORECASE,
)
_ASKING = re.compile(r"\?|(?:status|history|list)\W*", re.IGNORECASE)
_POLITE = re.compile(
    r"\b(?:please|pls|put|an?|emergency)\b\s*$|^\W*(?:(?:please|pls|put)\b\s*)+", re.IGNORECASE
)


class Command(NamedTuple):
    verb: Verb | None  # None for a question.
    rest: str


def tidy(text: str) -> str:
    """Without Slack's formatting marks and quotes, on one line."""
    return " ".join(re.sub(r"[*`\"“”]|(?<!\w)_+|_+(?!\w)", "", text).split())


def split_verb(text: str, finder: ZoneFinder) -> Command:
    """Only places may come before a verb, so "is stadium on hold" holds nothing."""
    mentions = finder.find(text)
    for match in _VERB.finditer(text):
        if any(each.start <= match.start() < each.end for each in mentions):
            continue
        before, after = text[: match.start()], text[match.end() :].lstrip(" :,")
        named = [each for each in mentions if each.end <= match.start()]
        asks = (named or match["hold"]) and _ASKING.fullmatch(after)
        if asks or not _BEFORE_A_VERB.fullmatch(without(before, named)):
            break
        verb = next(verb for verb in _VERBS if match[verb])
        place = _POLITE.sub("", before)
        has_place = named or re.search(rf"(?i)\b(?:{WHOLE_CITY})\b", before)
        return Command(verb, f"{place.strip(' :,')}: {after}" if has_place else after)
    return Command(None, text)


def is_only_verb_and_places(text: str, finder: ZoneFinder) -> bool:
    left = _VERB.sub(" ", without(text, finder.find(text)))
    return bool(_BEFORE_A_VERB.fullmatch(left))
