"""Readers as plain functions of a note's text, through the code that the bot runs."""

from collections.abc import Callable
from typing import NamedTuple

from agent.errors import ZonebotError
from agent.model.calls import Model
from agent.model.reader import read_by_model
from agent.reading.findings import CITYWIDE, UNNAMED, Places, Reading, too_long
from agent.reading.places import ZoneFinder, places_of
from agent.reading.rules import read_by_rules
from agent.zone import FLAGS, Flag, FlagValue

Labels = dict[str, dict[Flag, FlagValue | None]]


class Answer(NamedTuple):
    zones: Labels
    danger: bool = False


Reader = Callable[[str], Answer]


def note_reader(model: Model | None, finder: ZoneFinder) -> Reader:
    def read(text: str) -> Answer:
        if refusal := too_long(text):
            raise ZonebotError(refusal)
        mentions = finder.find(text)
        reading = read_by_rules(text, mentions, finder.vocabulary)
        # As in Slack, a message with no zone and no condition that the rules see is chatter.
        if model and (mentions or reading.findings):
            reading, _ = read_by_model(model, text, mentions, finder.vocabulary)
        return Answer(labels(reading, places_of(mentions)), bool(reading.dangers))

    return read


def labels(reading: Reading, places: Places) -> Labels:
    """Keyed by zone, "*" for citywide, and "?" for a zone that would have to be asked for."""
    places = places | {place: [UNNAMED] for place in reading.unsettled(places)}
    zones: Labels = {}
    for zone in dict.fromkeys(zone for each in places.values() for zone in each):
        own = {place: z for place, z in places.items() if (CITYWIDE in z) == (zone == CITYWIDE)}
        said = {each.flag: each.value for each in reading.statements(zone, own, at=0)}
        zones[zone] = {flag: said.get(flag) for flag in FLAGS}
    return zones
