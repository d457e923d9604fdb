"""Answers that only one person sees."""

from typing import NamedTuple

from bot.cards import blocks
from bot.desk import Desk
from storage.table import new_id

RESPOND = "response_url"


class Asker(NamedTuple):
    user: str
    channel: str = ""
    thread_ts: str | None = None
    response_url: str | None = None


def tell(desk: Desk, asker: Asker, text: str) -> None:
    body = blocks.notice(text) | ({"thread_ts": asker.thread_ts} if asker.thread_ts else {})
    if asker.response_url:
        respond(desk, asker.response_url, body | {"response_type": "ephemeral"})
    else:
        private = body | {"user": asker.user}
        desk.send(f"private:{new_id()}", asker.channel, private, method="chat.postEphemeral")


def respond(desk: Desk, response_url: str, body: blocks.Message) -> None:
    # Left to itself, a response to a click overwrites the card for everyone.
    desk.send(
        f"private:{new_id()}", response_url, body | {"replace_original": False}, method=RESPOND
    )
