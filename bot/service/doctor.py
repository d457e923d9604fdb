"""Checks a deployment, and gives the remedy for each failure. It posts nothing."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from agent.errors import ModelError, ZonebotError
from agent.graph.build import build_agent
from agent.model.reader import read_by_model
from bot.cards.buttons import proposal_buttons
from bot.cards.grounds import age
from bot.cards.view import CardView
from bot.cards.zone import zone_card
from bot.config import MINUTE, Config, load_config
from bot.feeds.parser import Feed
from bot.feeds.sources import fetch
from bot.settings import Settings, reveal
from bot.slack.client import error_code, explain_failure, slack_client
from storage.store import Store

SCOPES = (
    "app_mentions:read",
    "channels:history",
    "chat:write",
    "commands",
    "groups:history",
    "reactions:write",
    "usergroups:read",
)


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


def examine(settings: Settings) -> Iterator[Check]:
    yield _check("settings", partial(_settings, settings))
    parsed = _check("configuration", lambda: _configuration(load_config(settings.config)))
    yield parsed
    config = load_config(settings.config) if parsed.ok else Config()
    if settings.slack_bot_token:
        client = slack_client(settings)
        token = _check("bot token", lambda: f"signed in to {client.auth_test().get('team')}")
        yield token
        if token.ok:
            yield from _in_slack(settings, config, client)
    yield _check("model", partial(_model, settings, config))
    yield _check("database", partial(_database, settings))
    yield _check("feed", partial(_feed, settings, config))


def _in_slack(settings: Settings, config: Config, client: WebClient) -> Iterator[Check]:
    yield _check("scopes", partial(_scopes, client))
    if app_token := reveal(settings.slack_app_token):
        yield _check("app token", partial(_app_token, client, app_token))
    for channel in settings.channels:
        yield _check(f"channel {channel}", partial(_membership, client, channel))
    yield _check("leads", partial(_leads, settings, client))
    yield _check("cards", partial(_cards, config, client))


def _check(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, True, probe())
    except ZonebotError as error:
        return Check(name, False, str(error))
    except (SlackApiError, OSError) as error:
        return Check(name, False, f"{explain_failure(error)}.")


def _settings(settings: Settings) -> str:
    settings.require_slack()
    return "complete"


def _configuration(config: Config) -> str:
    return f"{len(config.zones)} zones configured, times in {config.timezone.key}"


def _scopes(client: WebClient) -> str:
    headers = {name.lower(): value for name, value in client.auth_test().headers.items()}
    if "x-oauth-scopes" not in headers:
        return "not reported by this server"
    granted = headers["x-oauth-scopes"].replace(" ", "").split(",")
    if lacking := [scope for scope in SCOPES if scope not in granted]:
        raise ZonebotError(
            f"Missing {', '.join(lacking)}: update the app from manifest.yml and reinstall it."
        )
    return "all granted"


def _app_token(client: WebClient, token: str) -> str:
    try:
        client.apps_connections_open(app_token=token)
    except SlackApiError as error:
        raise ZonebotError(
            f"Slack answered {error_code(error)}: make an app-level token with connections:write."
        ) from None
    return "accepted"


def _membership(client: WebClient, channel: str) -> str:
    client.conversations_history(channel=channel, limit=1)
    return "the bot is a member"


def _leads(settings: Settings, client: WebClient) -> str:
    people = {each for each in settings.leads if not each.startswith("S")}
    for group in set(settings.leads) - people:
        people |= set(client.usergroups_users_list(usergroup=group)["users"])
    if not people:
        raise ZonebotError("Nobody can approve: put user or group ids in ZONEBOT_LEADS.")
    return f"{len(people)} can approve"


def _cards(config: Config, client: WebClient) -> str:
    zone = {"zone": "Example", "driver_count": 4, "rider_request_count": 14}
    decision = build_agent().invoke({"zone": zone, "ops_note": "Raining"})["decision"]
    card = zone_card(CardView("Example", 0, decision, 0, None), config)["blocks"]
    card.append({"type": "actions", "elements": proposal_buttons("example", decision)})
    try:
        client.blocks_validate(blocks=card)
    except SlackApiError as error:
        raise ZonebotError(
            f"Slack answered {error_code(error)}. Cards may go out as plain text: upgrade zonebot."
        ) from None
    return "Slack accepts a sample card"


def _model(settings: Settings, config: Config) -> str:
    model = settings.connect_model()
    if model is None:
        return "none set, so the rules read notes"
    note, finder, began = (
        "It is raining hard in Riverside.",
        config.finder(["Riverside"]),
        time.monotonic(),
    )
    try:
        reading, _ = read_by_model(model, note, finder.find(note), finder.vocabulary)
    except ModelError as error:
        raise ZonebotError(
            f"A test note was not read: {error}. Check that the server at ZONEBOT_MODEL_URL runs "
            f"and has {model.name}; if it is only slow, raise ZONEBOT_MODEL_TIMEOUT."
        ) from None
    if ("rain_flag", True) not in [(each.flag, each.value) for each in reading.findings]:
        raise ZonebotError(
            f"{model.name} found no rain in “{note}” Compare others with zonebot eval."
        )
    return f"{model.name} read a test note in {time.monotonic() - began:.1f} s"


def _database(settings: Settings) -> str:
    existed = settings.db.exists()
    if (verdict := Store(settings.db).db.integrity()) != "ok":
        raise ZonebotError(f"It is damaged ({verdict[:80]}): restore a backup.")
    return f"{settings.db} {'passes its integrity check' if existed else 'was created'}"


def _feed(settings: Settings, config: Config) -> str:
    now, newest = time.time(), Store(settings.db).snapshots.newest_time()
    if source := reveal(settings.feed):
        feed = Feed(fetch(source), config, now)
        newest = max((row[1] for row in feed.rows()), default=None)
        if feed.refused:
            raise ZonebotError(f"{feed.refused} rows need mending. {feed.problems[0]}")
    if newest is None:
        raise ZonebotError("No snapshots yet: set ZONEBOT_FEED, or run zonebot ingest FILE.")
    if now - newest > config.feed.quiet_minutes * MINUTE:
        raise ZonebotError(
            f"The newest snapshot is {age(now - newest)} old: check what sends them."
        )
    return f"the newest snapshot is {age(now - newest)} old"
