"""`forecast` and `effects`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.data import AsJson, CityName

if TYPE_CHECKING:
    from collections.abc import Sequence

    from agent.foresight.effects import TrackRecord
    from bot.tools.foresight import Source

History = Annotated[
    Path | None, typer.Option(help="A history of snapshots, in place of the database.")
]
_NOT_TRIALS = (
    "Leads choose when to act, so these are not randomised trials: whatever they knew, and the "
    "forecast did not, is counted as the action's doing."
)


def forecast(
    snapshot: History = None,
    ahead: Annotated[int, typer.Option(min=15, max=60, help="Minutes.")] = 30,
    since: Annotated[
        str | None, typer.Option("--from", help="Forecast at every snapshot time from this one on.")
    ] = None,
    as_json: AsJson = False,
    city_name: CityName = None,
) -> None:
    """Foresee each zone's counts, with an 80% range for its gap."""
    from agent.errors import ZonebotError
    from bot.cli import common
    from bot.tools import foresight

    _, city = common.setup(city_name)
    config, feed = city.config, None
    if snapshot:
        rows, feed = common.load_rows(snapshot, config)
        source = foresight.from_file(rows, config)
    else:
        source = foresight.from_store(common.existing_store(city), config)
    _require_history(source)
    times = source.times(common.parse_time(since, config, "--from")) if since else [source.newest]
    table, lacking = [], set()
    for now in common.progress(times, "Forecasting"):
        for zone, foreseen in foresight.forecasts(source, config, now, ahead * 60):
            if foreseen is None:
                lacking.add(zone)
            elif as_json:
                common.print_json(foresight.forecast_row(zone, foreseen, config))
            else:
                table.append(foresight.forecast_row(zone, foreseen, config).values())
    if table:
        header = ["Zone", "For", "Drivers", "Requests", "Gap, low", "Gap, high", "Usual gap"]
        common.print_table(header, map(list, table))
    if lacking:
        named = ", ".join(sorted(lacking)[:5]) + (
            f" and {len(lacking) - 5} more" if len(lacking) > 5 else ""
        )
        common.err.print(f"Left out at times with under two weeks of history: {named}.")
    if feed:
        common.report_refused(feed.refused, feed.problems)
    if not times:
        raise ZonebotError("--from is after the last snapshot.")


def effects(
    snapshot: History = None,
    actions: Annotated[
        Path | None, typer.Option(help="Earlier actions: zone, policy, level, start and end.")
    ] = None,
    as_json: AsJson = False,
    city_name: CityName = None,
) -> None:
    """Measure what each policy did to the gap, beside what was projected."""
    from agent.errors import ZonebotError
    from bot.cli import common
    from bot.feeds.actions import read_actions
    from bot.feeds.sources import read_file
    from bot.tools import foresight

    _, city = common.setup(city_name)
    config = city.config
    if snapshot and not actions:
        raise ZonebotError("With --snapshot, give the actions too: --actions FILE.")
    rows, feed = common.load_rows(snapshot, config) if snapshot else ([], None)
    store = None if snapshot else common.existing_store(city)
    zones = store.snapshots.zones() if store else {row[0] for row in rows}
    taken, problems = (
        read_actions(read_file(actions), config, zones, time.time()) if actions else ([], [])
    )
    spans = [each.when for each in taken]
    source = (
        foresight.from_store(store, config, spans)
        if store
        else foresight.from_file(rows, config, spans)
    )
    _require_history(source)
    records = foresight.track_records(source, taken, config, common.err.print)
    _print_records(records, as_json)
    common.err.print(_NOT_TRIALS if records else "No action has been measured yet.")
    common.report_refused(
        len(problems) + (feed.refused if feed else 0), [*(feed.problems if feed else ()), *problems]
    )


def _require_history(source: "Source") -> None:
    from agent import wording
    from agent.errors import ZonebotError

    if days := source.days_lacking:
        more = wording.count(days, "more day")
        raise ZonebotError(
            f"There is too little history: it needs {more} of snapshots, to make two weeks."
        )


def _print_records(records: "Sequence[TrackRecord]", as_json: bool) -> None:
    from agent.policy.assumptions import RESPONSE_CONSTANTS
    from bot.cli.common import print_json, print_table

    rows = []
    for each in records:
        look_at = list(RESPONSE_CONSTANTS[each.policy]) if each.clearly_differs else []
        figures = {k: round(v, 1) if isinstance(v, float) else v for k, v in each._asdict().items()}
        projected = (
            "–" if each.projected_gap_change is None else f"{each.projected_gap_change:+.1f}"
        )
        measured = f"{each.gap_change:+.1f} ({each.low:+.1f} to {each.high:+.1f})"
        unclear = "too small to tell" if each.low <= 0 <= each.high else ""
        differs = f"differs: look at {', '.join(look_at)}" if look_at else ""
        remarks = filter(None, [unclear, differs])
        rows.append([each.policy, each.actions, measured, projected, "; ".join(remarks)])
        if as_json:
            print_json(figures | {"constants_to_look_at": look_at})
    if rows and not as_json:
        print_table(["Policy", "Actions", "Measured gap change (95%)", "Projected", ""], rows)
