"""Stores a Slack message as a note, once, however often and in whatever order it arrives."""

import re
from typing import Any

from bot.desk import Desk
from bot.notes.typed import parse_verdict
from bot.slack.markup import to_plain_text
from storage.notes import Note
from storage.table import new_id

Event = dict[str, Any]

_SPOKEN = (None, "thread_broadcast", "file_share", "bot_message", "me_message")


def receive(desk: Desk, event: Event) -> None:
    """Takes a `message` or `app_mention` event, or a message from a channel's history."""
    channel, subtype = event["channel"], event.get("subtype")
    message = event.get("message", {}) if subtype == "message_changed" else event
    with desk.store.transaction():
        if subtype == "message_deleted":
            _delete(desk, channel, event["deleted_ts"])
        elif message.get("subtype") == "tombstone":  # Deleted, but its replies remain.
            _delete(desk, channel, message["ts"])
        elif message.get("subtype") in _SPOKEN and "ts" in message:
            changed_at = event["ts"] if subtype == "message_changed" else 0
            _store(desk, channel, message, float(message.get("edited", {}).get("ts", changed_at)))


def listening_since(desk: Desk, channel: str) -> float:
    """When the bot first ran on this channel. What came before is not its business."""
    since: float | None = desk.store.marks.get(f"listening:{channel}")
    if since is None:
        desk.store.marks.set(f"listening:{channel}", since := desk.clock())
    return since


def is_guest(desk: Desk, team: str | None) -> bool:
    return team not in (None, "", desk.identity.team_id, *desk.config.slack.home_teams)


def _store(desk: Desk, channel: str, message: Event, edited_at: float) -> None:
    me, raw = desk.identity, message.get("text") or ""
    text = to_plain_text(raw, me.user_id)
    mentioned = bool(re.search(rf"<@{re.escape(me.user_id)}[|>]", raw))
    if known := desk.store.notes.find(channel, message["ts"]):
        # A link preview or a new reply also "changes" a message.
        differs = (text, mentioned) != (known.text, known.mentions_bot)
        if differs and edited_at > known.edited_at and not known.deleted:
            desk.store.notes.update(
                known, text=text, mentions_bot=mentioned, edited_at=edited_at, state="new"
            )
        return
    guest = is_guest(desk, message.get("user_team") or message.get("team"))
    # A guest's "approve" is kept only to be refused.
    if not _is_heard(desk, message) or (
        guest and not desk.config.slack.allow_guests and not parse_verdict(text)
    ):
        return
    if edited_at and float(message["ts"]) < listening_since(desk, channel) and not mentioned:
        return
    if mentioned or (text and channel in desk.settings.channels):
        note = _note(desk, channel, message["ts"])
        note.thread_ts = message.get("thread_ts") or note.ts
        note.author = message.get("user") or message.get("username") or "a bot"
        note.text, note.mentions_bot, note.edited_at = text, mentioned, edited_at
        note.guest = guest or bool(message.get("bot_id"))
        desk.store.notes.add(note)


def _is_heard(desk: Desk, message: Event) -> bool:
    bot, user = message.get("bot_id"), message.get("user")
    if user == desk.identity.user_id or (bot and bot == desk.identity.bot_id):
        return False
    if bot or not user:
        return bot in desk.config.slack.allowed_bots
    return str(user) != "USLACKBOT"


def _delete(desk: Desk, channel: str, ts: str) -> None:
    if known := desk.store.notes.find(channel, ts):
        if not known.deleted:
            desk.store.notes.update(known, deleted=True, state="new")
    elif channel in desk.settings.channels:
        # The deletion overtook the message, which must not be answered when it comes.
        gone = _note(desk, channel, ts)
        gone.deleted, gone.state = True, "closed"
        desk.store.notes.add(gone)


def _note(desk: Desk, channel: str, ts: str) -> Note:
    return Note(new_id(), channel, ts, ts, "", "", at=float(ts), received_at=desk.clock())
