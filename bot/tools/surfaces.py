"""`zonebot doctor`'s trial of each way that the bot shows something, in the real workspace."""

from collections.abc import Callable
from contextlib import suppress

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from agent.errors import ZonebotError
from bot.cards import blocks
from bot.cards.blocks import Block
from bot.slack.client import error_code

_TEXT = "zonebot doctor is trying this channel, and will delete this."
_TABLE = blocks.table([["Policy", "Level"], ["A trial", "1x"]], right_aligned=())
_CHART = blocks.line_chart("A trial", ["21:00", "21:30"], {"Gap": [1, 2], "Usual": [1, 1]})


def try_surfaces(client: WebClient, channel: str) -> str:
    posted: list[str] = []

    def post(*parts: Block) -> None:
        shown = [blocks.context(_TEXT), *parts]
        posted.append(client.chat_postMessage(channel=channel, text=_TEXT, blocks=shown)["ts"])

    def update(*parts: Block) -> None:
        shown = [blocks.section(_TEXT), *parts]
        client.chat_update(channel=channel, ts=posted[0], text=_TEXT, blocks=shown)

    trials: dict[str, tuple[Callable[[], None], str]] = {
        "an update": (update, "each change is posted anew"),
        "a table": (
            lambda: post(_TABLE),
            "it falls back to text; slack.tables = false saves the try",
        ),
        "a table in an update": (lambda: update(_TABLE), "it falls back to text"),
        "a chart": (
            lambda: post(_CHART),
            "it falls back to text; slack.charts = false saves the try",
        ),
    }
    worked, refused = ["a post"], []
    try:
        post()
        for name, (trial, outcome) in trials.items():
            try:
                trial()
                worked.append(name)
            except SlackApiError as error:
                if trial is update and error_code(error) != "edit_window_closed":
                    raise
                refused.append(f"{name} is refused ({error_code(error)}), so {outcome}")
    finally:
        for ts in list(posted):
            with suppress(SlackApiError, OSError):
                client.chat_delete(channel=channel, ts=ts)
                posted.remove(ts)
    said = "; ".join([f"Slack took {', '.join(worked)}", *refused])
    if posted:
        raise ZonebotError(f"{said}. Its trial messages could not be deleted: delete them by hand.")
    return said
