"""`zonebot demo`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.data import CityName

_USUAL_PORT = 8765


def demo(
    snapshots: Annotated[
        Path | None, typer.Option(help="Play this file, shifted to now, in place of the city.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help=f"[default: PORT, or {_USUAL_PORT}]")
    ] = None,
    two_cities: Annotated[
        bool, typer.Option("--two-cities", help="Add a second city, in a channel of its own.")
    ] = False,
    city_name: CityName = None,
) -> None:
    """Try the bot in a browser, against a sandbox Slack. It needs no token or model."""
    import logging
    import signal

    from bot.cli.common import err, load_rows, setup
    from bot.sandbox.demo import running_demo
    from bot.service.logs import configure_logging
    from bot.service.service import stop_signal

    settings, city = setup(city_name)
    config = city.config
    configure_logging(settings.secrets(), logging.WARNING)
    rows = None
    if snapshots:
        rows, feed = load_rows(snapshots, config)
        for problem in feed.problems:
            err.print(problem)
    if port is None:
        port = settings.port if "port" in settings.model_fields_set else _USUAL_PORT
    wait_for_stop = stop_signal()
    with running_demo(settings, city, rows, port, two_cities) as url:
        print(f"The zonebot sandbox is at {url} (Ctrl-C stops it).", flush=True)
        wait_for_stop(lambda: signal.raise_signal(signal.SIGTERM))  # Its terminal was closed.
