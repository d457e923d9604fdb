"""What can be done from a card, by its state."""

from agent import wording
from agent.decision import Decision
from bot.cards import blocks
from bot.cards.blocks import Block, Click, button
from bot.cards.grounds import action_text
from bot.cards.view import CardView
from storage.actions import Action


def card_buttons(view: CardView) -> list[Block]:
    elements: list[Block] = []
    decision, card_id = view.decision, view.card_id
    if view.status == "replaced":
        return []
    if view.stored and view.status == "live" and decision:
        elements += proposal_buttons(view.stored.id, decision)
    if view.in_force:
        elements += action_buttons(view.in_force)
    if view.action and view.failed_call:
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


def action_buttons(action: Action) -> list[Block]:
    # The end time in the value makes two leads' clicks on Extend one extension.
    return [
        button("Extend", Click.EXTEND, f"{action.id} {action.ends_at:.0f}"),
        button("End now", Click.END_NOW, action.id, "danger"),
    ]
