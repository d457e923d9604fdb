"""Runs the graph over a file's zones, and prints its results."""

from collections.abc import Iterator, Sequence
from typing import Any

from agent import wording
from agent.decision import Decision
from agent.errors import ModelError, ZonebotError
from agent.graph.build import build_agent
from agent.graph.state import AgentState, RunContext
from agent.model.calls import Model
from agent.policy.choice import Limits, Neighbour
from agent.reading.findings import UNNAMED, covers, too_long
from agent.reading.places import ZoneFinder, places_of
from agent.reading.rules import read_by_rules
from agent.zone import Snapshot
from bot.cli.common import err, out, print_table
from bot.config import Config
from storage.snapshots import SnapshotRow, to_snapshot

Result = dict[str, Any]


def decide(
    rows: Sequence[SnapshotRow],
    config: Config,
    model: Model | None,
    zone: str | None,
    note: str | None,
    full_check: bool,
) -> Iterator[Result]:
    newest = {row[0]: row for row in sorted(rows, key=lambda row: row[1])}
    latest = {name: to_snapshot(newest[name]) for name in dict.fromkeys(row[0] for row in rows)}
    finder = config.finder(latest)
    wanted = _named(zone, finder, latest) if zone else list(latest)
    about, held = _reach(note, finder, wanted) if note else ([], [])
    context = RunContext(economics=config.economics, thresholds=config.thresholds, finder=finder)
    agent, reading = build_agent(model), None
    for name in wanted:
        state: AgentState = {"zone": latest[name], "limits": _limits(name, latest, config, held)}
        if covers(about, name):  # One reading serves all of the note's zones.
            state |= {"ops_note": note, "reading": reading, "full_check": full_check}
        try:
            result = agent.invoke(state, context=context)
        except ModelError as error:
            raise ZonebotError(f"The note was not read: {error}.") from None
        reading = result.get("reading") or reading
        if problem := result["explanation_problem"]:
            err.print(f"{name}: the explanation is templated, since {problem}.")
        yield result


def _named(zone: str, finder: ZoneFinder, latest: dict[str, Snapshot]) -> list[str]:
    mentions = finder.find(zone)
    found = (
        [zone] if zone in latest else [z for m in mentions[:1] if not m.ambiguous for z in m.zones]
    )
    if present := [name for name in latest if covers(found, name)]:
        return present
    nearest = [name for name in finder.nearest(zone, 6) if name in latest][:4]
    raise ZonebotError(
        f"No one zone in the file is called {zone!r}; the nearest are {', '.join(nearest)}."
    )


def _reach(note: str, finder: ZoneFinder, wanted: list[str]) -> tuple[list[str], list[str]]:
    """The zones that the note is about, and those that it puts on hold."""
    if refusal := too_long(note):
        raise ZonebotError(refusal)
    mentions = finder.find(note)
    rules, places = read_by_rules(note, mentions, finder.vocabulary), places_of(mentions)
    held = [zone for danger in rules.dangers for zone in places.get(danger.place, ())]
    named = [zone for zones in places.values() for zone in zones]
    if len(wanted) == 1:
        named += [zone for mention in mentions for zone in mention.zones] if mentions else wanted
    elif unsettled := rules.unsettled(places):
        what = "names no zone" if UNNAMED in unsettled else "names a zone ambiguously"
        raise ZonebotError(f"The note {what}; name one in full, say citywide, or pass --zone.")
    if not any(covers(named, zone) for zone in wanted):
        err.print("The note is about none of these zones, so it changes nothing.")
    return named, held


def _limits(zone: str, latest: dict[str, Snapshot], config: Config, held: list[str]) -> Limits:
    names = config.zone(zone).neighbours or ()
    known = [latest[name] for name in names if name in latest]
    neighbours = tuple(
        Neighbour(zone=each.zone, spare_drivers=each.driver_count - each.rider_request_count)
        for each in known
        if not covers(held, each.zone)
    )
    return Limits(surge_cap=config.surge_cap(zone), neighbours=neighbours if known else None)


def as_data(result: Result) -> dict[str, Any]:
    decision: Decision = result["decision"]
    observed = decision.snapshot.flags
    return {
        "zone": decision.snapshot.zone,
        **{key: result[key] for key in ("imbalance_type", "imbalance_ratio", "severity")},
        "flags": decision.flags.model_dump(),
        "corrections": [
            {"flag": s.flag, "from": observed[s.flag], "to": s.value, "evidence": s.evidence}
            for s in decision.corrections
        ],
        "policies": [row.model_dump(exclude={"drivers", "requests"}) for row in decision.table],
        **{key: result[key] for key in ("recommended_policy", "explanation", "explained_by")},
        "hold": decision.hold,
        "note_kept_unread": decision.preview is not None,
        "model_calls": result["model_calls"],
    }


def print_result(result: Result) -> None:
    decision: Decision = result["decision"]
    out.print(result["report"], style="bold", soft_wrap=True)
    if decision.hold:
        out.print(f"On hold: “{decision.hold}”")
    for each in decision.corrections:
        old, new = map(wording.flag_value, (decision.snapshot.flags[each.flag], each.value))
        out.print(
            f"{wording.FLAG_NAMES[each.flag]}: {old} → {new} “{each.evidence}” ({each.reader})",
            soft_wrap=True,
        )
    if decision.preview:
        tip = "would tip it" if decision.preview.tips_to else "would not tip it"
        out.print(f"The note was not read; by the rules it {tip}. Use --full-check to read it.")
    print_table(
        ["Policy", "Level", "Projected profit", "Riders served", "Resolved", ""],
        (
            [
                row.policy,
                wording.level(row.policy, row.level, decision.currency),
                wording.money(row.profit, decision.currency),
                round(row.trips_served),
                wording.flag_value(row.resolved),
                f"not allowed: {row.not_allowed}" if row.not_allowed else "",
            ]
            for row in decision.table
        ),
    )
    out.print(f"{result['explanation']} ({result['explained_by']})\n", soft_wrap=True)
