"""CSV, JSON or JSON Lines, as raw records: where each stood, and its seven fields."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple, TextIO

from bot.decoding import FeedError
from bot.feeds.columns import FIELDS, Layout, layout, missing

# A line or item number, then one value for each of FIELDS, or what is wrong with the record.
Record = tuple[int, Sequence[Any] | str]

_SEPARATORS = ",;\t|"
_ASIDES = ("```", "//")  # Code fences and comments. They are blanked, to keep line numbers.
_HEADER_WITHIN = 50  # Lines.
_JSON_START = re.compile(r"\s*(\{|\[\s*(\{|\]|$))")


class Records(NamedTuple):
    unit: str  # What the numbers count: "line" or "item".
    decimal: str  # The decimal mark that goes with the separator.
    items: Iterator[Record]


def read_records(stream: TextIO, mapping: Mapping[str, str]) -> Records:
    lines = ("\n" if line.startswith(_ASIDES) else line for line in stream)
    head = list(islice(lines, _HEADER_WITHIN))
    first = next((line for line in head if line.strip()), None)
    if first is None:
        raise FeedError("There are no snapshots in it: it is empty.")
    if not _JSON_START.match(first):
        return _csv(head, lines, mapping)
    if sum(map(_is_object, head)) > 1:
        return Records("line", ".", _json_lines(chain(head, lines), mapping))
    try:
        document = json.loads("".join(chain(head, lines)))
    except json.JSONDecodeError as error:
        if _is_object(first) and len(head) < _HEADER_WITHIN:
            return Records("line", ".", _json_lines(iter(head), mapping))
        raise FeedError(f"It is not valid JSON: {error.msg} at line {error.lineno}.") from None
    except (RecursionError, ValueError):
        raise FeedError("It is not valid JSON: it is nested too deeply or too long.") from None
    items = enumerate(_objects(document, mapping), 1)
    return Records("item", ".", ((n, _fields(item, mapping)) for n, item in items))


def _csv(head: list[str], rest: Iterator[str], mapping: Mapping[str, str]) -> Records:
    closest = missing([()] * len(FIELDS))
    for index, line in enumerate(head):
        for separator in _SEPARATORS:
            header = next(
                csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True), []
            )
            found = layout(header, mapping)
            closest = min(closest, missing(found), key=len)
            if not missing(found):
                rows = _csv_rows(
                    chain(head[index + 1 :], rest), separator, header, found, index + 1
                )
                return Records("line", "," if separator == ";" else ".", rows)
    raise FeedError(
        f"No header row has a column for {' or '.join(closest)}; rename the column, or map it "
        "under [feed.columns] in the configuration."
    )


def _csv_rows(
    lines: Iterator[str], separator: str, header: list[str], found: Layout, offset: int
) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    pick, width = _picker(found), len(header)
    needed = max(chain(*found)) + 1
    counts_end = max(found[2] + found[3]) + 1
    line = offset
    while True:
        try:
            for cells in reader:
                start, line = line + 1, offset + reader.line_num
                if len(cells) != width or not cells[0] or cells[0] == header[0]:
                    if not "".join(cells).strip() or cells == header or cells[0].startswith("#"):
                        continue
                    # "1,234" without quotes would shift every later column.
                    if len(cells) < counts_end or "".join(cells[width:]).strip():
                        yield start, f"it has {len(cells)} columns and the header has {width}"
                        continue
                    cells += [""] * (needed - len(cells))
                cells.append("")
                yield start, pick(cells)
            return
        except csv.Error:
            yield line + 1, "it has a quote that is never closed, or a cell that is far too long"
            line = offset + reader.line_num


def _picker(found: Layout) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """Takes a row's values in the order of FIELDS. An absent column reads the row's last item."""
    if len(found[1]) < 2:
        return itemgetter(*(columns[0] if columns else -1 for columns in found))
    rest = _picker([found[0], (), *found[2:]])
    date, time = found[1]
    return lambda row: (row[found[0][0]], f"{row[date]} {row[time]}", *rest(row)[2:])


def _json_lines(lines: Iterator[str], mapping: Mapping[str, str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if line.strip() not in ("", "[", "]"):
            try:
                item = json.loads(line.rstrip().rstrip(","))
            except (ValueError, RecursionError):
                yield number, "it is not valid JSON"
            else:
                yield number, _fields(item, mapping)


def _is_object(line: str) -> bool:
    return line.startswith("{") and line.rstrip().endswith("}")


def _objects(document: Any, mapping: Mapping[str, str]) -> list[Any]:
    """A list, one snapshot, a list in an envelope such as {"data": [...]}, or zones as keys."""
    if isinstance(document, list):
        return document
    if not missing(layout(list(document), mapping)):
        return [document]
    lists = [v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1:
        keys = list(document)  # The envelope may hold the time that its snapshots lack.
        dated = layout(list(lists[0][0]), mapping)[1]
        time = {} if dated else {keys[i]: document[keys[i]] for i in layout(keys, mapping)[1]}
        return [time | item if isinstance(item, dict) else item for item in lists[0]]
    if document and all(isinstance(value, dict) for value in document.values()):
        return [{"zone": zone} | item for zone, item in document.items()]
    return [document]


def _fields(item: Any, mapping: Mapping[str, str]) -> Sequence[Any] | str:
    if not isinstance(item, dict):
        return "it is not a JSON object"
    pick = _json_picker(tuple(item), tuple(mapping.items()))
    if isinstance(pick, str):
        return pick
    values = pick([*item.values(), ""])
    return ["" if value is None else str(value) for value in values]


@lru_cache(maxsize=64)
def _json_picker(
    keys: tuple[str, ...], mapping: tuple[tuple[str, str], ...]
) -> Callable[[Sequence[Any]], Sequence[Any]] | str:
    found = layout(keys, dict(mapping))
    return f"it has no {' or '.join(missing(found))}" if missing(found) else _picker(found)
