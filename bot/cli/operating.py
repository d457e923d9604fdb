"""`run`, `doctor` and `backup`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.data import CityName


def run() -> None:
    """Run the bot, in Socket Mode or HTTP mode, until it is stopped."""
    from bot.city.setup import ignored_settings, load_cities
    from bot.settings import load_settings

    settings = load_settings()
    cities = load_cities(settings)
    settings.require_slack()

    from bot.service.logs import configure_logging
    from bot.service.service import Service, stop_signal

    configure_logging([*settings.secrets(), *(each for city in cities for each in city.secrets())])
    if ignored := ignored_settings(settings):
        logging.getLogger(__name__).warning("%s", ignored)
    wait_for_stop = stop_signal()
    with Service(settings, cities) as service:
        wait_for_stop(service.reload)


def doctor(city_name: CityName = None) -> None:
    """Check settings, Slack, the model, the feed and the database."""
    from agent.errors import ZonebotError
    from bot.settings import load_settings
    from bot.tools.doctor import examine

    failed = 0
    for check in examine(load_settings(), city_name):
        print(f"{'ok  ' if check.ok else 'FAIL'}  {check.name}: {check.detail}", flush=True)
        failed += not check.ok
    if failed:
        raise ZonebotError(f"{failed} {'check' if failed == 1 else 'checks'} failed.")


def backup(
    target: Annotated[Path, typer.Argument(help="A new file to write.")], city_name: CityName = None
) -> None:
    """Copy the database, safely even while the bot runs."""
    from agent.errors import ZonebotError
    from bot.cli.common import err, existing_store, setup

    if target.exists():
        raise ZonebotError(f"{target} already exists; name a new file.")
    if not target.resolve().parent.is_dir():
        raise ZonebotError(f"The folder {target.parent} does not exist.")
    partial = target.with_name(target.name + ".partial")
    try:
        existing_store(setup(city_name)[1]).db.backup(partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    err.print(f"Backed up to {target}.")
