"""`run`, `doctor` and `backup`."""

from pathlib import Path
from typing import Annotated

import typer


def run() -> None:
    """Run the bot, in Socket Mode or HTTP mode, until it is stopped."""
    from bot.cli.common import setup

    settings, config = setup()
    settings.require_slack()

    from bot.service.logs import configure_logging
    from bot.service.service import Service, stop_signal

    configure_logging(settings.secrets())
    wait_for_stop = stop_signal()
    with Service(settings, config):
        wait_for_stop()


def doctor() -> None:
    """Check settings, Slack, the model, the feed and the database."""
    from agent.errors import ZonebotError
    from bot.service.doctor import examine
    from bot.settings import load_settings

    failed = 0
    for check in examine(load_settings()):
        print(f"{'ok  ' if check.ok else 'FAIL'}  {check.name}: {check.detail}", flush=True)
        failed += not check.ok
    if failed:
        raise ZonebotError(f"{failed} {'check' if failed == 1 else 'checks'} failed.")


def backup(target: Annotated[Path, typer.Argument(help="A new file to write.")]) -> None:
    """Copy the database, safely even while the bot runs."""
    from agent.errors import ZonebotError
    from bot.cli.common import err, existing_store
    from bot.settings import load_settings

    if target.exists():
        raise ZonebotError(f"{target} already exists; name a new file.")
    if not target.resolve().parent.is_dir():
        raise ZonebotError(f"The folder {target.parent} does not exist.")
    partial = target.with_name(target.name + ".partial")
    try:
        existing_store(load_settings()).db.backup(partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    err.print(f"Backed up to {target}.")
