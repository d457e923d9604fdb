"""How well a reader gives its statements their times."""

import math
from datetime import datetime
from typing import Literal

from agent.corrections import LEAD_SECONDS
from agent.reading.findings import Finding, Span
from bot.evaluation.readers import Answer
from bot.evaluation.sets import LabelledNote, LabelledStatement, acceptable

TimeGrade = Literal["right", "early", "other"]
_TOLERANCE = 10 * 60


def grade_times(note: LabelledNote, answer: Answer, posted: float) -> TimeGrade:
    """Right has each labelled statement to ten minutes at both ends. Early applies one too soon."""
    wanted = note.statements or []
    for zone, found in answer.findings:
        starts = [_start(each.starts, posted) for each in wanted if _is_of(each, zone, found)]
        span = found.span or Span(words="")
        applied = math.inf if span.unclear else span.starts_at or posted
        if starts and applied < min(starts) - LEAD_SECONDS:
            return "early"
    matched = (
        any(
            _is_of(each, zone, found) and _is_timed_as(each, found, posted)
            for zone, found in answer.findings
        )
        for each in wanted
    )
    return "right" if all(matched) else "other"


def _is_of(label: LabelledStatement, zone: str, found: Finding) -> bool:
    return (label.zone, label.flag) == (zone, found.flag) and found.value in acceptable(label.value)


def _is_timed_as(label: LabelledStatement, found: Finding, posted: float) -> bool:
    span = found.span or Span(words="")
    if span.unclear or label.starts == "?":
        return span.unclear and label.starts == "?"
    start = abs(_start(label.starts, posted) - (span.starts_at or posted))
    end = abs((label.until.timestamp() if label.until else 0) - (span.ends_at or 0))
    return max(start, end) <= _TOLERANCE


def _start(starts: datetime | str | None, posted: float) -> float:
    return starts.timestamp() if isinstance(starts, datetime) else math.inf if starts else posted
