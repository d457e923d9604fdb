"""What `/metrics` serves."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from storage.store import Store

_REPLY_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)


class Metrics:
    def __init__(self) -> None:
        self.last_event: float | None = None
        self._registry = registry = CollectorRegistry()

        def counter(name: str, what: str) -> Counter:
            return Counter(f"zonebot_{name}", what, registry=registry)

        self.model_failures = counter("model_failures", "Failed readings and explanations")
        self.webhook_failures = counter("webhook_failures", "Failed webhook attempts")
        self.abandoned = counter("abandoned_messages", "Messages that Slack refused for good")
        self.reply_seconds = Histogram(
            "zonebot_reply_seconds",
            "From receiving a note to posting a reply",
            buckets=_REPLY_BUCKETS,
            registry=registry,
        )
        self._depth = Gauge("zonebot_queue_depth", "Work waiting", ["queue"], registry=registry)
        self._feed_age = Gauge("zonebot_feed_age_seconds", "Newest snapshot", registry=registry)

    def render(self, store: Store, clock: Callable[[], float]) -> bytes:
        self._depth.labels("notes").set(store.notes.count("new"))
        self._depth.labels("model").set(store.notes.count("queued") + store.notes.count("woken"))
        self._depth.labels("outbox").set(store.outbox.waiting())
        self._depth.labels("webhook").set(store.deliveries.waiting())
        newest = store.snapshots.newest_time()
        self._feed_age.set(float("nan") if newest is None else clock() - newest)
        return generate_latest(self._registry)
