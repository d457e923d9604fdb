"""The work that runs by the clock, on APScheduler."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from apscheduler.schedulers.background import BackgroundScheduler
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from agent.errors import ZonebotError
from bot.decisions.timers import keep_time
from bot.desk import Desk
from bot.notes.catch_up import catch_up
from bot.slack.client import explain_failure
from bot.watch.board import refresh_homes, scheduled_handover
from bot.watch.feed_watch import watch_feed
from bot.watch.poll import poll

log = logging.getLogger(__name__)

_DAY = 24 * 3600


def build_schedule(desk: Desk, client: WebClient) -> BackgroundScheduler:
    # By default, a job that is over a second late is skipped.
    scheduler = BackgroundScheduler(
        timezone=desk.config.timezone,
        job_defaults={"misfire_grace_time": None, "coalesce": True, "max_instances": 1},
    )
    # It warns of every tick that overlaps a long poll; failures are logged below.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)

    def every(seconds: float, name: str, *jobs: Callable[[], object]) -> None:
        now = datetime.now(UTC)
        scheduler.add_job(
            _run, "interval", (name, jobs), id=name, seconds=seconds, next_run_time=now
        )

    settings = desk.settings
    every(1, "timers", partial(keep_time, desk))
    every(5, "homes", partial(refresh_homes, desk))
    every(240, "leads", desk.leads.refresh)
    scans = (partial(catch_up, desk, client, channel) for channel in settings.channels)
    every(settings.catch_up_seconds, "catch_up", *scans)
    if settings.poll_seconds:
        every(settings.poll_seconds, "poll", partial(watch_feed, desk), partial(poll, desk))
    if settings.keep_days:
        every(3600, "prune", lambda: desk.store.prune(desk.clock() - settings.keep_days * _DAY))
    for at in desk.config.handover.times:
        job = ("handover", [partial(scheduled_handover, desk)])
        scheduler.add_job(_run, "cron", job, hour=at.hour, minute=at.minute)
    return scheduler


def _run(name: str, jobs: list[Callable[[], object]]) -> None:
    """One failing part, such as one channel's history, does not stop the others."""
    for job in jobs:
        try:
            job()
        except (SlackApiError, OSError) as error:
            log.warning("The %s job failed. %s.", name, explain_failure(error))
        except ZonebotError as error:
            log.error("The %s job failed. %s", name, error)
        except Exception:
            log.exception("The %s job failed.", name)
