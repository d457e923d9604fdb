"""Text as comparable words, each remembering where it stood."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

_VOWELS = frozenset("aeiouy")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese: one token a character.
_HANGUL = "\uac00-\ud7af"  # Korean joins its endings to a name in any script.
_LETTER = rf"(?:[^\W\d_{_UNSPACED}{_HANGUL}]|[\u0300-\u036f])"
# An apostrophe parts a name from an article or a case ending: "l'Arena", "Midtown'da".
_WITHIN_A_WORD = r"['’](?!(?-i:[A-Z][a-z])|n?[dt][ae](?:n|ki)?\b|(?<=\b[ld].)\w{4})"
_TOKEN = re.compile(
    rf"""
    (?<!\w):[a-z][a-z0-9_+-]*:       # a Slack emoji
    | https?://\S+
    | \d+(?:[:.,]\d+)*
    | [{_UNSPACED}]
    | [{_HANGUL}]+
    | {_LETTER}+(?:{_WITHIN_A_WORD}{_LETTER}+)*
    | \.{{2,}} | \n
    | (?<!\w)-+ | -+(?!\w)           # a dash, but not a hyphen
    | [^\w\s*~`'’"“”\#\-\ufe0f\u200b]
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Token(NamedTuple):
    word: str
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    return [Token(_fold(m[0]), m.start(), m.end()) for m in _TOKEN.finditer(text)]


def words(text: str) -> tuple[str, ...]:
    return tuple(token.word for token in tokenize(text))


@lru_cache(maxsize=20_000)
def _fold(word: str) -> str:
    plain = unicodedata.normalize("NFKD", word.casefold().replace("’", "'"))
    unaccented = "".join(char for char in plain if not unicodedata.combining(char))
    return unaccented.removesuffix("'s").replace("'", "") or word


def meant(word: str, candidates: Sequence[str]) -> str | None:
    """The one candidate that `word` misspells by a letter or abbreviates, as "grdlck" does."""
    alike = [each for each in candidates if each[0] == word[0]]
    slips = process.extract(word, alike, scorer=OSA.distance, score_cutoff=1) if word[4:] else []
    found = [each for each, _, _ in slips] or [e for e in alike if _abbreviates(word, e)]
    return min(found, key=len) if len({each[:5] for each in found}) == 1 else None


def _abbreviates(short: str, word: str) -> bool:
    clipped = word.startswith(short[:4]) and short[-1] == word[-1] and len(short) > 4
    if len(short) * 2 < len(word) or _VOWELS & set(short[-2:] if clipped else short[1:]):
        return False
    letters = iter(word)
    return all(letter in letters for letter in short)
