"""What a reader reports, and where it applies."""

import math
from collections.abc import Container

from agent.corrections import Statement
from agent.zone import Flag, FlagValue, Frozen

RULES = "rules"
CITYWIDE = "*"
UNNAMED = "?"
MAX_NOTE_CHARS = 4000

# Each place that a note speaks of, with its zones. A place is a zone's name, a group's,
# CITYWIDE, UNNAMED, or "?" and the words of an ambiguous name. Unsettled ones have no zones.
Places = dict[str, list[str]]


class Finding(Frozen):
    place: str
    flag: Flag
    value: FlagValue
    evidence: str


class Danger(Frozen):
    place: str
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

    def unsettled(self, places: Places) -> list[str]:
        """The places that something was reported of, but that name no zone yet."""
        spoken_of = [d.place for d in self.dangers] + [f.place for f in self.findings]
        return [place for place in dict.fromkeys(spoken_of) if not places.get(place)]


def covers(zones: Container[str], zone: str) -> bool:
    return zone in zones or CITYWIDE in zones


def too_long(text: str) -> str | None:
    if len(text) <= MAX_NOTE_CHARS:
        return None
    return f"The note has {len(text):,} characters and the limit is {MAX_NOTE_CHARS:,}."
