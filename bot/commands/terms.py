"""A lead's own terms, as typed: "approve 1.3x for 30 min", "$3 bonus in SoHo for an hour"."""

import re
from datetime import datetime
from typing import Literal, NamedTuple

from rapidfuzz.distance import OSA

from agent.policy.responses import Policy
from agent.reading.places import Mention, ZoneFinder, without
from agent.reading.tokens import words
from bot.commands.durations import split_duration
from bot.commands.verbs import tidy

Unit = Literal["x", "money", "share"]

_POLICIES: dict[Policy, str] = {
    "surge_pricing": r"surg(?:e|es|ing)(?: pric(?:ing|es?))?|multiplier",
    "driver_bonus": r"(?:drivers? )?(?:bonus(?:es)?|incentives?)",
    "demand_redirect": r"redirect(?:s|ing|ion)?(?: riders?)?|(?:walk(?:ing)? )?credits?",
    "rider_discount": r"(?:riders? )?(?:discount(?:s|ing)?|promos?)",
    "driver_reposition": r"(?:reposition(?:ing)?|mov(?:e|ing)(?= drivers))(?: drivers?)?",
    "do_nothing": r"(?:do(?:ing)? )?nothing|wait",
}
_POLICY = re.compile("|".join(rf"\b(?P<{p}>{form})\b" for p, form in _POLICIES.items()), re.I)
_MONEY = r"[$€£¥₹₩₺₦₱]|\b(?:R\$|usd|eur|gbp|chf|kr)"
_LEVEL = re.compile(
    rf"""(?:(?P<x_first>\b[x×])|(?P<money_first>{_MONEY})|(?<![\w.,:]))\s?
    (?P<number>-?(?:\d{{1,7}}(?:[.,]\d{{1,2}})?|\.\d{{1,2}}))(?![.,:]?\d)\s?
    (?:(?P<x>[x×](?!\w)|times\b)|(?P<share>%|per ?cent\b)
    |(?P<money>{_MONEY}|(?:dollars?|bucks?|euros?|pounds?|quid)\b)|(?!\w))""",
    re.IGNORECASE | re.VERBOSE,
)
_EACH = re.compile(r"(?:\ba|\bper|/) ?(?:trip|ride|move|rider|driver)\b", re.IGNORECASE)
_LATER = re.compile(r"\b(?:in|after) (?:\d+ ?[hm]|an? h|half)\w*(?: \w+)?", re.IGNORECASE)
_BARE_LENGTH = re.compile(r"\bfor (\d\d\d?)(?=[\s.,!]*$)", re.IGNORECASE)
_THANKS = re.compile(r"\b(?i:thanks|thank you|thx|cheers)\b(?: [A-Z][a-z]+)?[\s.!]*$")
_FILLER = set(
    words(
        "a actually an and at bump but can change could do for give go here hmm i in instead it "
        "just let lets lower make of off offer ok okay on only please pls put raise rather run "
        "set sorry start switch thanks that the then there this to try us use we with yes you now"
    )
)


class Terms(NamedTuple):
    policies: list[Policy]
    level: float | None
    unit: Unit | None
    until: float | None
    mentions: list[Mention]
    approves: bool
    unread: list[str]  # The words that went into none of the above.

    @property
    def says_something(self) -> bool:
        return bool(self.policies or self.level is not None or (self.until and self.approves))


def parse_terms(typed: str, finder: ZoneFinder, now: datetime) -> Terms:
    text = tidy(typed)
    mentions = finder.find(text)
    rest = _EACH.sub(" ", without(text, mentions))
    rest = _BARE_LENGTH.sub(r"for \1 min", _THANKS.sub("", rest))
    later = _LATER.findall(rest)  # Terms start when they are confirmed.
    rest = _LATER.sub(" ", rest)
    until, rest = split_duration(rest, now) or (None, rest)
    policies = [p for match in _POLICY.finditer(rest) for p in _POLICIES if match[p]]
    level, unit, rest = split_level(_POLICY.sub(" ", rest))
    said = [word for word in words(rest) if word[0].isalnum() or word == "?"]
    approving = set(filter(_is_approving, said))
    unread = [word for word in said if word not in _FILLER | approving] + later
    unread += ["~"] * ("~" in text)
    policies = list(dict.fromkeys(policies))
    return Terms(policies, level, unit, until, mentions, bool(approving), unread)


def may_be_terms(text: str) -> bool:
    """A quick look, for messages that are not addressed to the bot."""
    return "approve" in text.lower() or bool(_POLICY.search(text) and _LEVEL.search(text))


def split_level(text: str) -> tuple[float | None, Unit | None, str]:
    """The first level in it, and the rest of the text."""
    match = _LEVEL.search(text)
    if match is None:
        return None, None, text
    units: dict[Unit, str | None] = {
        "x": match["x"] or match["x_first"],
        "money": match["money"] or match["money_first"],
        "share": match["share"],
    }
    unit = next((name for name, said in units.items() if said), None)
    level = float(match["number"].replace(",", ".")) / (100 if unit == "share" else 1)
    return level, unit, f"{text[: match.start()]} {text[match.end() :]}"


def _is_approving(word: str) -> bool:
    """A typo does no harm here, since nothing starts before Confirm."""
    return any(OSA.distance(word, each) <= 1 for each in words("approve approved"))
