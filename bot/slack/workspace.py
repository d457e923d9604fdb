"""The Slack workspace as the bot knows it: who it is there, and which city each thing is in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.city.city import City
from bot.city.leads import Person
from bot.city.refusals import Refusal
from bot.city.setup import slug
from bot.config import Config
from bot.slack.directory import Directory, Identity


@dataclass(frozen=True)
class Workspace:
    me: Identity
    cities: Sequence[City]
    directory: Directory

    @property
    def first(self) -> City:
        """Its outbox also carries what belongs to no city, such as the Home tab."""
        return self.cities[0]

    def of_channel(self, channel: str) -> City | None:
        return next((city for city in self.cities if channel in city.setup.channels), None)

    def named(self, name: str) -> City | None:
        return next((city for city in self.cities if slug(city.name) == slug(name)), None)

    def around(self, channel: str) -> City | None:
        """The city that is meant when none is named."""
        return self.of_channel(channel) if self.cities[1:] else self.first

    def person(self, city: City, user: str, team: str | None) -> Person:
        """It may call Slack. On Enterprise Grid, a listed lead is staff in any workspace."""
        staff = team in city.config.slack.home_teams or self.directory.is_staff(user, team)
        listed = not staff and bool(self.me.enterprise_id) and city.leads.has(Person(user))
        return Person(user, guest=not (staff or listed))

    def clicker(self, city: City, body: dict[str, Any]) -> Person:
        team, user = body.get("team") or {}, body["user"]
        self.directory.learn(team.get("id"), team.get("enterprise_id"))
        self.directory.learn(user.get("team_id"), user.get("enterprise_id"))
        return self.person(city, user["id"], user.get("team_id"))


def refuse_guests(config: Config, person: Person) -> None:
    if person.guest and not config.slack.allow_guests:
        raise Refusal("Guests from another organisation cannot change zones here.")
