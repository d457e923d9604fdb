"""The unchanged bot, connected to the stand-in Slack, a city and a webhook receiver."""

import base64
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import HTTPException, Request
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from agent.reading.findings import RULES
from bot.config import Config, load_config
from bot.decisions.survey import survey
from bot.evaluation.sets import ZONES
from bot.sandbox.city import City, Recording
from bot.sandbox.limits import Json
from bot.sandbox.page_api import add_page
from bot.sandbox.server import LOOPBACK, StandInSlack
from bot.sandbox.workspace import CHANNEL, LEAD
from bot.service.service import Service
from bot.settings import Settings, settings_from
from storage.snapshots import SnapshotRow
from storage.store import Store

_TICK_SECONDS = 10
_FROM_THE_USER = ("model", "model_url", "model_timeout", "model_ask", "openai_api_key")
_SUGGESTIONS = [
    "The stadium event just got cancelled. There's also a bad accident on the main road.",
    "Pouring downtown, dry at the airport",
    "Concert letting out in Old Town",
    "Crash blocking the bridge",
    "Raining citywide",
    "Police are evacuating the harbour",
    "/zone",
    "/zone stadium what if it rains",
    "/zone handover",
]


@contextmanager
def running_demo(
    given: Settings, config: Config, rows: list[SnapshotRow] | None, port: int
) -> Iterator[str]:
    """Yields the page's URL. Of the user's settings, only the model's are used."""
    slack, stop = StandInSlack(port), threading.Event()
    city = Recording(rows, time.time()) if rows else City(time.time())
    if not rows and not config.zones:
        config = config.model_copy(update={"zones": load_config(ZONES).zones})
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(24)).decode()
    received: list[Json] = []

    @slack.app.post("/receiver")
    async def receiver(request: Request) -> None:
        try:
            event = Webhook(secret).verify(await request.body(), dict(request.headers))
        except WebhookVerificationError:
            raise HTTPException(401) from None
        received.append(event)
        city.hear(event)

    with TemporaryDirectory(prefix="zonebot-demo-") as folder:
        settings = settings_from(
            **{name: getattr(given, name) for name in _FROM_THE_USER},
            slack_bot_token=slack.workspace.bot_token,
            slack_app_token=slack.workspace.app_token,
            slack_api_url=f"{slack.url}/api/",
            channels=CHANNEL,
            leads=LEAD,
            db=Path(folder) / "demo.db",
            host=LOOPBACK,
            port=0,
            poll_seconds=_TICK_SECONDS,
            webhook_url=f"{slack.url}/receiver",
            webhook_secret=secret,
        )
        feed, service = Store(settings.db), Service(settings, config)
        feed.snapshots.add(city.snapshots(time.time()))

        def keep_feeding() -> None:
            while not stop.wait(_TICK_SECONDS):
                feed.snapshots.add(city.snapshots(time.time()))

        def sidebar() -> Json:
            if not started.wait(30):
                raise HTTPException(503)
            zones, reader = survey(service.bot.desk), service.bot.desk.reader
            return {
                "reader": "the rules (no model is set)" if reader == RULES else reader,
                "zones": [[z, s.drivers, round(s.requests), s.severity] for z, s in zones.items()],
                "received": received[-5:],
                "suggestions": _suggestions_for(feed.snapshots.zones()) if rows else _SUGGESTIONS,
            }

        started = threading.Event()
        add_page(slack.app, slack.workspace, sidebar)
        with slack, service:
            started.set()
            threading.Thread(target=keep_feeding, daemon=True).start()
            try:
                yield slack.url
            finally:
                stop.set()


def _suggestions_for(zones: list[str]) -> list[str]:
    first, last = zones[len(zones) // 2], zones[-1]
    return [
        f"Crash blocking the road in {first}",
        f"Concert letting out in {last}",
        "Raining citywide",
        "/zone",
        f"/zone {first} what if it rains",
        "/zone handover",
    ]
