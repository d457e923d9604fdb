"""The exact words, word pairs and spellings of a note, as numbers.

An encoder has never seen most shorthand and slang. Weights on these learn it from a few notes,
and seldom make the encoder's mistakes.
"""

import re
import zlib
from itertools import pairwise

from agent.trained.examples import ASKED_ABOUT, OTHERS

SLOTS = 2**18
_CLAUSE_END = re.compile(r"[.,;!\n]| and | but ")
_ANOTHER_PLACE = re.compile("|".join(OTHERS))


def phrases_in(text: str) -> list[int]:
    found: list[str] = []
    here = True
    for clause in _CLAUSE_END.split(text):
        here = ASKED_ABOUT in clause or (here and not _ANOTHER_PLACE.search(clause))
        said = re.findall(r"\w+|[^\w\s]", clause)
        if not here:
            found += (f"!{word}" for word in said)
            continue
        found += [*said, *map(" ".join, pairwise(said))]
        for word in (f"<{each}>" for each in said):
            found += (f"#{word[i : i + n]}" for n in (3, 4, 5) for i in range(len(word) - n + 1))
    return sorted({zlib.crc32(each.encode(errors="replace")) % SLOTS for each in found}) or [0]
