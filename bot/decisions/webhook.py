"""Delivers queued webhook calls, signed per Standard Webhooks."""

import json
import logging
from datetime import UTC, datetime

import httpx
from standardwebhooks.webhooks import Webhook

from bot.decisions.showing import show_zone
from bot.desk import Desk, Priority
from bot.settings import reveal
from storage.actions import Delivery

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10
_LONGEST_PAUSE = 30
_TRY_AGAIN = (408, 425, 429)


def deliver_next(desk: Desk, http: httpx.Client) -> bool:
    store = desk.store
    delivery = store.deliveries.next_due(desk.clock())
    if delivery is None:
        return False
    late = desk.clock() >= delivery.useless_after
    problem, retry = (delivery.problem, False) if late else _call(desk, http, delivery)
    with desk.work(Priority.CLICK):
        delivery = store.deliveries[delivery.id]  # Its action may have ended meanwhile.
        if late:
            store.deliveries.update(delivery, state="dropped")
        elif problem is None:
            store.deliveries.update(delivery, state="sent", problem=None)
            store.deliveries.drop_failed(delivery.zone)  # A Retry would now be out of order.
        elif delivery.state == "pending":
            log.warning("Webhook %s failed: %s.", delivery.id, problem)
            desk.metrics.webhook_failures.inc()
            store.deliveries.update(
                delivery,
                state="pending" if retry else "failed",
                problem=problem,
                attempts=delivery.attempts + 1,
                due_at=desk.clock() + min(2 ** min(delivery.attempts, 10), _LONGEST_PAUSE),
            )
        show_zone(desk, delivery.zone, store.actions[delivery.action_id].card_id)
    return True


def _call(desk: Desk, http: httpx.Client, delivery: Delivery) -> tuple[str | None, bool]:
    """What went wrong, if anything, and whether trying again could help."""
    url, secret = reveal(desk.settings.webhook_url), reveal(desk.settings.webhook_secret)
    if not (url and secret):
        return "no webhook is configured any more", False
    body, now = json.dumps(delivery.body), datetime.fromtimestamp(int(desk.clock()), UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(delivery.id, now, body),
    }
    try:
        with http.stream("POST", url, content=body, headers=headers, timeout=_TIMEOUT_SECONDS) as r:
            status = r.status_code
    except httpx.TimeoutException:
        return "the receiver did not answer in time", True
    except httpx.HTTPError:
        return "the receiver could not be reached", True
    if 200 <= status < 300:
        return None, False
    return f"the receiver answered HTTP {status}", status >= 500 or status in _TRY_AGAIN
