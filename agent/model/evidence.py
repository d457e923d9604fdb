"""A model's value counts only with a quote that is in the note and could bear it out.

Words that the rules do not know always pass: a model is run for the notes that they cannot read.
"""

import re
from collections.abc import Sequence

from agent.model.report import DANGER
from agent.reading.clauses import parse, quote
from agent.reading.places import Mention
from agent.reading.tokens import tokenize
from agent.reading.vocabulary import Cue, Vocabulary

_LOOSE = r"\s'’\"“”.,;:!?_-"
_IS = re.compile(r"['’]s\b", re.IGNORECASE)
_LONGEST_QUOTE = 200
_TOPIC_TAGS = {
    "weather": {"rain", "dry"},
    "event": {
        "event",
        "maybe_event",
        "event_on",
        "no_event",
        "event_place",
        "ongoing",
        "cancelled",
        "postponed",
    },
    "traffic": {
        "road",
        "crash",
        "backup",
        "heavy_traffic",
        "moderate_traffic",
        "light_traffic",
        "clear_roads",
        "heavy",
        "moderate",
        "slow",
        "light",
        "clear",
        "minutes",
    },
}
# A word such as "fair" may bear out an event, but is too vague to rule anything else out.
_KNOWN = {"ignore", "other_topic"}.union(*_TOPIC_TAGS.values()) - {"maybe_event"}


class Evidence:
    def __init__(self, text: str, mentions: Sequence[Mention], vocabulary: Vocabulary) -> None:
        self._text, self._mentions = text, mentions
        self._clauses = parse(text, mentions, vocabulary)
        self._tokens = vocabulary.normalize(tokenize(text))
        self._hints_at_danger = bool(vocabulary.cues("safety", self._tokens))

    def find(self, topic: str, claimed: str) -> str | None:
        """The note's own words for a quote, ignoring case and punctuation."""
        letters = re.findall(f"[^{_LOOSE}]", claimed)[:_LONGEST_QUOTE]
        pattern = "(?<![a-z])" + f"[{_LOOSE}]*".join(map(re.escape, letters))  # No rain in a drain.
        # A model may quote "traffic's clear" as "traffic clear".
        for text in (self._text, _IS.sub("  ", self._text)) if letters else ():
            for match in re.finditer(pattern, text, re.IGNORECASE):
                if self._could_show(topic, *match.span()):
                    return quote(self._text, *match.span())
        return None

    def _could_show(self, topic: str, start: int, end: int) -> bool:
        if any(each.start <= start and end <= each.end for each in self._mentions):
            return False  # A zone's name, and nothing else.
        if topic == DANGER:  # Even a rumour: a needless hold costs less than a missed one.
            return not self._is_everyday(start, end)
        clauses = [each for each in self._clauses if each.start < end and start < each.end]
        if clauses and all(each.mood for each in clauses):
            return False  # A question, a rumour, another day, or an order to the bot.
        tags = {tag for each in clauses for cue in each.cues for tag in cue.tags}
        return bool(tags & _TOPIC_TAGS[topic]) or not tags & _KNOWN

    def _is_everyday(self, start: int, end: int) -> bool:
        """Each word is a zone or known news, as in "bad crash", and the note hints at no danger."""
        if self._hints_at_danger:
            return False
        known: list[Mention | Cue] = [*self._mentions]
        known += (cue for clause in self._clauses for cue in clause.cues)
        quoted = [token for token in self._tokens if token.start < end and start < token.end]
        return all(any(k.start <= token.start < k.end for k in known) for token in quoted)
