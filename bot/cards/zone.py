"""A zone's card: what to do first, then why, then where it stands."""

from agent import wording
from agent.decision import Decision
from agent.policy.evaluate import Evaluation
from bot.cards import blocks
from bot.cards.blocks import Block, Click, Message, button, escape, person, quoted
from bot.cards.grounds import action_text, age, grounds
from bot.cards.view import CardView
from bot.config import Config
from storage.actions import Action, Delivery

_DEAD = {"expired": "Expired", "replaced": "Replaced", "rejected": "Rejected"}
_TRIES_BEFORE_ALARM = 3


def zone_card(view: CardView, config: Config, label: str = "") -> Message:
    title, lead = _headline(view, config)
    prefix = label or _DEAD.get(view.status, "")
    title = f"{prefix + ' · ' if prefix else ''}{view.zone}: {title}"
    parts = [blocks.header(title), blocks.section(f"{lead} {view.ping}".strip())]
    if view.decision:
        parts += grounds(view, view.decision, config)
    if standing := [*_proposal_line(view, config), *_action_lines(view, config)]:
        parts.append(blocks.section("\n".join(standing)))
    parts += blocks.actions(_buttons(view))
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
    if view.status == "approved" and view.action and view.action.card_id == _card_id(view):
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
    delivery = _delivery(view.deliveries)
    if action.ended_at is None:
        until = config.clock_time(action.ends_at)
        return [f"*{what}*, in force until {until}: {delivery or '✍️ *enter this by hand*'}."]
    by = f" by {person(action.ended_by)}" if action.ended_by else ""
    ended = f"{what} ended at {config.clock_time(action.ended_at)}{by} ({action.end_reason})"
    if not view.deliveries:
        return [f"{ended}: ✍️ *end it by hand*."]
    if view.deliveries[0].state != "sent":
        return [f"{ended}. The receiver never confirmed its start."]
    return [f"{ended}." if _unsent(view.deliveries) is None else f"{ended}: {delivery}."]


def _unsent(deliveries: tuple[Delivery, ...]) -> Delivery | None:
    return next((each for each in deliveries if each.state in ("pending", "failed")), None)


def _failed(deliveries: tuple[Delivery, ...]) -> Delivery | None:
    call = _unsent(deliveries)
    return (
        call if call and (call.state == "failed" or call.attempts >= _TRIES_BEFORE_ALARM) else None
    )


def _delivery(deliveries: tuple[Delivery, ...]) -> str:
    if failed := _failed(deliveries):
        trying = "; still trying" if failed.state == "pending" else ""
        return f"❌ *failed* ({failed.problem}{trying})"
    if _unsent(deliveries):
        return "sending…"
    return "*applied*" if deliveries else ""


def action_buttons(action: Action) -> list[Block]:
    # The end time in the value makes two leads' clicks on Extend one extension.
    return [
        button("Extend", Click.EXTEND, f"{action.id} {action.ends_at:.0f}"),
        button("End now", Click.END_NOW, action.id, "danger"),
    ]


def proposal_buttons(proposal_id: str, decision: Decision) -> list[Block]:
    elements = [
        button("Approve", Click.APPROVE, proposal_id, "primary"),
        button("Reject", Click.REJECT, proposal_id),
    ]
    others = [
        (wording.capital(action_text(row, decision.currency)), f"{proposal_id} {row.policy}")
        for row in decision.table
        if not row.not_allowed and row.policy not in (decision.pick.policy, "do_nothing")
    ]
    if others:
        confirm = {
            "title": blocks.plain("Approve this policy?"),
            "text": blocks.plain("It starts now, in place of the recommended one."),
            "confirm": blocks.plain("Approve"),
            "deny": blocks.plain("Cancel"),
        }
        menu = blocks.menu("Approve another…", Click.APPROVE_OTHER, others)
        elements.append(menu | {"confirm": confirm})
    return elements


def _buttons(view: CardView) -> list[Block]:
    elements: list[Block] = []
    decision, card_id = view.decision, _card_id(view)
    if view.status == "replaced":
        return []
    if view.stored and view.status == "live" and decision:
        elements += proposal_buttons(view.stored.id, decision)
    if view.in_force:
        elements += action_buttons(view.in_force)
    if view.action and _failed(view.deliveries):
        elements.append(button("Retry", Click.RETRY_WEBHOOK, view.action.id))
    if view.hold:
        elements.append(button("Lift hold", Click.LIFT_HOLD, view.hold.id))
    if view.note and view.not_read:
        elements.append(button("Retry", Click.RETRY_READING, view.note.id, "primary"))
    if view.note and decision and decision.preview and view.note.state == "kept":
        style = "primary" if decision.preview.tips_to else None
        elements.append(button("Run the full check", Click.FULL_CHECK, view.note.id, style))
    if card_id and not view.hold:
        if view.status in ("expired", "rejected") or decision is None:
            elements.append(button("Check again", Click.CHECK_AGAIN, card_id))
        if decision:
            elements.append(button("Fix flags", Click.FIX_FLAGS, card_id))
    return elements


def _card_id(view: CardView) -> str | None:
    return view.stored.card_id if view.stored else None
