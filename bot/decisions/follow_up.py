"""After an action's window: what really happened, beside what was projected."""

from agent import wording
from agent.imbalance import Imbalance
from bot.cards import blocks
from bot.cards.grounds import action_text
from bot.config import MINUTE
from bot.decisions.actions import ENDED_EARLY, RAN_OUT
from bot.decisions.deciding import open_card
from bot.decisions.survey import standing
from bot.desk import Desk
from storage.actions import Action, Outcome

_NARROWED = 0.9  # A gap must shrink by a tenth to count as more than noise.
_VERDICTS: dict[Outcome, str] = {
    "recovered": "The zone has recovered.",
    "narrowed": "The gap narrowed.",
    "no_better": "The gap is no better.",
    "unknown": "It ran too briefly to judge.",
}


def report_outcomes(desk: Desk) -> None:
    patience = desk.config.timing.unusable_minutes * MINUTE
    for action in desk.store.actions.unreported():
        ended_at = action.ended_at or action.ends_at
        snapshot, now = desk.store.snapshots.latest(action.zone), standing(desk, action.zone)
        if not _had_its_chance(desk, action) or desk.clock() - ended_at > patience:
            desk.store.actions.update(action, outcome="unknown")
        elif snapshot and now and snapshot.at >= ended_at:
            _report(desk, action, now)


def report_recovery(desk: Desk, zone: str, since: float, now: Imbalance) -> None:
    """When an episode closes, tell the thread that was still waiting for that."""
    tried = desk.store.actions.since(zone, since)
    if tried and tried[-1].outcome in ("narrowed", "no_better"):
        card = desk.store.cards[tried[-1].card_id]
        if not card.withdrawn:
            text = f"🟢 *{blocks.escape(zone)}* has recovered: {wording.counts(now)}."
            desk.send(f"recovered:{tried[-1].id}", card.channel, blocks.notice(text), card.thread)


def _had_its_chance(desk: Desk, action: Action) -> bool:
    deliveries = desk.store.deliveries.of(action.id)
    applied = not deliveries or deliveries[0].state == "sent"
    return applied and action.end_reason in (RAN_OUT, ENDED_EARLY)


def _outcome(desk: Desk, action: Action, now: Imbalance) -> Outcome:
    if now.type == "balanced":
        return "recovered"
    ran = (action.ended_at or action.ends_at) - action.starts_at
    if ran < desk.config.timing.action_minutes * MINUTE / 2:
        return "unknown"
    return "narrowed" if now.gap <= abs(action.gap) * _NARROWED else "no_better"


def _report(desk: Desk, action: Action, now: Imbalance) -> None:
    store, plan = desk.store, action.plan
    outcome = _outcome(desk, action, now)
    store.actions.update(action, outcome=outcome)
    card = store.cards[action.card_id]
    if card.withdrawn:  # Its thread may be gone, and the reply would land in the channel.
        return
    what = blocks.escape(
        f"{action.zone}, after {action_text(plan, desk.config.economics.currency)}"
    )
    projected = wording.counts(now._replace(drivers=plan.drivers, requests=plan.requests))
    swung = (now.requests - now.drivers) * action.gap < 0 and now.type != "balanced"
    text = (
        f"📊 *{what}*\nProjected: {projected}. Really: {wording.counts(now)}.\n"
        f"{_VERDICTS[outcome]} It was {abs(action.gap):,.0f} and is {now.gap:,.0f}"
        f"{f', now a {now.type}' if swung else ''}."
    )
    desk.send(f"outcome:{action.id}", card.channel, blocks.notice(text), card.thread)
    busy = store.decisions.live_in(action.zone) or store.actions.in_force(action.zone)
    quiet = store.holds.on(action.zone) or action.zone in store.snoozes.in_force(desk.clock())
    if now.type != "balanced" and action.end_reason == RAN_OUT and not (busy or quiet):
        open_card(desk, action.zone, card.channel, card.thread)
