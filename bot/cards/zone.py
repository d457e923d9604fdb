"""A zone's card: what to do first, then why, then where it stands."""

from agent import wording
from agent.decision import Decision
from agent.policy.evaluate import Evaluation
from bot.cards import blocks
from bot.cards.blocks import Message, escape, person, quoted
from bot.cards.buttons import card_buttons
from bot.cards.grounds import action_text, age, grounds
from bot.cards.view import CardView
from bot.config import Config

_DEAD = {"expired": "Expired", "replaced": "Replaced", "rejected": "Rejected"}


def zone_card(view: CardView, config: Config, label: str = "") -> Message:
    title, lead = _headline(view, config)
    prefix = label or _DEAD.get(view.status, "")
    title = f"{prefix + ' · ' if prefix else ''}{view.zone}: {title}"
    parts = [blocks.header(title), blocks.section(f"{lead} {view.ping}".strip())]
    if view.decision:
        parts += grounds(view, view.decision, config)
    if standing := [*_proposal_line(view, config), *_action_lines(view, config)]:
        parts.append(blocks.section("\n".join(standing)))
    parts += blocks.actions(card_buttons(view))
    return blocks.message(f"{escape(title)} {view.ping}".strip(), parts)


def _headline(view: CardView, config: Config) -> tuple[str, str]:
    decision = view.decision
    unread = f"⚠️ *This note was not read:* {escape(view.not_read)}." if view.not_read else ""
    if view.hold:
        why = f"🛑 *On hold* since {config.clock_time(view.hold.at)}: {quoted(view.hold.reason)}"
        rule = "No surge, bonus or redirect here until a lead lifts the hold."
        return "on hold", f"{why}\n{rule} {unread}".strip()
    if decision is None:
        return "no recommendation", f"{_no_snapshot(view, config)} {unread}".strip()
    if decision.hold is not None:
        return "hold lifted", "These numbers date from the hold."
    if unread:
        return "note not read", f"{unread} The numbers below are uncorrected by it."
    row = decision.pick
    if view.status == "approved" and view.action and view.action.card_id == view.card_id:
        row = decision.row(view.action.plan.policy) or row
    if row.policy == "do_nothing":
        balanced = decision.imbalance.type == "balanced"
        why = "The zone is balanced." if balanced else "No allowed action pays."
        if view.in_force:
            name = wording.POLICY_NAMES[view.in_force.plan.policy]
            return f"no new action; {name} is still on", f"{why} End it if it is no longer needed."
        return "do nothing", why
    gain = decision.gain(row)
    amount = f"{'+' if gain >= 0 else ''}{escape(wording.money(gain, decision.currency))}"
    return _advice(row, view, decision), f"*{amount}* over doing nothing, projected for 15 min."


def _advice(row: Evaluation, view: CardView, decision: Decision) -> str:
    advice, current = action_text(row, decision.currency), view.in_force
    if current is None or current.plan.policy != row.policy or view.status not in ("info", "live"):
        return advice
    if current.plan.level == row.level:
        return f"keep {advice}"
    was = wording.level(row.policy, current.plan.level, decision.currency)
    return f"change to {advice} (now {was})"


def _no_snapshot(view: CardView, config: Config) -> str:
    if view.snapshot_at is None:
        why = "There is no snapshot for this zone yet."
    else:
        why = (
            f"The latest snapshot is {age(view.at - view.snapshot_at)} old, and I do not decide "
            f"on one older than {config.timing.unusable_minutes:g} min."
        )
    return f"{why} The note is kept for when numbers arrive." if view.note else why


def _proposal_line(view: CardView, config: Config) -> list[str]:
    stored = view.stored
    if stored is None or stored.status == "info":
        return []
    who, when = person(stored.decided_by or ""), config.clock_time(stored.decided_at or 0)
    return [
        {
            "live": f"Waiting for a shift lead until {config.clock_time(stored.expires_at)}.",
            "approved": f"✅ Approved by {who} at {when}.",
            "rejected": f"✋ Rejected by {who} at {when}: {quoted(stored.reason or '')}",
            "expired": f"⌛ Expired at {config.clock_time(stored.expires_at)} with no decision.",
            "replaced": f"↪️ Replaced by {blocks.link(view.successor, 'a newer decision')}.",
        }[stored.status]
    ]


def _action_lines(view: CardView, config: Config) -> list[str]:
    action = view.action
    if action is None:
        return []
    what = escape(wording.capital(action_text(action.plan, config.economics.currency)))
    delivery = _delivery(view)
    if action.ended_at is None:
        until = config.clock_time(action.ends_at)
        return [f"*{what}*, in force until {until}: {delivery or '✍️ *enter this by hand*'}."]
    by = f" by {person(action.ended_by)}" if action.ended_by else ""
    ended = f"{what} ended at {config.clock_time(action.ended_at)}{by} ({action.end_reason})"
    if not view.deliveries:
        return [f"{ended}: ✍️ *end it by hand*."]
    if view.deliveries[0].state != "sent":
        return [f"{ended}. The receiver never confirmed its start."]
    return [f"{ended}." if view.unsent_call is None else f"{ended}: {delivery}."]


def _delivery(view: CardView) -> str:
    if failed := view.failed_call:
        trying = "; still trying" if failed.state == "pending" else ""
        return f"❌ *failed* ({failed.problem}{trying})"
    if view.unsent_call:
        return "sending…"
    return "*applied*" if view.deliveries else ""
