"""Pulls the feed, and tells the channel once when it fails or goes quiet, once when it is back."""

import logging

from agent.errors import ZonebotError
from bot.cards import blocks
from bot.cards.grounds import age
from bot.config import MINUTE
from bot.desk import Desk, Priority
from bot.feeds.ingest import ingest
from bot.feeds.sources import fetch
from bot.settings import reveal
from storage.database import StorageError
from storage.table import new_id

log = logging.getLogger(__name__)

_DOWN, _FAILURES = "feed_down", "feed_failures"
_FAILURES_BEFORE_SPEAKING = 2  # One dropped connection is not news.


def watch_feed(desk: Desk) -> None:
    failure = _pull(desk)
    marks = desk.store.marks
    with desk.work(Priority.ALERT):
        failures = marks.get(_FAILURES, 0) + 1 if failure else 0
        marks.set(_FAILURES, failures)
        problem = (failure if failures >= _FAILURES_BEFORE_SPEAKING else None) or _silence(desk)
        if problem and not marks.get(_DOWN):
            marks.set(_DOWN, True)
            _say(desk, f"⚠️ *The snapshot feed is down.* {blocks.escape(problem)}")
        elif not (problem or failure) and marks.get(_DOWN):
            marks.set(_DOWN, False)
            _say(desk, "🟢 The snapshot feed is back.")


def _pull(desk: Desk) -> str | None:
    source = reveal(desk.settings.feed)
    if source is None:
        return None
    try:
        result = ingest(desk.store, fetch(source), desk.config, desk.clock())
    except StorageError:
        raise
    except ZonebotError as error:
        log.warning("%s", error)
        return str(error)
    if result.refused:
        log.warning("The feed had %d bad rows. %s", result.refused, result.problems[0])
    return None if result.accepted else f"Every row was refused. {result.problems[0]}"


def _silence(desk: Desk) -> str | None:
    newest = desk.store.snapshots.newest_time()
    if newest is None or desk.clock() - newest <= desk.config.feed.quiet_minutes * MINUTE:
        return None
    return f"It has gone quiet: the newest snapshot is {age(desk.clock() - newest)} old."


def _say(desk: Desk, text: str) -> None:
    desk.send(f"feed:{new_id()}", desk.settings.channels[0], blocks.notice(text))
