"""A question that is put in a thread, or to the bot."""

import re
from datetime import datetime
from typing import Literal, NamedTuple

from agent.reading.places import ZoneFinder, without
from agent.reading.tokens import words
from bot.commands.terms import Terms, parse_terms
from bot.commands.verbs import tidy

Kind = Literal["what if", "history", "why", "trend", "money", "status", "other"]

_KINDS: dict[Kind, str] = {
    "what if": r"what ?(?:happens )?if|(?:what|how) about|suppose"
    r"|(?:what|how much) (?:would|does|will)",
    "history": r"who (?:approved|rejected|decided|started|ended|stopped|extended|held|lifted)"
    r"|why did (?:this|that|it) (?:start|end|stop)",
    "why": r"why|how come|explain|should (?:i|we) approve|wouldn'?t|shouldn'?t|isn'?t",
    "trend": r"better|worse|improv\w+|recover\w*|work(?:ing|ed)?|help(?:ing|ed)?|trend\w*|easing",
    "money": r"budget|spent|spend",
    "status": r"how|hows|status|update|happening|going on|up",
}
_OPENING = re.compile(
    r"\W*(?:(?:hey|hi|so|ok|okay|but|and|wait|hmm+|sorry|zonebot)\b\W*)*"
    r"(?:(?P<sure>why|what(?:'?s| if| about| is| would)|how|hows|explain|suppose|is it|did it)"
    r"|what|is|isn'?t|are|did|does|do|has|have|can|could|will|(?:would|should)(?:n'?t)?|who|when"
    r"|where|which|any|getting|status)\b",
    re.IGNORECASE,
)
_FILLER = set(
    words(
        "a about action again ago all already any anything are at be been before but can card "
        "choose chose city cost costs did earlier enough figure if negative number profit says "
        "table than would "
        "do does doing down else gap getting going got has have here hey how hows in is it its "
        "left like look looking looks me much not now of ok on one or over pick picked please "
        "right shortage so still that the there things this today tonight was we what whats yet "
        "you zone"
    )
)


class Asked(NamedTuple):
    kind: Kind
    words: str
    terms: Terms  # The policies, level and zones that it names.
    plain: bool  # Nothing in it is left unread, so it is for the bot even if it does not say so.
    more: bool  # Something that is no question follows it.


def parse_asking(typed: str, finder: ZoneFinder, now: datetime) -> Asked | None:
    text = tidy(typed).replace("’", "'")
    end = re.search(r"\?|[.!] (?!\d)|$", text)
    question, after = (text[: end.end()], text[end.end() :]) if end else (text, "")
    bare = without(question, finder.find(question))
    opening = _OPENING.match(bare)
    if opening is None or not (opening["sure"] or "?" in question):
        return None
    terms = parse_terms(question, finder, now)
    found = [k for k, form in _KINDS.items() if re.search(rf"(?i)\b(?:{form})\b", bare)]
    kind = found[0] if found else "other"
    if terms.says_something and kind in ("other", "trend") and re.search(r"(?i)ould|can\b", bare):
        kind = "what if"
    asking = rf"(?i)\b(?:{'|'.join(_KINDS.values())})\b"
    left = " ".join(parse_terms(re.sub(asking, " ", question), finder, now).unread)
    understood = all(word in _FILLER or not word.isalnum() for word in words(left))
    # As in "what if 10 more drivers come", or "why does the card say 19".
    if not ((understood and kind == "what if") or terms.unit or terms.policies):
        terms = terms._replace(level=None)
    plain = kind != "other" and (understood or (terms.says_something and kind != "status"))
    more = bool(re.search(r"\w[^?]*$", after))
    return Asked(kind, question, terms, plain, more)
