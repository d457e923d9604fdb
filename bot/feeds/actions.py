"""A file of actions that were taken before zonebot: zone, policy, level, start and end."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

from agent.foresight.past import Intervention
from agent.names import name_key
from agent.policy.responses import POLICIES, Policy
from agent.wording import POLICY_NAMES
from bot.config import Config
from bot.decoding import FeedError, decode
from bot.feeds import cells, times
from bot.feeds.packing import unpacked

_COLUMNS = ("zone", "policy", "level", "start", "end")
_POLICIES: dict[str, Policy] = {
    name: p for p in POLICIES for name in (p.replace("_", " "), POLICY_NAMES[p])
}
_LONGEST = 24 * 3600


class PastAction(NamedTuple):
    line: int
    when: Intervention
    policy: Policy
    level: float


def read_actions(
    data: bytes, config: Config, zones: Iterable[str], now: float
) -> tuple[list[PastAction], list[str]]:
    """The good rows, and what is wrong with each of the others."""
    known, problems, actions = {name_key(zone): zone for zone in zones}, {}, []
    for line, row in _rows(data, config):
        try:
            actions.append(_action(line, row, known, config, now))
        except ValueError as error:
            problems[line] = str(error)
    kept: list[PastAction] = []
    for each in sorted(
        actions, key=lambda action: (action.when.zone, action.when.start, action.line)
    ):
        if kept and kept[-1].when.zone == each.when.zone and each.when.start < kept[-1].when.end:
            problems[each.line] = f"it overlaps line {kept[-1].line}, in {each.when.zone}"
        else:
            kept.append(each)
    if not (kept or problems):
        raise FeedError("There are no actions in it.")
    return kept, [f"Line {line}: {problem}." for line, problem in sorted(problems.items())]


def _rows(data: bytes, config: Config) -> Iterator[tuple[int, Mapping[str, Any]]]:
    """CSV, or JSON Lines."""
    lines = decode(unpacked(data), config.feed.encoding)
    first = next(lines, "")
    if first.lstrip().startswith("{"):
        for number, line in enumerate(chain([first], lines), 1):
            if line.strip():
                yield number, _object(line)
        return
    reader = csv.reader(chain([first], lines), delimiter=max(",;\t", key=first.count))
    try:
        header = [cell.strip().casefold() for cell in next(reader)]
        if lacking := [name for name in _COLUMNS if name not in header]:
            raise FeedError(f"Line 1 of the actions has no column called {', '.join(lacking)}.")
        for row in reader:
            if any(cell.strip() for cell in row):
                yield reader.line_num, dict(zip(header, row, strict=False))
    except csv.Error as error:
        raise FeedError(f"Line {reader.line_num} of the actions is not CSV: {error}.") from None


def _object(line: str) -> Mapping[str, Any]:
    try:
        item = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return item if isinstance(item, dict) else {}


def _action(
    line: int, row: Mapping[str, Any], zones: Mapping[str, str], config: Config, now: float
) -> PastAction:
    said = {name: "" if row.get(name) is None else str(row[name]).strip() for name in _COLUMNS}
    if lacking := [name for name in _COLUMNS if not said[name]]:
        raise ValueError(f"it has no {', '.join(lacking)}")
    zone = zones.get(name_key(said["zone"]))
    if zone is None:
        raise ValueError(f"the snapshots have no zone called {cells.shown(said['zone'])}")
    policy = _POLICIES.get(re.sub(r"[_\s-]+", " ", said["policy"].casefold()))
    if policy is None:
        raise ValueError(
            f"policy {cells.shown(said['policy'])} is not one of {', '.join(POLICIES)}"
        )
    start, end = (_moment(name, said[name], config, now) for name in ("start", "end"))
    if not 0 < end - start <= _LONGEST:
        raise ValueError("its end must be after its start, by at most 24 hours")
    return PastAction(line, Intervention(zone, start, end), policy, _level(said["level"], policy))


def _moment(name: str, cell: str, config: Config, now: float) -> float:
    try:
        return times.moment(cell, config.timezone, now, lambda: config.feed.date_order)
    except ValueError as error:
        raise ValueError(str(error).replace("observed_at", name, 1)) from None


def _level(cell: str, policy: Policy) -> float:
    """As a card writes it, such as 1.5x, $3 or 10%, or as a bare number."""
    match = re.fullmatch(r"[^\w\s-]?\s?(\d{1,6}(?:[.,]\d+)?)\s?([x×%]?)[^\w]?", cell, re.IGNORECASE)
    if match is None:
        raise ValueError(f"level {cells.shown(cell)} is not a number")
    level = float(match[1].replace(",", ".")) / (100 if match[2] == "%" else 1)
    if policy == "surge_pricing" and not 1 <= level <= 10:
        raise ValueError("a surge's level is a multiplier from 1 to 10")
    if policy == "rider_discount" and level > 1:
        raise ValueError("a discount's level is a share, such as 0.1 or 10%")
    return level
