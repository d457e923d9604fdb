"""The bot, put together: the one place where clock, model, database and Slack are handed in."""

import time
from collections.abc import Callable
from functools import partial

import httpx

from agent.model.calls import Model
from bot.config import Config
from bot.decisions.leads import Leads
from bot.decisions.webhook import deliver_next
from bot.desk import Desk
from bot.notes.intake import listening_since
from bot.notes.model_work import model_step
from bot.notes.triage import triage_next
from bot.service.workers import Worker
from bot.settings import Settings
from bot.slack.app import build_app
from bot.slack.client import identify, slack_client
from bot.slack.sender import LANES, Sender
from storage.store import Store

_LISTENER_TIMEOUT = 2  # Seconds: a listener's own calls to Slack must leave time for its ack.


class Bot:
    """Nothing runs by itself here. `Service` gives it threads; tests step it by hand."""

    def __init__(
        self,
        settings: Settings,
        config: Config,
        model: Model | None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        client, hasty = slack_client(settings), slack_client(settings, _LISTENER_TIMEOUT)
        store = Store(settings.db)
        leads = Leads(
            settings.leads,
            lambda group: hasty.usergroups_users_list(usergroup=group)["users"],
            clock,
        )
        identity = identify(slack_client(settings, patient=True))
        self.desk = desk = Desk(settings, config, store, clock, leads, model, identity)
        for channel in settings.channels:
            listening_since(desk, channel)
        self.app = build_app(desk, hasty)
        self._http = httpx.Client()
        sender = Sender(desk, client)
        # In the order that work flows, which is the order to drain them in.
        self.workers = [
            Worker("notes", partial(triage_next, desk)),
            Worker("model", partial(model_step, desk), settings.model_timeout + 120),
            Worker("webhook", partial(deliver_next, desk, self._http)),
            *(Worker(lane, partial(sender.step, lane)) for lane in LANES),
        ]

    def close(self) -> None:
        self._http.close()
        self.desk.store.db.close()
