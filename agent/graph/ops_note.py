"""The graph's `ops_note`: bare text, which the caller says is about the zone being decided."""

from agent.readers import OpsNote
from agent.reading.findings import UNNAMED
from agent.reading.places import ZoneFinder, places_of
from agent.reading.rules import read_by_rules

OPS_NOTE = "ops_note"  # Its id among the run's notes.


def note_about(zone: str, text: str, at: float, finder: ZoneFinder) -> OpsNote:
    """A note that names no zone, or might mean this one, is about it."""
    mentions = finder.find(text)
    places = places_of(mentions) | {UNNAMED: [zone]}
    places |= {each.place: [zone] for each in mentions if each.ambiguous and zone in each.zones}
    return OpsNote(OPS_NOTE, text, at, places, read_by_rules(text, mentions, finder.vocabulary))
