"""How long a snooze lasts: "1h 30m", "for an hour", "until 6pm"."""

import re
from datetime import datetime, timedelta

_UNITS = {"d": 86400, "h": 3600, "m": 60}
_WORDS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_WORDS |= {"ten": 10, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30}
_PART = re.compile(
    rf"""(?:for\s+|and\s+|,\s*)?(?:the\s+next\s+)?
    (?:(?P<number>\d+(?:[.,]\d+)?)\s*|(?P<half>half\s+)?(?P<word>{"|".join(_WORDS)})\s+)
    (?P<unit>days?|d|hours?|hrs?|h|minutes?|mins?|m)(?![a-z])
    (?:(?P<and_half>\s+and\s+a\s+half)|(?P<minutes>[0-5]\d)\b(?!\s*m(?:in|\b)))?\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_UNTIL = re.compile(
    r"""\b(?:until|till?)\s+(?P<first>tomorrow\s+(?:at\s+)?)?
    (?:(?P<named>midnight|noon)|(?P<hour>\d{1,2})(?:[:.h]?(?P<minute>[0-5]\d))?\s*(?P<half>[ap]\.?m\.?)?)
    (?!\w)(?P<last>\s*tomorrow)?""",
    re.IGNORECASE | re.VERBOSE,
)


def split_duration(text: str, now: datetime) -> tuple[float, str] | None:
    """When it ends, in epoch seconds, and the rest of the text. `now` is in the city's zone."""
    until, part = _UNTIL.search(text), _PART.search(text)
    if until and not (part and part.start() < until.start()):
        end = _next_time(until, now)
        return None if end is None else (end, _cut(text, *until.span()))
    if part is None or re.match(r"\w", text[part.start() - 1 : part.start()]):
        return None
    start, seconds, stop = part.start(), 0.0, 0
    while part:
        amount = (
            float(part["number"].replace(",", "."))
            if part["number"]
            else _WORDS[part["word"].lower()]
        )
        amount = amount * (0.5 if part["half"] else 1) + (0.5 if part["and_half"] else 0)
        seconds += amount * _UNITS[part["unit"][0].lower()] + int(part["minutes"] or 0) * 60
        stop, part = part.end(), _PART.match(text, part.end())
    return now.timestamp() + seconds, _cut(text, start, stop)


def _next_time(said: re.Match[str], now: datetime) -> float | None:
    """A bare "6" is the next six o'clock, morning or evening; "06:00" is the morning."""
    hour = int(said["hour"] or (12 if said["named"].lower() == "noon" else 0))
    if hour > (12 if said["half"] else 24):
        return None
    hours = [hour % 24]
    if said["half"]:
        hours = [hour % 12 + (12 if said["half"][0].lower() == "p" else 0)]
    elif said["hour"] and 1 <= hour <= 12 and not said["hour"].startswith("0"):
        hours = [hour % 12, hour % 12 + 12]
    days = (1,) if said["first"] or said["last"] else (0, 1)
    times = (
        (now + timedelta(days=day)).replace(
            hour=each, minute=int(said["minute"] or 0), second=0, microsecond=0
        )
        for day in days
        for each in hours
    )
    return min(each.timestamp() for each in times if each.timestamp() > now.timestamp())


def _cut(text: str, start: int, stop: int) -> str:
    return f"{text[:start].strip(' :,')} {text[stop:].strip(' :,')}".strip(" :,.")
