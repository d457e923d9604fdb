"""`decide` and `read`: the agent on its own, with no Slack and no database."""

from datetime import datetime, tzinfo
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
    model, first_look = settings.connect_model(), settings.first_look()
    for result in decide_on_file(rows, city.config, model, ask, err.print, first_look):
        if as_json:
            print_json(printing.as_data(result))
        else:
            printing.print_result(result)
    report_refused(feed.refused, feed.problems)


def read(
    file: Annotated[Path, typer.Argument(help="JSON lines with id, text and posted; - for stdin.")],
    city_name: CityName = None,
) -> None:
    """Print what the configured reader finds in each note of a file."""
    from agent.errors import ZonebotError
    from bot.cli.common import existing_store, print_json, setup
    from bot.evaluation.readers import note_reader
    from bot.evaluation.sets import json_lines

    settings, city = setup(city_name)
    config, store = city.config, existing_store(city) if city.db.exists() else None
    finder = (
        config.finder(store.snapshots.zones(), store.landmarks.zones())
        if store
        else config.finder()
    )
    reader, failures = note_reader(settings.connect_model(), finder, settings.first_look()), 0
    for number, item in json_lines(file):
        try:
            if not isinstance(item.get("text"), str):
                raise ZonebotError(f"Line {number} is not a JSON object with a text.")
            answer = reader(item["text"], _posted(item.get("posted"), config.timezone, number))
            print_json({"id": item.get("id"), **answer.as_data(config.timezone)})
        except ZonebotError as error:
            print_json({"id": item.get("id"), "error": str(error)})
            failures += 1
    if failures:
        raise ZonebotError(f"{failures} {'note was' if failures == 1 else 'notes were'} not read.")


def _posted(given: object, timezone: tzinfo, line: int) -> datetime:
    """With no offset it is the city's time, and with no value it is now."""
    from agent.errors import ZonebotError

    try:
        posted = datetime.now(timezone) if given is None else datetime.fromisoformat(str(given))
    except ValueError:
        posted = None
    if posted is None or not 1971 < posted.year < 9000:
        raise ZonebotError(f"On line {line}, posted is not a time such as 2026-06-05T21:30:00Z.")
    return posted.astimezone(timezone) if posted.tzinfo else posted.replace(tzinfo=timezone)
