"""An approved action: started, extended, ended. The receiver hears of each."""

from datetime import UTC, datetime

from agent import wording
from agent.decision import Decision
from agent.policy.evaluate import Evaluation
from agent.policy.responses import CANDIDATES
from bot.cards.blocks import escape, notice, person
from bot.cards.grounds import action_text
from bot.config import MINUTE
from bot.decisions import audit
from bot.decisions.deciding import live_among, recheck
from bot.decisions.memory import within_cap
from bot.decisions.showing import show_zone
from bot.decisions.survey import standing
from bot.desk import Desk
from storage.actions import Action, Delivery, DeliveryKind
from storage.table import new_id

RAN_OUT = "its time was up"
ENDED_EARLY = "ended early"
_MOST_WINDOWS_AHEAD = 4
_END_RETRY_SECONDS = 24 * 3600


def start(desk: Desk, card_id: str, decision: Decision, plan: Evaluation, lead: str) -> None:
    now, zone = desk.clock(), decision.snapshot.zone
    if current := desk.store.actions.in_force(zone):
        end(desk, current, "replaced by another action", lead)
    gap = decision.imbalance.requests - decision.imbalance.drivers
    action = Action(new_id(), card_id, zone, plan, gap, lead, now, now + _window(desk))
    desk.store.actions.add(action)
    _announce(desk, action, "action.started", lead)


def extend(desk: Desk, action: Action, seen_end: str, lead: str) -> str | None:
    until = desk.config.clock_time(action.ends_at)
    if action.ended_at is not None:
        return _already_ended(desk, action)
    if seen_end != f"{action.ends_at:.0f}":
        return f"It was already extended, and runs until {until}."
    if action.ends_at - desk.clock() > (_MOST_WINDOWS_AHEAD - 1) * _window(desk):
        return f"It already runs until {until}. Extend it again nearer the time."
    if not within_cap(desk, action.zone):
        return "That level is above the zone's surge cap now, so it cannot be extended."
    now = standing(desk, action.zone)
    if now is None:
        return "It was not extended: the zone's latest snapshot is too old to decide on."
    if now.type != "balanced" and action.plan.policy not in CANDIDATES[now.type]:
        return f"It was not extended: the zone is now in {now.type}, {wording.counts(now)}."
    desk.store.actions.update(action, ends_at=action.ends_at + _window(desk))
    detail = f"until {desk.config.clock_time(action.ends_at)}"
    audit.record(desk, "extended", action.zone, lead, row=action.plan, detail=detail)
    _announce(desk, action, "action.extended", lead)
    return None


def end_now(desk: Desk, action: Action, lead: str) -> str | None:
    if action.ended_at is not None:
        return _already_ended(desk, action)
    end(desk, action, ENDED_EARLY, lead)
    recheck(desk, live_among(desk, [action.zone]))
    return None


def end(desk: Desk, action: Action, reason: str, lead: str | None = None) -> None:
    at = min(desk.clock(), action.ends_at)
    desk.store.actions.update(action, ended_at=at, ended_by=lead, end_reason=reason)
    for delivery in desk.store.deliveries.of(action.id):
        if delivery.state in ("pending", "failed"):
            desk.store.deliveries.update(delivery, state="dropped")
    audit.record(desk, "ended", action.zone, lead, row=action.plan, detail=reason)
    _announce(desk, action, "action.ended", lead)


def end_those_due(desk: Desk) -> None:
    for action in desk.store.actions.all_in_force():
        if action.ends_at <= desk.clock():
            end(desk, action, RAN_OUT)
            if not desk.settings.webhook_url:
                _ask_to_end_by_hand(desk, action)


def _ask_to_end_by_hand(desk: Desk, action: Action) -> None:
    """A quiet edit of the card could leave a surge running all night."""
    card = desk.store.cards[action.card_id]
    what = escape(f"{action.zone}: {action_text(action.plan, desk.config.economics.currency)}")
    text = f"✍️ {what} has run its time. *End it by hand*, {person(action.approver)}."
    desk.send(
        f"by-hand:{action.id}", card.channel, notice(text), None if card.withdrawn else card.thread
    )


def retry_delivery(desk: Desk, action: Action) -> str | None:
    unsent = [d for d in desk.store.deliveries.of(action.id) if d.state in ("pending", "failed")]
    for delivery in unsent:
        desk.store.deliveries.update(delivery, state="pending", attempts=0, due_at=desk.clock())
    show_zone(desk, action.zone, action.card_id)
    return None if unsent else "There is nothing left to send for that action."


def _announce(desk: Desk, action: Action, kind: DeliveryKind, actor: str | None) -> None:
    now = desk.clock()
    if desk.settings.webhook_url:
        data = {
            "action_id": action.id,
            "zone": action.zone,
            "policy": action.plan.policy,
            "level": action.plan.level,
            "neighbour": action.plan.neighbour,
            "start": _iso(action.starts_at),
            "end": _iso(action.ended_at or action.ends_at),
            "approver": action.approver,
            "actor": actor,
            "reason": action.end_reason,
        }
        body = {"type": kind, "timestamp": _iso(now), "data": data}
        useless_after = now + _END_RETRY_SECONDS if kind == "action.ended" else action.ends_at
        desk.store.deliveries.hurry(action.zone, now)
        desk.store.deliveries.add(
            Delivery(f"msg_{new_id()}", action.id, action.zone, kind, body, now, useless_after)
        )
    show_zone(desk, action.zone, action.card_id)


def _already_ended(desk: Desk, action: Action) -> str:
    by = f" by {person(action.ended_by)}" if action.ended_by else ""
    return f"That action was already ended{by} at {desk.config.clock_time(action.ended_at or 0)}."


def _window(desk: Desk) -> float:
    return desk.config.timing.action_minutes * MINUTE


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
