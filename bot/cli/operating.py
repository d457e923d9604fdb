"""`run`, `doctor`, `backup` and `trace`."""

import gc
import logging
import time
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.data import AsJson, CityName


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
        gc.freeze()  # What start-up made is there for good, so no collection need visit it.
        gc.set_threshold(10_000)
        wait_for_stop(service.reload)


def doctor(
    post: Annotated[
        bool, typer.Option(help="Try a few messages in the channel, and delete them.")
    ] = True,
    city_name: CityName = None,
) -> None:
    """Check settings, Slack, the model, the feed and the database."""
    from agent.errors import ZonebotError
    from bot.settings import load_settings
    from bot.tools.doctor import examine

    failed = 0
    for check in examine(load_settings(), city_name, post):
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
        existing_store(setup(city_name)[1]).back_up(partial, time.time())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    err.print(f"Backed up to {target}.")


def trace(
    run_id: Annotated[
        str | None, typer.Argument(help="From the log. Without it, lists runs.")
    ] = None,
    as_json: AsJson = False,
    city_name: CityName = None,
) -> None:
    """Show a run's steps, and what the model was sent and answered."""
    from agent.errors import ZonebotError
    from bot.cli.common import existing_store, print_json, print_table, setup

    _, city = setup(city_name)
    traces = existing_store(city).traces
    if run_id is None:
        runs = [
            {"run_id": run, "at": city.config.local(round(at)).isoformat(), "zone": zone}
            for run, at, zone in traces.latest_runs(20)
        ]
        if not as_json:
            return print_table(["Run", "At", "Zone"], ([v or "" for v in r.values()] for r in runs))
    elif not (runs := traces.of_run(run_id)):
        raise ZonebotError(f"There is no run {run_id!r}; they are kept for ZONEBOT_KEEP_DAYS.")
    for row in runs:
        if as_json:
            print_json(row)
        elif "role" in row:
            print(f"\n[{row['role']}]\n{row['content']}")
        elif row["status"] != "started":
            took = f"{float(row['seconds'] or 0) * 1000:.1f} ms"
            print(f"{row['node']}: {row['status']} in {took} {row['error'] or ''}".strip())
    return None
