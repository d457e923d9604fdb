"""What polls remember: episodes of imbalance, the alerts that told of them, and snoozes."""

from dataclasses import dataclass
from typing import Literal

from agent.imbalance import ImbalanceType
from storage.table import Table

Ending = Literal["recovered", "no data", "snoozed"]


@dataclass
class Episode:
    id: str
    zone: str
    type: ImbalanceType
    opened_at: float
    alert_id: str | None
    announced_gap: float  # What the channel last heard; "clearly worse" is measured from it.
    closed_at: float | None = None
    ending: Ending | None = None


class Episodes(Table[Episode]):
    name, row = "episodes", Episode

    def open(self) -> list[Episode]:
        return self._find("WHERE closed_at IS NULL")

    def closed_under(self, alert_id: str) -> list[Episode]:
        return self._find("WHERE alert_id = ? AND closed_at NOTNULL ORDER BY closed_at", alert_id)

    def announce(self, alert_id: str, gaps: dict[str, float]) -> None:
        """Put episodes under an alert. `gaps` is keyed by episode id."""
        self.db.write_many(
            "UPDATE episodes SET alert_id = ?, announced_gap = max(announced_gap, ?) WHERE id = ?",
            [(alert_id, gap, episode_id) for episode_id, gap in gaps.items()],
        )


@dataclass
class Alert:
    id: str
    channel: str
    at: float
    news: str  # Why it was worth a new message.
    closed_at: float | None = None

    @property
    def key(self) -> str:
        return f"alert:{self.id}"


class Alerts(Table[Alert]):
    name, row = "alerts", Alert

    def latest(self) -> Alert | None:
        return self._first("ORDER BY rowid DESC")


@dataclass
class Snooze:
    id: str
    zone: str
    author: str
    reason: str
    until: float
    gap: float


class Snoozes(Table[Snooze]):
    name, row = "snoozes", Snooze

    def in_force(self, now: float) -> dict[str, Snooze]:
        return {each.zone: each for each in self._find("WHERE until > ? ORDER BY rowid", now)}
