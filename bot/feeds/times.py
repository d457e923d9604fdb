"""Times as people write them. What is truly ambiguous is refused, with the way to settle it."""

import re
import warnings
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from dateutil import parser

from bot.feeds.cells import shown

_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})(?![\d:])")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC).timestamp()
_CLOCK_SKEW = 300


def date_order(text: str) -> str | None:
    """The order that a date such as 25/03/2026 gives away."""
    match = _NUMERIC_DATE.search(text)
    if match is None or max(int(match[1]), int(match[3])) <= 12:
        return None
    return "dmy" if int(match[1]) > 12 else "mdy"


def moment(cell: str, zone: ZoneInfo, now: float, order: Callable[[], str | None]) -> float:
    """Epoch seconds. `order` is asked only for a date that could be read either way."""
    text = cell.strip()
    try:
        at = _epoch(_parse(text, order), zone, now)
    except _Unclear as error:
        raise ValueError(f"observed_at {shown(cell)} {error}") from None
    except (ValueError, OverflowError, OSError, ArithmeticError):
        raise ValueError(f"observed_at {shown(cell)} is not a date and time") from None
    if at > now + _CLOCK_SKEW:
        raise ValueError(f"observed_at {shown(cell)} is in the future (is timezone set right?)")
    if at < _EARLIEST:
        raise ValueError(f"observed_at {shown(cell)} is before the year 2000")
    return at


class _Unclear(Exception):
    pass


def _parse(text: str, order: Callable[[], str | None]) -> datetime:
    if re.fullmatch(r"20\d{6}(\d{4}(\d{2})?)?", text):  # 20260304, with or without a time.
        return parser.parse(text)
    if re.fullmatch(r"\d+([.,]\d+)?([eE]\+?\d+)?", text):
        return _from_number(float(text.replace(",", ".")))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    day_first = False
    if match := _NUMERIC_DATE.search(text):
        either = "dmy" if match[2] == "." or int(match[1]) == int(match[3]) else None
        settled = date_order(text) or order() or either
        if settled is None:
            raise _Unclear('could be day or month first; set feed.date_order to "dmy" or "mdy"')
        day_first = settled == "dmy"
    # dateutil reads "UTC+1" the POSIX way, backwards, and fills in what is missing.
    text = re.sub(r"(?:UTC|GMT)(?=[+-]\d)| \(.*\)$", "", text)
    defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        one, other = (
            parser.parse(text, dayfirst=day_first, default=d, tzinfos=_zone) for d in defaults
        )
    if one != other:
        raise _Unclear("lacks a day, a month or a year")
    return one


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise _Unclear(f"names its zone as {name}; give an offset such as -05:00, or none")
    return offset


def _from_number(number: float) -> datetime:
    if 30_000 < number < 80_000:  # A spreadsheet's day count, in local time.
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for _ in ("milli", "micro", "nano"):
        number /= 1000 if number > 1e11 else 1
    return datetime.fromtimestamp(number, UTC)


def _epoch(time: datetime, zone: ZoneInfo, now: float) -> float:
    if time.tzinfo:
        return time.timestamp()
    first, second = (time.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
    if first >= second or second > now + _CLOCK_SKEW:
        return first
    if now - second < 3600:  # A live feed, in the hour that the clocks repeat.
        return second
    raise _Unclear("came twice when the clocks went back; give its UTC offset")
