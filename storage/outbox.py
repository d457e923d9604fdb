"""What Slack should show. A row is a message's wanted state, so pending updates fold into one."""

from dataclasses import dataclass
from typing import Any

from storage.table import Table, new_id

POST, UPDATE = "chat.postMessage", "chat.update"


@dataclass
class Outgoing:
    key: str
    method: str
    target: str  # A channel, a user, or a response URL.
    thread: str | None  # "channel/ts", or the key of the message to reply under.
    body: dict[str, Any]
    priority: int  # Lower goes first.
    tag: str  # Travels in the message's metadata, to recognise it after an unclear failure.
    queued_at: float
    due_at: float = 0
    pending: bool = True
    version: int = 1
    ts: str | None = None
    sent_at: float | None = None
    attempts: int = 0
    unclear: bool = False  # A post was begun, and may have landed.
    plain: bool = False  # Slack refused the blocks.
    problem: str | None = None


class Outbox(Table[Outgoing]):
    name, row = "outbox", Outgoing

    def put(
        self,
        key: str,
        target: str,
        body: dict[str, Any],
        *,
        now: float,
        priority: int,
        method: str = POST,
        thread: str | None = None,
    ) -> None:
        """Send this, or bring what was sent under the same key up to date."""
        with self.db.transaction():
            known = self.get(key)
            if known is None:
                self.add(Outgoing(key, method, target, thread, body, priority, new_id(), now))
            elif known.body != body:
                priority = min(priority, known.priority) if known.pending else priority
                self.update(
                    known,
                    body=body,
                    priority=priority,
                    version=known.version + 1,
                    pending=True,
                    plain=False,
                )

    def next_due(self, method: str, now: float, skip: list[str]) -> Outgoing | None:
        """The most urgent, leaving out targets in `skip` and replies to messages not yet posted."""
        return self._first(
            f"""WHERE pending AND method = ? AND due_at <= ?
            AND target NOT IN ({", ".join("?" * len(skip))})
            AND NOT EXISTS (SELECT 1 FROM outbox parent WHERE parent.key = outbox.thread
                AND parent.pending AND parent.ts IS NULL)
            ORDER BY priority, rowid""",
            method,
            now,
            *skip,
        )

    def sent(self, message: Outgoing, ts: str, now: float, current: bool = True) -> None:
        """It stays pending, as an update, if it changed while on its way."""
        self.db.write(
            """UPDATE outbox SET ts = ?, method = ?, sent_at = ?, pending = (version != ?),
            unclear = 0, attempts = 0, due_at = 0, problem = NULL WHERE key = ?""",
            ts,
            UPDATE if message.method == POST else message.method,
            now,
            message.version if current else 0,
            message.key,
        )

    def forget(self, key: str) -> None:
        self.db.write("DELETE FROM outbox WHERE key = ?", key)

    def cancel_unposted(self, thread: str) -> None:
        sql = "UPDATE outbox SET pending = 0 WHERE pending AND method = ? AND thread = ?"
        self.db.write(f"{sql} AND NOT unclear", POST, thread)

    def thread_of(self, channel: str, ts: str) -> str:
        """The name that cards know this thread by."""
        ours = self.db.value("SELECT key FROM outbox WHERE target = ? AND ts = ?", channel, ts)
        return str(ours or f"{channel}/{ts}")

    def locate(self, thread: str | None) -> tuple[str, str] | None:
        """A thread's channel and ts, once it has them."""
        if thread and "/" in thread:
            channel, ts = thread.split("/")
            return channel, ts
        found = self.db.rows("SELECT target, ts FROM outbox WHERE key = ? AND ts NOTNULL", thread)
        return found[0] if found else None

    def waiting(self) -> int:
        return int(self.db.value("SELECT count(*) FROM outbox WHERE pending"))
