"""A verdict, as typed in a thread. Only a plain yes or no is sure."""

import re
from typing import Literal, NamedTuple

from rapidfuzz.distance import OSA

from agent.reading.tokens import words

_POLITE = set(words("please pls plz thanks thx ty ok okay yes yep i it this that"))
_ASSENT = set(
    words(
        "go ahead for do it ok okay yes yep yeah sure lgtm ship agreed no nope + 1 pls confirm "
        "confirmed"
    )
)
_DECORATION = set(words("👍 ✅ ✔ 🙏 👌 . , ! - ..."))
_DECIDING = words("approve approved approving reject rejected decline declined")
_CONTROL = re.compile(
    r"(?:\w+\W+)?(?:stop|end|cancel|kill|extend|lift|release|unhold|all clear|false alarm)\b"
    r"(?:\W+\w+){0,3}\W*",
    re.IGNORECASE,
)
_REJECTION = re.compile(
    r"""(?:(?:please|pls|no|nope|ok|sorry|i)\b[\s,.]*)*
    (?:reject\b | rejected\b(?=\s*(?:$|[^\w\s]|(?:because|as|since|due)\b)))
    (?:\s+(?:it|this|that|please)\b(?=\s*(?:$|[^\w\s'’]|because\b)))*
    [\s:;,.!–—-]* (?P<reason>.*)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_HEDGED = re.compile(r"\?|(?:or|if|unless|when|only|maybe|later)\b|\S+\?$", re.IGNORECASE)
_MARKS = re.compile(r"[*`\"“”]|(?<!\w)_|_(?!\w)")
_WORDS_LOOKED_AT = 50


class Verdict(NamedTuple):
    # "doubtful" may be meant as a verdict, and "control" as a press of End now or Lift hold.
    kind: Literal["approve", "reject", "doubtful", "control"]
    reason: str = ""

    @property
    def sure(self) -> bool:
        return self.kind in ("approve", "reject")


def parse_verdict(typed: str) -> Verdict | None:
    text = _MARKS.sub("", typed).strip()
    every_word = words(re.sub(r"(?i)thank you", "thanks", text))
    said = {word for word in every_word[:_WORDS_LOOKED_AT] if word.strip()} - _DECORATION
    plain = "~" not in text  # Slack's mark for striking out.
    if plain and said - _POLITE in ({"approve"}, {"approved"}):
        return Verdict("approve")
    rejection = _REJECTION.fullmatch(text)
    if plain and rejection and not _HEDGED.match(rejection["reason"]):
        return Verdict("reject", rejection["reason"].strip())
    deciding = any(OSA.distance(word, each) <= 1 for word in said for each in _DECIDING)
    if deciding or (text and said - {"please"} <= _ASSENT):
        return Verdict("doubtful")
    return Verdict("control") if _CONTROL.fullmatch(text) else None
