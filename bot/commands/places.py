"""The places that a command is about. What is in doubt is kept apart from what is sure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agent.reading.findings import CITYWIDE
from agent.reading.places import Mention, ZoneFinder

WHOLE_CITY = r"(?:whole |entire )?city|all(?: (?:the )?zones)?|every ?(?:thing|where|zone)"
_LIKENESS = 65  # Of 100. A wild guess must not be offered as a button.
_LEAD_IN = r"(?:\W|\b(?:the|on|in|at|for|of|zone)\b)*"
_FIRST = re.compile(rf"{_LEAD_IN}(?:all\b{_LEAD_IN})?", re.IGNORECASE)
_JOINED = re.compile(r"\s*(?:,|,?\s*(?P<and>and\b|&|\+))\s*(?:the |all )*", re.IGNORECASE)
_STRAY = re.compile(r"\s*,?\s*(?:and\b|&|\+)\s*(?:the )?(\w+)", re.IGNORECASE)
_CITY = re.compile(rf"{_LEAD_IN}(?:{WHOLE_CITY})\b", re.IGNORECASE)
_SCENE = re.compile(r"\b(?:at|in|on)(?: the)?\s+$", re.IGNORECASE)


class Doubt(NamedTuple):
    words: str
    zones: list[str]  # What they might mean.
    all_fit: bool = False  # Each of those zones answers to the words.


class Where(NamedTuple):
    zones: list[str]
    doubts: list[Doubt]
    rest: str


def split_places(
    text: str, finder: ZoneFinder, strict: bool = False, in_full: bool = False
) -> Where:
    """The list of places that `text` starts with.

    With `strict`, any zone in the rest is in doubt. With `in_full`, so is a mere part of a name.
    """
    mentions = finder.find(text)
    listed = _listed(text, mentions, strict)
    rest, doubts = text[listed[-1].end :] if listed else text, []
    if not listed and (city := _CITY.match(text)):
        word = (re.findall(r"^\s+(\w+)", text[city.end() :]) or [""])[0]
        if hinted := finder.sharing_a_word(word):  # "All suburbs" is not the whole city.
            doubt = Doubt(f"{city[0].strip()} {word}", [*hinted, CITYWIDE], all_fit=True)
            return Where([], [doubt], _trimmed(text[city.end() :].lstrip().removeprefix(word)))
        return Where([CITYWIDE], [], _trimmed(text[city.end() :]))
    if not listed and len(mentions) == 1 and _SCENE.search(text[: mentions[0].start]):
        listed = mentions  # "Gas leak at the stadium."
    elif listed and (stray := _STRAY.match(rest)):
        doubts.append(Doubt(stray[1], _guesses(stray[1], finder)))
        rest = rest[stray.end() :]
    zones: list[str] = []
    for each in mentions:
        words = text[each.start : each.end]
        whole = not in_full or each.place.citywide or finder.is_in_full(each, text)
        if each in listed and whole and not each.ambiguous:
            zones += each.zones
        elif each in listed or strict:
            wider = [CITYWIDE] if each in listed[:1] else []
            doubts.append(Doubt(words, [*each.zones, *wider], all_fit=True))
    if not mentions and (words := _trimmed(text)):
        doubts.append(Doubt(words, [*_guesses(words, finder), CITYWIDE]))
    doubts = [doubt for doubt in doubts if not (doubt.zones and {*doubt.zones} <= {*zones})]
    return Where(list(dict.fromkeys(zones)), doubts, _trimmed(rest))


def _listed(text: str, mentions: Sequence[Mention], strict: bool) -> list[Mention]:
    listed: list[Mention] = []
    by_a_comma = False
    for each in mentions:
        gap = text[listed[-1].end if listed else 0 : each.start]
        joint = (_JOINED if listed else _FIRST).fullmatch(gap)
        if joint is None:
            break
        by_a_comma = bool(listed) and not joint["and"]
        listed.append(each)
    # In "stadium, airport road is on fire", the comma ends the list and the reason begins.
    runs_on = bool(listed) and re.match(r"\s+(?!and\b)\w", text[listed[-1].end :])
    return listed[:-1] if strict and by_a_comma and runs_on else listed


def _guesses(words: str, finder: ZoneFinder) -> list[str]:
    return finder.sharing_a_word(words) or finder.nearest(words, likeness=_LIKENESS)


def _trimmed(text: str) -> str:
    return text.strip(" :,;.!?-–—")
