"""Slack's rates. Each method has its own, and posts have one per channel."""

from dataclasses import dataclass

from storage.outbox import POST, UPDATE

# Method: calls a second at the default pace, and how many may go at once.
_RATES = {POST: (1.0, 4), UPDATE: (50 / 60, 10)}
_OTHERS = (50 / 60, 20)


@dataclass
class _Bucket:
    rate: float
    size: int
    full_at: float = 0

    def ready(self, now: float) -> bool:
        return (self.full_at - now) * self.rate <= self.size - 1


class Pacer:
    def __init__(self, posts_per_second: float) -> None:
        self._posts_per_second = posts_per_second
        self._buckets: dict[tuple[str, str], _Bucket] = {}
        self._banned_until: dict[str, float] = {}

    def may_call(self, method: str, now: float) -> bool:
        bucket = self._buckets.get((method, ""))
        return now >= self._banned_until.get(method, 0) and (not bucket or bucket.ready(now))

    def busy_channels(self, method: str, now: float) -> list[str]:
        buckets = list(self._buckets.items())
        return [where for (what, where), b in buckets if what == method and not b.ready(now)]

    def spend(self, method: str, channel: str, now: float) -> None:
        if self._posts_per_second:
            rate, size = _RATES.get(method, _OTHERS)
            key = (method, channel if method == POST else "")
            rate = self._posts_per_second if method == POST else rate
            bucket = self._buckets.setdefault(key, _Bucket(rate, size))
            bucket.full_at = max(bucket.full_at, now) + 1 / bucket.rate

    def ban(self, method: str, until: float) -> None:
        self._banned_until[method] = until
