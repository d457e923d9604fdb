"""After an action: what was counted, beside what was counted before and what was projected."""

from agent.imbalance import Imbalance, assess
from bot.cards import notices
from bot.city.city import City
from bot.config import MINUTE
from bot.zones.actions import ENDED_EARLY, RAN_OUT, window
from storage.actions import Action, Outcome
from storage.store import Store

_NARROWED = 0.9  # A gap must shrink by a tenth to count as more than noise.


def report_results(city: City, zone: str) -> Action | None:
    """Returns the action whose result has just come in, if it ran its full time."""
    store, ran_out = city.store, None
    patience = city.config.timing.unusable_minutes * MINUTE
    for action in store.actions.without_result(zone):
        if action.ended_at is None:
            continue
        snapshot, deliveries = store.snapshots.latest(zone), store.deliveries.of(action.id)
        if action.end_reason not in (RAN_OUT, ENDED_EARLY):
            _give_none(city.store, action, "it was cut short")
        elif deliveries and deliveries[0].state != "sent":
            _give_none(city.store, action, "it may never have been applied")
        elif snapshot and action.ended_at <= snapshot.at <= action.ended_at + patience:
            counts = snapshot.driver_count, snapshot.rider_request_count
            _report(city, action, assess(*counts, city.config.thresholds))
            ran_out = action if action.end_reason == RAN_OUT else None
        elif city.clock() >= action.ended_at + patience:
            _give_none(city.store, action, "no snapshot followed it in time")
    return ran_out


def report_recovery(city: City, zone: str, since: float, now: Imbalance) -> None:
    """When an episode closes, tell the thread that was still waiting for that."""
    tried = city.store.actions.since(zone, since)
    if tried and tried[-1].outcome in ("narrowed", "no_better"):
        card = city.store.cards[tried[-1].card_id]
        news = notices.recovery(zone, now)
        city.send(f"recovered:{tried[-1].id}", card.channel, news, card.thread)


def _give_none(store: Store, action: Action, why: str) -> None:
    store.actions.update(action, outcome="unknown", no_result=why)


def _report(city: City, action: Action, counted: Imbalance) -> None:
    city.store.actions.update(action, outcome=_outcome(action, counted, window(city.config)))
    card = city.store.cards[action.card_id]
    result = notices.result(action, counted, city.config.economics.currency)
    city.send(f"outcome:{action.id}", card.channel, result, card.thread)


def _outcome(action: Action, counted: Imbalance, window: float) -> Outcome:
    if counted.type == "balanced":
        return "recovered"
    if (action.ended_at or action.ends_at) - action.starts_at < window / 2:
        return "unknown"
    return "narrowed" if counted.gap <= abs(action.gap) * _NARROWED else "no_better"
