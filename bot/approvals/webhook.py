"""Delivers queued webhook calls, signed per Standard Webhooks. No zone waits on another."""

import json
import logging
import threading
import time
from datetime import UTC, datetime

import httpx
from standardwebhooks.webhooks import Webhook

from bot.city.city import City
from bot.metrics import Metrics
from bot.settings import reveal
from bot.zones.actions import holds_on, rule_against
from bot.zones.restores import waits_for_a_lead
from storage.actions import Delivery
from storage.outbox import Priority

log = logging.getLogger(__name__)

_ASK_AGAIN_SECONDS = 5
_TIMEOUT_SECONDS = 10
_LONGEST_PAUSE = 30
_TRY_AGAIN = (408, 425, 429)


class Webhooks:
    """Each zone has at most one call in flight, on a thread of its own."""

    def __init__(self, city: City, metrics: Metrics) -> None:
        self._city, self._metrics = city, metrics
        self._http = httpx.Client(limits=httpx.Limits(max_connections=None))
        self._in_flight: dict[str, threading.Thread] = {}

    def step(self) -> bool:
        due = self._city.store.deliveries.due(self._city.clock(), list(self._in_flight))
        for delivery in due:
            call = threading.Thread(target=self._run, args=(delivery,), name="webhook", daemon=True)
            self._in_flight[delivery.zone] = call
            call.start()
        return bool(due)

    def wait(self, seconds: float = _TIMEOUT_SECONDS) -> None:
        """For the calls in flight."""
        deadline = time.monotonic() + seconds
        for call in list(self._in_flight.values()):
            if call.is_alive():
                call.join(max(0, deadline - time.monotonic()))

    def close(self) -> None:
        self._http.close()

    def _run(self, delivery: Delivery) -> None:
        try:
            self._deliver(delivery)
        except Exception as error:
            log.error("Webhook %s was not recorded (%s).", delivery.id, type(error).__name__)
            time.sleep(_TIMEOUT_SECONDS)  # It is still pending, and must not be sent in a loop.
        finally:
            del self._in_flight[delivery.zone]
            store = self._city.store
            store.db.on_commit({store.deliveries.name})  # The zone's next call may be waiting.

    def _deliver(self, delivery: Delivery) -> None:
        city, store = self._city, self._city.store
        action = store.actions[delivery.action_id]
        ending = delivery.kind == "action.ended"
        holds = [] if ending else holds_on(store, action)
        doubted = holds and all(hold.unsure for hold in holds)
        if doubted or (not ending and waits_for_a_lead(store)):  # It goes if a lead finds all well.
            store.deliveries.update(delivery, due_at=city.clock() + _ASK_AGAIN_SECONDS)
            return
        forbidden = not ending and rule_against(city, action.zone, action.plan)
        useless = bool(holds or forbidden) or city.clock() >= delivery.useless_after
        problem, retry = (delivery.problem, False) if useless else self._call(delivery)
        with city.work(Priority.CLICK):
            delivery = store.deliveries[delivery.id]  # Its action may have ended meanwhile.
            if useless:
                store.deliveries.update(delivery, state="dropped")
            elif problem is None:
                store.deliveries.update(delivery, state="sent", problem=None)
                store.deliveries.drop_failed(delivery.zone)  # A Retry would now be out of order.
            elif delivery.state == "pending":
                log.warning("Webhook %s failed: %s.", delivery.id, problem)
                self._metrics.webhook_failures.inc()
                store.deliveries.update(
                    delivery,
                    state="pending" if retry else "failed",
                    problem=problem,
                    attempts=delivery.attempts + 1,
                    due_at=city.clock() + min(2 ** min(delivery.attempts, 10), _LONGEST_PAUSE),
                )
            store.cards.watch(action.card_id)
            store.agenda.add([delivery.zone], Priority.CLICK)

    def _call(self, delivery: Delivery) -> tuple[str | None, bool]:
        """What went wrong, if anything, and whether trying again could help."""
        setup = self._city.setup
        url, secret = reveal(setup.webhook_url), reveal(setup.webhook_secret)
        if not (url and secret):
            return "no webhook is configured any more", False
        body, now = json.dumps(delivery.body), datetime.fromtimestamp(int(self._city.clock()), UTC)
        headers = {
            "content-type": "application/json",
            "webhook-id": delivery.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(secret).sign(delivery.id, now, body),
        }
        try:
            with self._http.stream(
                "POST", url, content=body, headers=headers, timeout=_TIMEOUT_SECONDS
            ) as response:
                status = response.status_code
        except httpx.TimeoutException:
            return "the receiver did not answer in time", True
        except httpx.HTTPError:
            return "the receiver could not be reached", True
        if 200 <= status < 300:
            return None, False
        return f"the receiver answered HTTP {status}", status >= 500 or status in _TRY_AGAIN
