"""What `/metrics` serves."""

from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from storage.store import Store

_REPLY_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)


class Metrics:
    def __init__(self, by_city: bool = False) -> None:
        self.last_event: float | None = None
        self._registry = registry = CollectorRegistry()

        def counter(name: str, what: str) -> Counter:
            return Counter(f"zonebot_{name}", what, registry=registry)

        def gauge(name: str, what: str, *labels: str) -> Gauge:
            names = ["city", *labels] if by_city else labels
            return Gauge(f"zonebot_{name}", what, names, registry=registry)

        self.model_failures = counter("model_failures", "Failed readings and explanations")
        self.webhook_failures = counter("webhook_failures", "Failed webhook attempts")
        self.abandoned = counter("abandoned_messages", "Messages that Slack refused for good")
        self.reply_seconds = Histogram(
            "zonebot_reply_seconds",
            "From receiving a note to posting a reply",
            buckets=_REPLY_BUCKETS,
            registry=registry,
        )
        self._depth = gauge("queue_depth", "Work waiting", "queue")
        self._feed_age = gauge("feed_age_seconds", "Newest snapshot")

    def render(self, stores: Iterable[tuple[str | None, Store]], now: float) -> bytes:
        for name, store in stores:
            city = [name] if name else []
            depths = {
                "notes": store.notes.count("new"),
                "model": store.notes.count("queued"),
                "zones": store.agenda.waiting(now),
                "outbox": store.outbox.waiting(),
                "webhook": store.deliveries.waiting(),
            }
            for queue, depth in depths.items():
                self._depth.labels(*city, queue).set(depth)
            newest = store.snapshots.newest_time()
            feed_age = self._feed_age.labels(name) if name else self._feed_age
            feed_age.set(float("nan") if newest is None else now - newest)
        return generate_latest(self._registry)
