"""A command's verb, wherever it stands, and the city that it names."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from agent.reading.places import ZoneFinder, without
from bot.commands.places import WHOLE_CITY

Verb = Literal["hold", "release", "snooze", "unsnooze", "handover", "help"]

# In this order, so that "lift the hold" is no hold.
_VERBS: dict[Verb, str] = {
    "release": r"(?:release|lift|unhold|(?:remove|end|clear|cancel)(?= (?:the )?hold))"
    r"(?: (?:the )?holds?)?",
    "unsnooze": r"un-?snooze|unmute|(?:end|stop|cancel) (?:the )?snooze",
    "hold": r"(?:on )?hold",
    "snooze": r"snooze|mute",
    "handover": r"hand[ -]?over",
    "help": r"help",
}
_VERB = re.compile("|".join(rf"\b(?P<{v}>{form})\b" for v, form in _VERBS.items()), re.IGNORECASE)
_BEFORE_A_VERB = re.compile(
    rf"(?:\W|\b(?:{WHOLE_CITY}|please|pls|put|the|and|of|shift|a|an|emergency)\b)*", re.IGNORECASE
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
        if not _BEFORE_A_VERB.fullmatch(without(before, named)) or (named and after == "?"):
            break
        verb = next(verb for verb in _VERBS if match[verb])
        place = re.sub(
            r"(?i)\b(?:please|pls|put|a|an|emergency)\b\s*$|^\W*(?:(?:please|pls|put)\b\s*)+",
            "",
            before,
        )
        has_place = named or re.search(rf"(?i)\b(?:{WHOLE_CITY})\b", before)
        return Command(verb, f"{place.strip(' :,')}: {after}" if has_place else after)
    return Command(None, text)


def split_city(
    text: str, names: Iterable[str], finder: ZoneFinder | None
) -> tuple[str | None, str]:
    """A city named first, straight after the verb, or last after "in"; and the rest of the text.

    `finder` is for the channel's city, whose zones outrank a city's name: London Bridge is a zone.
    """
    verb = _VERB.match(text)
    zones = [m for m in finder.find(text) if finder.is_in_full(m, text)] if finder else []
    for name in sorted(names, key=len, reverse=True):
        spelt = r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", name)))
        for match in re.finditer(rf"(?i)(\b(?:in|for) )?\b{spelt}\b[:,]?", text):
            before = text[: match.start()].strip()
            leads = not before or (verb is not None and before == verb[0])
            trails = match[1] and not verb and not text[match.end() :].strip(" ?.")
            in_a_zone = any(z.start < match.end() and match.start() < z.end for z in zones)
            if (leads or trails) and not in_a_zone:
                return name, f"{before} {text[match.end() :].strip()}".strip()
    return None, text
