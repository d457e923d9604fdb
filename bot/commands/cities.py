"""The city that a command or a note names."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from agent.reading.places import ZoneFinder
from bot.commands.verbs import is_only_verb_and_places, split_verb


class Named(NamedTuple):
    city: str
    rest: str
    sure: bool  # False when it stands in a reason, as in "hold soho flights from paris diverted".


def split_city(
    text: str, finders: Mapping[str, ZoneFinder], here: ZoneFinder | None
) -> Named | None:
    """`here` is for the channel's city, whose zones outrank a city, as London Bridge does."""
    zones = [each for each in here.find(text) if here.is_in_full(each, text)] if here else []
    found = []
    for name, finder in finders.items():
        spelt = r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", name)))
        for match in re.finditer(rf"(?i)(?:\b(?:in|for|of) )?\b({spelt})\b:?", text):
            if any(zone.start < match.end(1) and match.start(1) < zone.end for zone in zones):
                continue
            before, after = text[: match.start()].strip(), text[match.end() :].strip()
            rest = f"{before} {after if before else after.lstrip(', ')}".strip()
            sure = is_only_verb_and_places(before, finder) or not split_verb(rest, finder).verb
            found.append((match.start(), -len(name), Named(name, rest, sure)))
    return min(found)[2] if found else None
