"""Finds the snapshots in a JSON document: in a list, under their zones' names, or as a table."""

from collections.abc import Callable
from itertools import chain
from typing import Any

from bot.feeds import times
from bot.feeds.columns import REQUIRED, Columns

ColumnsOf = Callable[[tuple[str, ...]], Columns]
_Object = dict[str, Any]
_DEEPEST = 6


def snapshots_in(node: Any, columns_of: ColumnsOf, depth: int = _DEEPEST) -> list[Any]:
    if isinstance(node, list) and depth:
        found = [snapshots_in(item, columns_of, depth - 1) for item in node]
        # An item that is no snapshot stays beside those that are, to be reported.
        kept = (each or [item] for each, item in zip(found, node, strict=True))
        return list(chain.from_iterable(kept)) if any(found) else []
    if not (isinstance(node, dict) and depth):
        return []
    if not (columns_of(tuple(node)).missing or any(map(_is_list_of_objects, node.values()))):
        return [node]
    if table := _table(node):
        return table
    inner = [each for value in node.values() for each in snapshots_in(value, columns_of, depth - 1)]
    time = _time_of_all(node, columns_of)

    def dated(item: Any) -> Any:
        undated = isinstance(item, dict) and not columns_of(tuple(item)).fields["observed_at"]
        return time | item if undated else item

    return list(map(dated, inner or _pieced_together(node, columns_of)))


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _table(node: _Object) -> list[_Object]:
    names, rows = node.get("columns"), node.get("data") or node.get("rows")
    if not (isinstance(names, list) and isinstance(rows, list)):
        return []
    if not all(isinstance(row, list) for row in rows):
        return []
    return [dict(zip(map(str, names), row, strict=False)) for row in rows]


def _pieced_together(node: _Object, columns_of: ColumnsOf) -> list[_Object]:
    """One snapshot whose fields are spread over inner objects, or one under each zone's name."""
    inner = {name: value for name, value in node.items() if isinstance(value, dict)}
    fields = chain(node.items(), *(each.items() for each in inner.values()))
    flat = {name: value for name, value in fields if not isinstance(value, dict)}
    by_zone = [{"zone": name} | each for name, each in inner.items()]
    for candidates in ([node], [flat], by_zone):
        if any(not columns_of(tuple(each)).missing for each in candidates):
            return candidates
    return []


def _time_of_all(node: _Object, columns_of: ColumnsOf) -> _Object:
    """What the envelope says of the time, by itself or in an object such as "meta"."""
    inner = (value for value in node.values() if isinstance(value, dict))
    asides = (each for each in inner if columns_of(tuple(each)).missing == list(REQUIRED))
    return {
        name: value
        for name, value in chain(node.items(), *(each.items() for each in asides))
        if isinstance(value, str | int | float) and times.looks_like_one(str(value), name)
    }
