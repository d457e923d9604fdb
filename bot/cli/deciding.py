"""`decide` and `read`: the agent on its own, with no Slack and no database."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.data import AsJson, CityName


def decide(
    snapshot: Annotated[Path, typer.Option(help="CSV, JSON or JSON Lines; - for stdin.")],
    zone: Annotated[str | None, typer.Option(help="Only this zone.")] = None,
    note: Annotated[str | None, typer.Option(help="An operator's note.")] = None,
    full_check: Annotated[
        bool, typer.Option("--full-check", help="Read the note even for a balanced zone.")
    ] = False,
    as_json: AsJson = False,
    city_name: CityName = None,
) -> None:
    """Decide on the latest snapshot of each zone in a file, whatever its age."""
    from bot.cli import printing
    from bot.cli.common import err, load_rows, print_json, report_refused, setup
    from bot.tools.offline import Ask, decide_on_file

    settings, city = setup(city_name)
    rows, feed = load_rows(snapshot, city.config)
    ask = Ask(zone, note, full_check)
    for result in decide_on_file(rows, city.config, settings.connect_model(), ask, err.print):
        if as_json:
            print_json(printing.as_data(result))
        else:
            printing.print_result(result)
    report_refused(feed.refused, feed.problems)


def read(
    file: Annotated[Path, typer.Argument(help="JSON lines with id and text; - for stdin.")],
    city_name: CityName = None,
) -> None:
    """Print what the configured reader finds in each note of a file."""
    from agent.errors import ZonebotError
    from bot.cli.common import existing_store, print_json, setup
    from bot.evaluation.readers import note_reader
    from bot.evaluation.sets import json_lines

    settings, city = setup(city_name)
    seen = existing_store(city).snapshots.zones() if city.db.exists() else []
    reader, failures = note_reader(settings.connect_model(), city.config.finder(seen)), 0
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
