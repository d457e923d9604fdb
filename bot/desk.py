"""Everything that the bot's work needs, handed in from one place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from agent.graph.build import Agent, build_agent
from agent.model.calls import Model
from agent.reading.findings import RULES
from agent.reading.places import ZoneFinder
from bot.cards.blocks import Message
from bot.config import MINUTE, Config
from bot.decisions.leads import Leads
from bot.service.metrics import Metrics
from bot.settings import Settings
from storage.outbox import POST
from storage.store import Store


class Priority(IntEnum):
    CLICK = 0
    NOTE = 1
    ALERT = 2


class Identity(NamedTuple):
    """Who the bot is in its workspace, from `auth.test`."""

    user_id: str = ""
    bot_id: str = ""
    team_id: str = ""
    url: str = ""


@dataclass
class Desk:
    settings: Settings
    config: Config
    store: Store
    clock: Callable[[], float]
    leads: Leads
    model: Model | None = None
    identity: Identity = field(default_factory=Identity)
    metrics: Metrics = field(default_factory=Metrics)
    # The model is called by its own worker, never inside a transaction, so this graph has none.
    agent: Agent = field(default_factory=build_agent)
    _priority: Priority = Priority.NOTE
    _finder: tuple[int, ZoneFinder] | None = None

    @property
    def reader(self) -> str:
        return self.model.name if self.model else RULES

    @property
    def note_seconds(self) -> float:
        return self.config.timing.correction_minutes * MINUTE

    @property
    def notes_in_force_since(self) -> float:
        return self.clock() - self.note_seconds

    @property
    def finder(self) -> ZoneFinder:
        count = self.store.snapshots.zone_count()  # Zones are only ever added.
        if self._finder is None or self._finder[0] != count:
            self._finder = count, self.config.finder(self.store.snapshots.zones())
        return self._finder[1]

    @contextmanager
    def work(self, priority: Priority) -> Iterator[None]:
        """One transaction. What it sends leaves at this priority, and only if it commits."""
        with self.store.transaction():
            self._priority = priority
            yield

    def send(
        self, key: str, target: str, body: Message, thread: str | None = None, method: str = POST
    ) -> None:
        """Queue a message; sending again under the same key updates it in place."""
        self.store.outbox.put(
            key,
            target,
            body,
            now=self.clock(),
            priority=self._priority,
            method=method,
            thread=thread if thread != key else None,
        )

    def link(self, key: str, thread: str | None = None) -> str | None:
        """A link to one of our messages, or to its thread while it is still in the outbox."""
        message, parent = self.store.outbox.locate(key), self.store.outbox.locate(thread)
        place = message or parent
        if place is None or not self.identity.url:
            return None
        channel, ts = place
        query = f"?thread_ts={parent[1]}&cid={channel}" if parent and place != parent else ""
        return f"{self.identity.url.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}{query}"
