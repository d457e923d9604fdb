"""Who may decide."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from bot.city.refusals import NotALead

log = logging.getLogger(__name__)

_CACHE_SECONDS = 300


class Person(NamedTuple):
    id: str
    guest: bool = False  # From another organisation, through Slack Connect.


def mentions_of(ids: Iterable[str]) -> str:
    return " ".join(f"<!subteam^{each}>" if each.startswith("S") else f"<@{each}>" for each in ids)


class Leads:
    def __init__(
        self,
        ids: Sequence[str],
        members_of: Callable[[str], Sequence[str]],
        clock: Callable[[], float],
    ) -> None:
        self._ids, self._members_of, self._clock = ids, members_of, clock
        self.backup: Sequence[str] = ()  # They may decide too, but are called only by escalation.
        self._cache: dict[str, tuple[float, Sequence[str]]] = {}

    @property
    def groups(self) -> list[str]:
        return [each for each in (*self._ids, *self.backup) if each.startswith("S")]

    def has(self, person: Person) -> bool:
        """It may call Slack, so ask outside a transaction."""
        try:
            self.check(person)
        except NotALead:
            return False
        return True

    def check(self, person: Person) -> None:
        """Raises `NotALead`. It may call Slack, so ask outside a transaction."""
        lookup_failed = False
        if not person.guest:
            if person.id in (*self._ids, *self.backup):
                return
            for group in self.groups:
                members = self._members(group)
                if members and person.id in members:
                    return
                lookup_failed |= members is None
        raise NotALead(self.mentions(), lookup_failed)

    def mentions(self, but_not: str | None = None) -> str:
        """A group that holds `but_not` is spelt out, so that its other members still hear."""
        ids: list[str] = []
        for each in self._ids:
            members = self._cache.get(each, (0, ()))[1]
            ids += members if but_not in members else [each]
        return mentions_of(each for each in dict.fromkeys(ids) if each != but_not)

    def refresh(self) -> None:
        for group in self.groups:
            self._members(group, max_age=0)

    def _members(self, group: str, max_age: float = _CACHE_SECONDS) -> Sequence[str] | None:
        cached = self._cache.get(group)
        if cached and self._clock() - cached[0] < max_age:
            return cached[1]
        try:
            members = self._members_of(group)
        except Exception as error:
            log.warning("Could not look up user group %s (%s).", group, type(error).__name__)
            return None
        self._cache[group] = self._clock(), members
        return members
