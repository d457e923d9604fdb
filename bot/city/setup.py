"""Each city's own settings: from the file that ZONEBOT_CITIES names, or from the environment."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field, SecretStr, StringConstraints, field_validator, model_validator

from agent.errors import ZonebotError
from agent.zone import Frozen
from bot.config import Config, load_config, load_toml
from bot.settings import NAMES, Settings, SlackIds, check_url, is_signing_secret, secret_named

_ONE_CITY_ONLY = ("config", "db", "channels", "leads", "feed")
_Name = Annotated[str, StringConstraints(pattern=r"^\w[\w -]{0,29}$")]


@dataclass(frozen=True)
class CitySetup:
    name: str | None  # None for the one city of an installation that has no cities file.
    config: Config
    db: Path
    channels: tuple[str, ...]
    leads: tuple[str, ...] = ()
    feed: SecretStr | None = None
    ingest_token: SecretStr | None = None
    webhook_url: SecretStr | None = None
    webhook_secret: SecretStr | None = None
    config_file: Path | None = None  # Edits to it take effect while the bot runs.
    read_config: Callable[[Path], Config] = load_config

    def secrets(self) -> list[str]:
        return [v.get_secret_value() for v in vars(self).values() if isinstance(v, SecretStr)]


class _Entry(Frozen):
    config: Path | None = None
    db: Path
    channels: SlackIds = Field(min_length=1)
    leads: SlackIds = ()
    feed: SecretStr | None = None
    webhook_url: SecretStr | None = None
    webhook_secret_env: str | None = None
    ingest_token_env: str | None = None

    _url = field_validator("webhook_url")(check_url)


class _File(Frozen):
    cities: dict[_Name, _Entry] = Field(min_length=1)

    @model_validator(mode="after")
    def _share_nothing(self) -> "_File":
        owners: dict[str, str] = {}
        for name, city in self.cities.items():
            owned = [f"the name {slug(name)}", *(f"the channel {each}" for each in city.channels)]
            for thing in owned:
                if owners.setdefault(thing, name) != name:
                    raise ValueError(f"cities: {thing} is given to both {owners[thing]} and {name}")
        return self


def slug(name: str | None) -> str:
    """The same for "New York", "new-york" and "new_york"."""
    return re.sub(r"[\s_-]+", "-", (name or "").strip().casefold())


def only_city(settings: Settings, config: Config) -> CitySetup:
    own = ("db", "channels", "leads", "feed", "ingest_token", "webhook_url", "webhook_secret")
    given = {name: getattr(settings, name) for name in own}
    return CitySetup(None, config, config_file=settings.config, **given)


def load_cities(settings: Settings) -> list[CitySetup]:
    if settings.cities is None:
        return [only_city(settings, load_config(settings.config))]
    entries = load_toml(settings.cities, _File, "cities file").cities
    cities = [_city(name, each, settings, settings.cities.parent) for name, each in entries.items()]
    owners: dict[Path, str | None] = {}
    for city in cities:
        if (owner := owners.setdefault(city.db.resolve(), city.name)) != city.name:
            raise ZonebotError(f"The database {city.db} is given to both {owner} and {city.name}.")
    return cities


def ignored_settings(settings: Settings) -> str | None:
    given = [
        NAMES[name]
        for name in _ONE_CITY_ONLY
        if getattr(settings, name) != Settings.model_fields[name].default
    ]
    if settings.cities is None or not given:
        return None
    return f"Ignoring {', '.join(given)}: with ZONEBOT_CITIES, each city has its own."


def choose_city(cities: Sequence[CitySetup], name: str | None, how: str) -> CitySetup:
    """`how` is the way to name one where the question was asked."""
    if name is None and len(cities) == 1:
        return cities[0]
    if cities[0].name is None:
        raise ZonebotError(f"There is no city called {name!r}: ZONEBOT_CITIES is not set.")
    if found := [city for city in cities if slug(city.name) == slug(name)]:
        return found[0]
    problem = f"There is no city called {name!r}" if name else f"Name the city with {how}"
    raise ZonebotError(f"{problem}; the cities are {', '.join(str(c.name) for c in cities)}.")


def _city(name: str, entry: _Entry, settings: Settings, folder: Path) -> CitySetup:
    def secret(variable: str | None, default: SecretStr | None) -> SecretStr | None:
        found = secret_named(variable) if variable else default
        if variable and found is None:
            # Not echoed: a secret pasted in place of its variable's name must not reach a log.
            raise ZonebotError(
                f"A variable that a setting ending in _env names for {name} is unset."
            )
        return found

    url = entry.webhook_url or settings.webhook_url
    signing = secret(entry.webhook_secret_env, settings.webhook_secret)
    if url and not is_signing_secret(signing):
        raise ZonebotError(f"The webhook of {name} needs webhook_secret_env: whsec_ and base64.")
    feed = entry.feed
    if feed and "://" not in feed.get_secret_value():
        feed = SecretStr(str(folder / feed.get_secret_value()))
    config_file = folder / entry.config if entry.config else None
    return CitySetup(
        name=name,
        config=load_config(config_file),
        config_file=config_file,
        db=folder / entry.db,
        channels=entry.channels,
        leads=entry.leads,
        feed=feed,
        ingest_token=secret(entry.ingest_token_env, settings.ingest_token),
        webhook_url=url,
        webhook_secret=signing,
    )
