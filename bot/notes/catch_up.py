"""Reads the channels' history for what Slack never delivered."""

from collections.abc import Iterator
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.web import SlackResponse

from bot.desk import Desk
from bot.notes.intake import listening_since, receive

_OVERLAP_SECONDS = 300
_MOST_THREADS = 40  # conversations.replies allows about 50 calls a minute.
_PAGE = 200


def catch_up(desk: Desk, client: WebClient, channel: str) -> None:
    """Only a finished scan moves the cursor; a live note never does."""
    store, began = desk.store, desk.clock()
    start = listening_since(desk, channel)
    oldest = max(start, store.marks.get(f"scanned:{channel}", 0) - _OVERLAP_SECONDS)
    # Slack keeps no log of edits and deletions, so each note still in force is looked at again.
    since = f"{max(start, min(oldest, desk.notes_in_force_since)):.6f}"
    missed = list(_pages(client.conversations_history(channel=channel, oldest=since, limit=_PAGE)))
    threads = [m["ts"] for m in missed if float(m["ts"]) > oldest and _people_replied(desk, m)]
    for thread in dict.fromkeys(threads + _open_threads(desk, channel, oldest)):
        missed += _replies(client, channel, thread, since)
    for message in sorted(missed, key=lambda each: float(each["ts"])):
        if float(message["ts"]) >= start:
            receive(desk, message | {"channel": channel})
    store.marks.set(f"scanned:{channel}", began)


def _people_replied(desk: Desk, message: dict[str, Any]) -> bool:
    """Every answered note has a reply, ours. Reading all those threads would exhaust the rate."""
    return bool(message.get("reply_count")) and message.get("reply_users") != [
        desk.identity.user_id
    ]


def _open_threads(desk: Desk, channel: str, oldest: float) -> list[str]:
    since = oldest - desk.note_seconds
    places = map(desk.store.outbox.locate, desk.store.cards.recent_threads(since, _MOST_THREADS))
    return [place[1] for place in places if place and place[0] == channel]


def _replies(client: WebClient, channel: str, ts: str, since: str) -> list[dict[str, Any]]:
    try:
        first = client.conversations_replies(channel=channel, ts=ts, oldest=since, limit=_PAGE)
    except SlackApiError as error:
        if error.response.get("error") == "thread_not_found":
            return []
        raise
    return list(_pages(first))


def _pages(response: SlackResponse) -> Iterator[dict[str, Any]]:
    for page in response:
        yield from page["messages"]
