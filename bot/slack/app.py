"""The Bolt app. Listeners store and return, and the ack leaves only after they have."""

import logging
import os
import re
from typing import Any

from slack_bolt import Ack, App, BoltResponse
from slack_bolt.authorization import AuthorizeResult
from slack_sdk import WebClient

from bot.cards.clicks import Click
from bot.metrics import Metrics
from bot.slack import clicks
from bot.slack.commands import run_command
from bot.slack.controls import DIALOGS
from bot.slack.failures import apology
from bot.slack.home import open_home
from bot.slack.messages import receive
from bot.slack.shortcut import SHORTCUT, handle_shortcut
from bot.slack.workspace import Workspace

log = logging.getLogger(__name__)

COMMAND = "/zone"
EVENTS = ("message", "app_mention", "app_home_opened")


def build_app(
    workspace: Workspace, client: WebClient, signing_secret: str | None, metrics: Metrics
) -> App:
    me = workspace.me
    authorized = AuthorizeResult(
        enterprise_id=None,
        team_id=me.team_id,
        bot_token=client.token,
        bot_user_id=me.user_id,
        bot_id=me.bot_id,
    )
    # With this and SLACK_CLIENT_ID set, Bolt would switch itself to OAuth and ignore the bot token.
    os.environ.pop("SLACK_CLIENT_SECRET", None)
    quiet = logging.getLogger("slack_bolt")
    quiet.setLevel(logging.ERROR)  # Its warnings quote request bodies.
    app = App(
        logger=quiet,
        client=client,
        authorize=lambda: authorized,
        signing_secret=signing_secret or "",
        # Bolt checks no Socket Mode request; without a secret, there is no HTTP route.
        request_verification_enabled=bool(signing_secret),
        # Run on the caller's thread, so no listener queues for Bolt's pool of five.
        process_before_response=True,
    )

    def on_message(event: dict[str, Any], body: dict[str, Any]) -> None:
        if body.get("is_ext_shared_channel") is False:  # Then its author is of our organisation.
            message = event.get("message", event)
            workspace.directory.learn(
                message.get("user_team") or message.get("team"), me.enterprise_id
            )
        metrics.last_event = workspace.first.clock()
        receive(workspace, event)

    def on_home(event: dict[str, Any]) -> None:
        if event.get("tab", "home") == "home":
            open_home(workspace, event["user"])

    def on_command(ack: Ack, command: dict[str, Any]) -> None:
        try:
            ack(run_command(workspace, command))
        except Exception as error:
            ack(apology(error))

    def on_click(ack: Ack, body: dict[str, Any]) -> None:
        clicks.handle_click(workspace, client, body)
        ack()

    def on_shortcut(ack: Ack, body: dict[str, Any]) -> None:
        handle_shortcut(workspace, body)
        ack()

    def on_submit(ack: Ack, body: dict[str, Any]) -> None:
        if view := clicks.handle_submission(workspace, body):
            ack(response_action="update", view=view)
        else:
            ack()

    for kind, listener in zip(EVENTS, (on_message, on_message, on_home), strict=True):
        app.event(kind)(listener)
    app.command(COMMAND)(on_command)
    app.message_shortcut(SHORTCUT)(on_shortcut)
    app.action(re.compile(rf"^({'|'.join(Click)})(:\d+)?$"))(on_click)
    app.view(re.compile(rf"^({'|'.join(DIALOGS)})$"))(on_submit)
    app.error(_on_error)
    return app


def _on_error(error: Exception) -> BoltResponse:
    """A 500 is not acknowledged, so Slack sends the event again. The body is never logged."""
    log.error("A Slack request failed: %s", apology(error))
    return BoltResponse(status=500)
