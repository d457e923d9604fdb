"""The Slack workspace as the bot knows it: who it is there, and which city each thing is in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.city.city import City
from bot.city.leads import Person
from bot.city.refusals import Refusal
from bot.city.setup import slug
from bot.config import Config


class Identity(NamedTuple):
    """From `auth.test`."""

    user_id: str = ""
    bot_id: str = ""
    team_id: str = ""
    url: str = ""


@dataclass(frozen=True)
class Workspace:
    me: Identity
    cities: Sequence[City]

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

    def person(self, config: Config, user: str, team: str | None) -> Person:
        home_teams = (None, "", self.me.team_id, *config.slack.home_teams)
        return Person(user, guest=team not in home_teams)


def refuse_guests(config: Config, person: Person) -> None:
    if person.guest and not config.slack.allow_guests:
        raise Refusal("Guests from another organisation cannot change zones here.")
