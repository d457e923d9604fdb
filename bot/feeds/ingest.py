"""Stores a feed's good rows. Loading the same content twice changes nothing."""

from itertools import islice
from typing import NamedTuple

from bot.config import Config
from bot.feeds.parser import Feed
from storage.snapshots import SnapshotRow, to_snapshot
from storage.store import Store

_BATCH = 20_000  # Rows a transaction, so that a running bot never waits long.


class Ingested(NamedTuple):
    accepted: int
    new: int
    refused: int
    problems: list[str]


def ingest(store: Store, data: bytes, config: Config, now: float) -> Ingested:
    feed = Feed(data, config, now, store.snapshots.zones())
    rows, new = iter(feed), 0
    while batch := list(islice(rows, _BATCH)):
        new += store.snapshots.add(batch)
    if new > _BATCH:  # Here, in small steps, and not later while people wait on the lock.
        store.history.fold()
    # Undated content keeps the time when it was first seen, so a frozen feed goes stale.
    # One changed row shows that the feed is alive, and dates them all.
    if any(_is_news(store, row) for row in feed.undated.values()):
        new += store.snapshots.add(list(feed.undated.values()))
    return Ingested(feed.accepted, new, feed.refused, feed.problems)


def _is_news(store: Store, row: SnapshotRow) -> bool:
    latest = store.snapshots.latest(row[0])
    return latest is None or latest != to_snapshot((row[0], latest.at, *row[2:]))
