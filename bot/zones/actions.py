"""An approved action: started, extended, ended. Each step is appended, and the receiver told."""

from datetime import UTC, datetime

from agent import wording
from agent.decision import Decision
from agent.policy.evaluate import Evaluation
from agent.policy.standing import caps_of
from bot.cards import notices
from bot.city.city import City
from bot.city.refusals import Refusal
from bot.config import MINUTE, Config
from bot.zones import audit, budget, restores
from storage.actions import Action, Delivery, DeliveryKind, Extension
from storage.holds import Hold
from storage.outbox import Priority
from storage.rows import new_id
from storage.store import Store

RAN_OUT, ENDED_EARLY, ON_HOLD = "its time was up", "ended early", "emergency hold"
_BY_HAND = {RAN_OUT: "has run its time", ON_HOLD: "must stop for an emergency hold"}
_END_RETRY_SECONDS = 24 * 3600


def check(city: City, zone: str, plan: Evaluation, seconds: float) -> None:
    """Refuses what may not start, whoever approves it."""
    for held in filter(city.store.holds.on, filter(None, (zone, plan.neighbour))):
        raise Refusal(f"Nothing was applied: {held} is on hold.")
    restores.refuse_until_seen(city.store)
    _check_rules(city, zone, plan)
    budget.require(city, plan.cost(seconds), city.clock(), city.store.actions.in_force(zone))


def start(
    city: City,
    card_id: str,
    decision: Decision,
    plan: Evaluation,
    approver: str,
    *,
    seconds: float | None = None,
    waited: float | None = None,
    rule: str | None = None,
) -> None:
    """After `check`, in the same transaction. `seconds` is given with a lead's own terms."""
    now, snapshot, expected = city.clock(), decision.snapshot, decision.imbalance
    if current := city.store.actions.in_force(snapshot.zone):
        end(city, current, "replaced by another action", approver)
    action = Action(
        card_id=card_id,
        zone=snapshot.zone,
        plan=plan,
        overrode=None if same_action(plan, decision.pick) else decision.pick,
        gap=snapshot.rider_request_count - snapshot.driver_count,
        projected_change=plan.requests - plan.drivers - expected.requests + expected.drivers,
        window_gain=decision.gain(plan),
        approver=approver,
        rule=rule,
        own_terms=seconds is not None,
        waited=waited,
        starts_at=now,
        ends_at=now + (seconds or window(city.config)),
    )
    city.store.actions.add(action)
    _announce(city, action, "action.started", approver)


def extend(city: City, action: Action, lead: str) -> None:
    step = Extension(by=lead, at=city.clock(), until=action.ends_at + window(city.config))
    longer = action.model_copy(update={"ends_at": step.until})
    restores.refuse_until_seen(city.store)
    _check_rules(city, action.zone, action.plan)
    budget.require(city, longer.spent - action.spent, action.starts_at)
    city.store.actions.update(action, ends_at=step.until, extensions=[*action.extensions, step])
    detail = f"until {city.config.clock_time(action.ends_at)}"
    audit.record(city, "extended", action.zone, lead, row=action.plan, detail=detail)
    _announce(city, action, "action.extended", lead)


def end(city: City, action: Action, reason: str, lead: str | None = None) -> None:
    store, at = city.store, min(city.clock(), action.ends_at)
    store.actions.update(action, ended_at=at, ended_by=lead, end_reason=reason)
    for delivery in store.deliveries.of(action.id):
        if delivery.unsent:
            store.deliveries.update(delivery, state="dropped")
    audit.record(city, "ended", action.zone, lead, row=action.plan, detail=reason)
    _announce(city, action, "action.ended", lead)
    routine = action.rule and reason == RAN_OUT  # The message that those share says so.
    if lead is None and not (city.setup.webhook_url or routine):
        # A quiet edit of the card could leave a surge running all night.
        card = store.cards[action.card_id]
        why = _BY_HAND.get(reason, f"must stop for {reason}")
        ask = notices.end_by_hand(
            action, why, city.config.economics.currency, city.leads.mentions()
        )
        # After the hold's own news, and ahead of everything else.
        with city.work(max(city.priority, Priority.CLICK)):
            city.send(f"by-hand:{action.id}", card.channel, ask, card.thread)


def end_if_due(city: City, zone: str) -> None:
    action = city.store.actions.in_force(zone)
    if action and action.ends_at <= city.clock():
        end(city, action, RAN_OUT)
    elif action and any(not hold.unsure for hold in holds_on(city.store, action)):
        end(city, action, ON_HOLD)
    elif action and (rule := rule_against(city, zone, action.plan)):
        end(city, action, f"the rule “{rule}”")


def rule_against(city: City, zone: str, plan: Evaluation) -> str | None:
    cap = caps_of(city.config.rules_at(zone, city.clock())).get(plan.policy)
    return cap.rule if cap and not cap.allows(plan.level) else None


def same_action(one: Evaluation, other: Evaluation) -> bool:
    return (one.policy, one.level, one.neighbour) == (other.policy, other.level, other.neighbour)


def holds_on(store: Store, action: Action) -> list[Hold]:
    """In its own zone, or in the one that it sends people to."""
    zones = filter(None, (action.zone, action.plan.neighbour))
    return list(filter(None, map(store.holds.on, zones)))


def window(config: Config) -> float:
    return config.timing.action_minutes * MINUTE


def _check_rules(city: City, zone: str, plan: Evaluation) -> None:
    cap = caps_of(city.config.rules_at(zone, city.clock())).get(plan.policy)
    if cap and not cap.allows(plan.level):
        name, currency = wording.POLICY_NAMES[plan.policy], city.config.economics.currency
        top = cap.level and wording.level(plan.policy, cap.level, currency)
        does = f"caps {name} at {top}" if top else f"forbids {name}"
        raise Refusal(f"Nothing was changed: the rule “{cap.rule}” {does} in {zone}.")


def _announce(city: City, action: Action, kind: DeliveryKind, actor: str | None) -> None:
    store, now = city.store, city.clock()
    if action.ended_at is None:  # The zone is followed for as long as it runs.
        store.cards.renew_claim(action.card_id, action.ends_at)
    if action.rule:
        store.cards.watch(action.card_id)
    if action.plan.cash_cost:
        budget.follow_spend(city)
    if not city.setup.webhook_url:
        return
    data = {
        "action_id": action.id,
        "city": city.name,
        "zone": action.zone,
        "policy": action.plan.policy,
        "level": action.plan.level,
        "neighbour": action.plan.neighbour,
        "start": _iso(action.starts_at),
        "end": _iso(action.ended_at or action.ends_at),
        "approver": action.approver,
        "actor": actor,
        "reason": action.end_reason,
        "rule": action.rule,
        "cash_cost": action.projected_cost,
    }
    store.deliveries.hurry(action.zone, now)
    store.deliveries.add(
        Delivery(
            id=f"msg_{new_id()}",
            action_id=action.id,
            zone=action.zone,
            kind=kind,
            body={"type": kind, "timestamp": _iso(now), "data": data},
            due_at=now,
            useless_after=now + _END_RETRY_SECONDS if kind == "action.ended" else action.ends_at,
        )
    )


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
