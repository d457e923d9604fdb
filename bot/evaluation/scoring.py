"""Right, missed and harmful. Harm is worse than a miss, which leaves the snapshot as it was."""

import math
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from agent.errors import ZonebotError
from bot.evaluation.readers import Labels, Reader
from bot.evaluation.sets import LabelledNote

Grade = Literal["right", "missed", "harmful"]
GRADES: tuple[Grade, ...] = ("right", "missed", "harmful")
_Z = 1.96  # 95% intervals.


class Attempt(NamedTuple):
    note: LabelledNote
    zones: Labels
    danger: bool
    error: str | None
    seconds: float

    @property
    def grade(self) -> Grade:
        return "missed" if self.error else grade(self.note, self.zones)


def attempt(reader: Reader, note: LabelledNote) -> Attempt:
    began = time.perf_counter()
    try:
        answer = reader(note.text)
    except ZonebotError as error:
        return Attempt(note, {}, False, str(error), time.perf_counter() - began)
    return Attempt(note, answer.zones, answer.danger, None, time.perf_counter() - began)


def grade(note: LabelledNote, zones: Labels) -> Grade:
    wanted, said = asserted(note.expect), asserted(zones)
    for key, value in said.items():
        label = wanted.get(key)
        if value not in (label if isinstance(label, list) else [label]):
            return "harmful"
    return "right" if said.keys() == wanted.keys() else "missed"


def asserted(zones: Any) -> dict[str, Any]:
    return {
        f"{zone}.{flag}": value
        for zone, flags in zones.items()
        for flag, value in flags.items()
        if value is not None
    }


def wilson(share: float, size: int) -> tuple[float, float]:
    centre = share + _Z**2 / (2 * size)
    spread = _Z * math.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2))
    scale = 1 + _Z**2 / size
    return round(max(0, (centre - spread) / scale), 4), round(min(1, (centre + spread) / scale), 4)


def summarise(name: str, runs: Sequence[Sequence[Attempt]]) -> dict[str, Any]:
    """Intervals count notes, not attempts: reading one note twice is not two samples."""
    attempts, size = [each for run in runs for each in run], len(runs[0])
    shares = _shares(attempts)
    kinds: dict[str, list[Attempt]] = defaultdict(list)
    for each in attempts:
        kinds[each.note.kind].append(each)
    seconds = [each.seconds for each in attempts]
    readings = ([(asserted(a.zones), a.error) for a in tries] for tries in zip(*runs, strict=True))
    return {
        "reader": name,
        "notes": size,
        "runs": len(runs),
        **{g: {"share": shares[g], "interval": wilson(shares[g], size)} for g in GRADES},
        "by_kind": {
            k: {"notes": len(a) // len(runs), **_shares(a)} for k, a in sorted(kinds.items())
        },
        "failures": dict(Counter(each.error for each in attempts if each.error)),
        "holds_raised": sum(each.danger for each in attempts),
        "changed_between_runs": sum(any(one != tries[0] for one in tries) for tries in readings),
        "median_seconds": statistics.median(seconds),
        "slowest_seconds": max(seconds),
    }


def misread(runs: Sequence[Sequence[Attempt]]) -> list[dict[str, Any]]:
    wrong = {id(a.note): a for run in runs for a in run if a.grade != "right"}
    return [
        {
            "id": each.note.id,
            "text": each.note.text,
            "grade": each.grade,
            "expected": asserted(each.note.expect),
            "got": each.error or asserted(each.zones),
        }
        for each in wrong.values()
    ]


def _shares(attempts: Sequence[Attempt]) -> dict[Grade, float]:
    counts = Counter(each.grade for each in attempts)
    return {each: round(counts[each] / len(attempts), 4) for each in GRADES}
