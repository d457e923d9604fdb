"""A snoozed zone stays out of alerts until its time is up, or it gets much worse."""

import re

from bot.decisions import audit
from bot.decisions.survey import standing
from bot.desk import Desk
from storage.table import new_id
from storage.watching import Snooze

_FORM = re.compile(
    r"(?:for )?(?:(\d+(?:\.\d+)?) ?(?:hours?|hrs?|h) ?)?(?:(\d+) ?(?:minutes?|mins?|m))?[ :,]+(.+)",
    re.IGNORECASE,
)
_LONGEST_SECONDS = 24 * 3600


def parse(text: str) -> tuple[float, str] | None:
    """The seconds and the reason in text such as `1h30m roadworks`."""
    match = _FORM.fullmatch(text)
    if match is None:
        return None
    seconds = float(match[1] or 0) * 3600 + float(match[2] or 0) * 60
    return (seconds, match[3]) if 0 < seconds <= _LONGEST_SECONDS else None


def snooze(desk: Desk, zone: str, seconds: float, reason: str, author: str) -> None:
    if current := desk.store.snoozes.in_force(desk.clock()).get(zone):
        desk.store.snoozes.update(current, until=desk.clock())
    now, until = standing(desk, zone), desk.clock() + seconds
    gap = max(now.gap if now else 0, desk.config.alerts.open_gap)
    desk.store.snoozes.add(Snooze(new_id(), zone, author, reason, until, gap))
    detail = f"{reason} (until {desk.config.clock_time(until)})"
    audit.record(desk, "snoozed", zone, author, detail=detail)


def end(desk: Desk, snooze: Snooze, author: str | None = None, why: str = "") -> None:
    desk.store.snoozes.update(snooze, until=desk.clock())
    audit.record(desk, "unsnoozed", snooze.zone, author, detail=why)
