"""The short messages that follow a card in its thread."""

from agent import wording
from agent.decision import Decision
from agent.imbalance import Imbalance
from bot.cards.blocks import Message, escape, link, notice, person
from storage.actions import Action, Outcome

_VERDICTS: dict[Outcome, str] = {
    "recovered": "The zone has recovered.",
    "narrowed": "The gap narrowed.",
    "no_better": "The gap is no better.",
    "unknown": "It ran too briefly to judge the gap.",
}
_MEASURED: dict[Outcome, str] = {
    "narrowed": "It helped, by more than chance would.",
    "no_better": "It did worse than foreseen, by more than chance would.",
    "unclear": "Too small to tell from chance.",
}


def call(decision: Decision, url: str | None, leads: str) -> Message:
    state = wording.state(decision.imbalance)
    return notice(f"🔴 {link(url, _what(decision))} is waiting for a lead ({state}). {leads}")


def reminder(decision: Decision, until: str, leads: str) -> Message:
    text = f"⏰ Reminder: {_what(decision)} is still waiting, until {until}. {leads}"
    return notice(text.strip())


def escalation(what: str, minutes: float, backup: str) -> Message:
    return notice(f"🚨 No lead has answered in {minutes:g} min: {what} {backup}")


def unanswered_proposal(decision: Decision, url: str | None, live: bool) -> str:
    state = "is waiting" if live else "expired, and *Check again* brings it back"
    return f"{link(url, _what(decision))} ({wording.state(decision.imbalance)}) {state}."


def end_by_hand(action: Action, why: str, currency: str, leads: str) -> Message:
    what = escape(f"{action.zone}: {wording.plan(action.plan, currency)}")
    who = (leads or "a lead") if action.rule else person(action.approver)
    return notice(f"✍️ {what} {escape(why)}. *End it by hand*, {who}.")


def result(action: Action, counted: Imbalance, currency: str) -> Message:
    plan = action.plan
    what = escape(f"{action.zone}, after {wording.plan(plan, currency)}")
    projected = wording.counts(counted._replace(drivers=plan.drivers, requests=plan.requests))
    if effect := action.effect:
        low, high = effect.range
        hoped = (
            ""
            if effect.projected_change is None
            else f"; {effect.projected_change:+,.0f} was projected"
        )
        return notice(
            f"📊 *{what}*\nCounted: {wording.gap(effect.counted_gap)}. Foreseen without it: "
            f"{wording.gap(effect.foreseen_gap)}.\n*{_MEASURED[action.outcome or 'unclear']}* "
            f"Requests less drivers changed by {effect.change:+,.0f} ({low:+,.0f} to {high:+,.0f})"
            f"{hoped}."
        )
    swung = (counted.requests - counted.drivers) * action.gap < 0 and counted.type != "balanced"
    return notice(
        f"📊 *{what}*\nProjected: {projected}. Really: {wording.counts(counted)}.\n"
        f"{_VERDICTS[action.outcome or 'unknown']} It was {abs(action.gap):,.0f} and is "
        f"{counted.gap:,.0f}{f', now a {counted.type}' if swung else ''}, as counted."
    )


def recovery(zone: str, now: Imbalance) -> Message:
    return notice(f"🟢 *{escape(zone)}* has recovered: {wording.counts(now)}.")


def _what(decision: Decision) -> str:
    return escape(f"{decision.snapshot.zone}: {wording.plan(decision.pick, decision.currency)}")
