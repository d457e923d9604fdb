"""What a reader reports, and where it applies."""

import math
from collections.abc import Container
from typing import Any

from pydantic_core import core_schema

from agent.corrections import Statement
from agent.zone import Flag, FlagValue, Frozen

RULES = "rules"
MAX_NOTE_CHARS = 4000


class Place(str):
    """What a note's words point at: a zone, a group, the whole city, or somewhere unclear.

    Its text is the form that is stored and that `zonebot read` prints. Only this class takes
    that text apart.
    """

    @classmethod
    def called(cls, words: str) -> "Place":
        """An unclear place: words that fit several zones, or none at all."""
        return cls(f"?{words}")

    @property
    def citywide(self) -> bool:
        return self == CITYWIDE

    @property
    def unclear(self) -> bool:
        return self.startswith("?")

    @property
    def words(self) -> str:
        return self.removeprefix("?")

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())


CITYWIDE = Place("*")  # In a list of zones, it stands for them all.
UNNAMED = Place.called("")
Places = dict[Place, list[str]]  # Each place that a note speaks of, with its zones once settled.


class Finding(Frozen):
    place: Place
    flag: Flag
    value: FlagValue
    evidence: str


class Danger(Frozen):
    place: Place
    evidence: str


class Reading(Frozen):
    reader: str
    findings: tuple[Finding, ...] = ()  # In the note's order: the last word on a flag wins.
    dangers: tuple[Danger, ...] = ()

    def statements(
        self, zone: str, places: Places, at: float, rules: "Reading | None" = None
    ) -> list[Statement]:
        """What it says of one zone, noting where the `rules` read the same note otherwise."""
        rival = {each.flag: each.value for each in rules._about(zone, places)} if rules else {}
        return [
            Statement(
                flag=each.flag,
                value=each.value,
                evidence=each.evidence,
                reader=self.reader,
                at=at,
                rules_value=None if rival.get(each.flag) == each.value else rival.get(each.flag),
            )
            for each in self._about(zone, places)
        ]

    def _about(self, zone: str, places: Places) -> list[Finding]:
        """One finding a flag. What is said of a zone outranks its group's news and the city's."""

        def breadth(finding: Finding) -> float:
            zones = places[finding.place]
            return math.inf if CITYWIDE in zones else len(zones)

        here = [each for each in self.findings if covers(places.get(each.place, ()), zone)]
        return list({each.flag: each for each in sorted(here, key=breadth, reverse=True)}.values())

    def danger_in(self, zone: str, places: Places) -> str | None:
        here = (d.evidence for d in self.dangers if covers(places.get(d.place, ()), zone))
        return next(here, None)

    def unsettled(self, places: Places) -> list[Place]:
        """The places that something was reported of, but that name no zone yet."""
        spoken_of = [d.place for d in self.dangers] + [f.place for f in self.findings]
        return [place for place in dict.fromkeys(spoken_of) if not places.get(place)]


def covers(zones: Container[str], zone: str) -> bool:
    return zone in zones or CITYWIDE in zones


def too_long(text: str) -> str | None:
    if len(text) <= MAX_NOTE_CHARS:
        return None
    return f"The note has {len(text):,} characters and the limit is {MAX_NOTE_CHARS:,}."
