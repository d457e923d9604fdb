"""`decide` and `read`: the agent on its own, with no Slack and no database."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.data import AsJson


def decide(
    snapshot: Annotated[Path, typer.Option(help="CSV, JSON or JSON Lines; - for stdin.")],
    zone: Annotated[str | None, typer.Option(help="Only this zone.")] = None,
    note: Annotated[str | None, typer.Option(help="An operator's note.")] = None,
    full_check: Annotated[
        bool, typer.Option("--full-check", help="Read the note even for a balanced zone.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Decide on the latest snapshot of each zone in a file, whatever its age."""
    from bot.cli import offline
    from bot.cli.common import load_rows, print_json, report_refused, setup

    settings, config = setup()
    rows, feed = load_rows(snapshot, config)
    for result in offline.decide(rows, config, settings.connect_model(), zone, note, full_check):
        if as_json:
            print_json(offline.as_data(result))
        else:
            offline.print_result(result)
    report_refused(feed.refused, feed.problems)


def read(
    file: Annotated[Path, typer.Argument(help="JSON lines with id and text; - for stdin.")],
) -> None:
    """Print what the configured reader finds in each note of a file."""
    from agent.errors import ZonebotError
    from bot.cli.common import existing_store, print_json, setup
    from bot.evaluation.readers import note_reader
    from bot.evaluation.sets import json_lines

    settings, config = setup()
    seen = existing_store(settings).snapshots.zones() if settings.db.exists() else []
    reader, failures = note_reader(settings.connect_model(), config.finder(seen)), 0
    for number, item in json_lines(file):
        try:
            if not isinstance(item.get("text"), str):
                raise ZonebotError(f"Line {number} is not a JSON object with a text.")
            print_json({"id": item.get("id"), "zones": reader(item["text"]).zones})
        except ZonebotError as error:
            print_json({"id": item.get("id"), "error": str(error)})
            failures += 1
    if failures:
        raise ZonebotError(f"{failures} {'note was' if failures == 1 else 'notes were'} not read.")
