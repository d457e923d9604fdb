"""Reads a channel's history for what Slack never delivered."""

from collections.abc import Iterator
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.web import SlackResponse

from bot.city.city import City
from bot.notes.intake import listening_since
from bot.slack.messages import receive
from bot.slack.workspace import Workspace
from storage.store import Store

_OVERLAP_SECONDS = 300
_MOST_THREADS = 40  # conversations.replies allows about 50 calls a minute.
_MOST_SCHEDULED = 10
_PAGE = 200


def catch_up(workspace: Workspace, client: WebClient, city: City, channel: str) -> None:
    """Only a finished scan moves the cursor; a live note never does."""
    try:
        _scan(workspace, client, city, channel)
    except Exception:
        city.unheard.add(channel)
        raise
    city.unheard.discard(channel)


def _scan(workspace: Workspace, client: WebClient, city: City, channel: str) -> None:
    bookmarks, began = city.store.bookmarks, city.clock()
    start = listening_since(bookmarks, channel, began)
    oldest = max(start, bookmarks.get(f"scanned:{channel}", 0) - _OVERLAP_SECONDS)
    # Slack keeps no log of edits and deletions, so each note still in force is looked at again.
    since = f"{max(start, min(oldest, city.notes_in_force_since)):.6f}"
    missed = list(_pages(client.conversations_history(channel=channel, oldest=since, limit=_PAGE)))
    me = workspace.me.user_id
    threads = [m["ts"] for m in missed if float(m["ts"]) > oldest and _people_replied(m, me)]
    threads += _open_threads(city.store, channel, oldest - city.note_seconds)
    for thread in dict.fromkeys(threads):
        missed += _replies(client, channel, thread, since)
    for message in sorted(missed, key=lambda each: float(each["ts"])):
        if float(message["ts"]) >= start:
            receive(workspace, message | {"channel": channel})
    bookmarks.set(f"scanned:{channel}", began)


def _people_replied(message: dict[str, Any], me: str) -> bool:
    """Every answered note has a reply, ours. Reading all those threads would exhaust the rate."""
    return bool(message.get("reply_count")) and message.get("reply_users") != [me]


def _open_threads(store: Store, channel: str, since: float) -> list[str]:
    """Those with recent cards, and the notes that scheduled what is soonest."""
    ahead = store.notes.with_more_to_come()[:_MOST_SCHEDULED]
    scheduled = [store.outbox.thread_of(note.channel, note.thread_ts) for note in ahead]
    recent = store.cards.recent_threads(since, _MOST_THREADS - len(scheduled))
    threads = map(store.outbox.locate, [*scheduled, *recent])
    return [thread.ts for thread in threads if thread and thread.channel == channel]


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
