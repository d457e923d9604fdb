"""A question about zones, in any order: how they stand, their history, or a what-if."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from agent.corrections import Statement
from agent.reading.findings import CITYWIDE, UNNAMED, Places, Reading
from agent.reading.places import Mention, ZoneFinder, places_of, without
from agent.reading.rules import read_by_rules
from agent.reading.tokens import words
from bot.commands.places import WHOLE_CITY

_IF = re.compile(r"\b(?:what\s*(?:happens )?if|suppose|if)\b", re.IGNORECASE)
_HISTORY = re.compile(r"\b(?:history|log)\b", re.IGNORECASE)
_CITY = re.compile(rf"\b(?:{WHOLE_CITY})\b", re.IGNORECASE)
_CLAUSE = re.compile(r"[,;+&]|\b(?:and|but|with|plus)\b", re.IGNORECASE)
_FILLER = set(
    words(
        "a about an and are at check doing for going hold holds how in is it list look looking "
        "looks me now of on please pls right show status the there today tonight up what whats "
        "hows with zone zones"
    )
)


class Supposition(NamedTuple):
    words: str
    reading: Reading
    places: Places

    def about(self, zone: str, at: float) -> list[Statement]:
        return self.reading.statements(zone, self.places, at)


class Question(NamedTuple):
    zones: list[str]
    ambiguous: list[Mention]
    history: bool
    supposed: Supposition | None
    unread: list[str]  # The parts that went into none of the above.
    unknown_place: str | None  # What stands where a zone's name would, when none does.


def parse_question(text: str, finder: ZoneFinder) -> Question:
    mentions = finder.find(text)
    zones = list(dict.fromkeys(z for each in mentions if not each.ambiguous for z in each.zones))
    supposing = _IF.search(text)
    head = text[: supposing.start()] if supposing else text
    head = without(head, [each for each in mentions if each.end <= len(head)])
    placed = bool(mentions or _CITY.search(head))
    leftover = _trimmed(_CITY.sub(" ", _HISTORY.sub(" ", head)))
    unread = [leftover]
    supposed = None
    if supposing:
        said = text[supposing.end() :].strip(" ?.!,:")
        inside = finder.find(said)
        places = places_of(inside) | {UNNAMED: zones or [CITYWIDE]}
        supposed = Supposition(said, _as_if_now(said, inside, finder), places)
        unread += _unused(without(said, inside), finder)
    return Question(
        zones=zones or [CITYWIDE],
        ambiguous=[each for each in mentions if each.ambiguous],
        history=bool(_HISTORY.search(head)),
        supposed=supposed,
        unread=[_trimmed(part) for part in unread if _says_something(part)],
        unknown_place=leftover if not placed and _says_something(leftover) else None,
    )


def _as_if_now(text: str, mentions: list[Mention], finder: ZoneFinder) -> Reading:
    """A what-if is of the present, and a time in it is named as left out."""
    reading = read_by_rules(text, mentions, finder.vocabulary, datetime.fromtimestamp(0, UTC))
    return reading.keeping(each.model_copy(update={"span": None}) for each in reading.findings)


def _unused(supposed: str, finder: ZoneFinder) -> Iterator[str]:
    """Clauses in which the rules find no flag, and numbers or places beside one."""
    for clause in _CLAUSE.split(supposed):
        if not _as_if_now(clause, [], finder).findings:
            yield clause
            continue
        for tail in re.finditer(r"\b(?:in|at|near|for) (?:the )?(\w+).*|\d.*", clause):
            word = (tail[1] or "0").casefold()
            if word.isdigit() or not (finder.vocabulary.knows(word) or _CITY.search(tail[0])):
                yield tail[0]


def _trimmed(part: str) -> str:
    return " ".join(part.split()).strip(" ?.!,:")


def _says_something(part: str) -> bool:
    return any(word.isalnum() and word not in _FILLER for word in words(part))
