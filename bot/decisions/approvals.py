"""A proposal is decided once, by a lead, on the latest numbers.

Each function runs in its caller's transaction, after the caller has checked that a lead is
asking. It returns what to tell that lead in private, or None when the card says it all.
"""

from agent.reading.rules import read_by_rules
from bot.cards import blocks
from bot.cards.blocks import escape, person
from bot.cards.grounds import action_text
from bot.config import MINUTE
from bot.decisions import actions, audit, holds
from bot.decisions.deciding import decide, evaluate, same_action
from bot.decisions.showing import link_to, show
from bot.desk import Desk
from storage.decisions import StoredDecision


def approve(
    desk: Desk, proposal: StoredDecision, lead: str, policy: str | None = None
) -> str | None:
    """Approve the pick, or the other `policy` of its table."""
    if proposal.status != "live" or proposal.decision is None:
        return why_dead(desk, proposal)
    shown = proposal.decision.row(policy) if policy else proposal.decision.pick
    if shown is None or shown.not_allowed or shown.policy == "do_nothing":
        return "That policy is not on offer here."
    waiting = desk.store.notes.unread(proposal.zone, desk.notes_in_force_since)
    if any(note.state == "queued" and not note.implicit for note in waiting):
        return "Nothing was applied: a newer note on this zone is being read. Its card will follow."
    fresh = evaluate(desk, proposal.zone).decision
    plan = fresh and (fresh.row(policy) if policy else fresh.pick)
    if not fresh or not plan or plan.not_allowed or not same_action(plan, shown):
        decide(desk, desk.store.cards[proposal.card_id], lead)
        if not fresh:
            return "Nothing was applied: the zone's latest snapshot is now too old to decide on."
        now = escape(action_text(fresh.pick, fresh.currency))
        return f"Nothing was applied: the numbers have changed, and the card now says *{now}*."
    if not desk.store.decisions.settle(proposal, "approved", desk.clock(), lead):
        return why_dead(desk, desk.store.decisions[proposal.id])
    audit.record(desk, "approved", proposal.zone, lead, row=plan, decision=fresh)
    actions.start(desk, proposal.card_id, fresh, plan, lead)
    return None


def reject(desk: Desk, proposal: StoredDecision, lead: str, reason: str) -> str | None:
    decision = proposal.decision
    if not reason:
        return "Nothing was rejected: give a reason, as in `reject the game ends soon`."
    if not decision or not desk.store.decisions.settle(
        proposal, "rejected", desk.clock(), lead, reason
    ):
        return why_dead(desk, proposal)
    audit.record(
        desk, "rejected", proposal.zone, lead, row=decision.pick, decision=decision, detail=reason
    )
    show(desk, desk.store.cards[proposal.card_id])
    if dangers := read_by_rules(reason, [], desk.finder.vocabulary).dangers:
        holds.place_hold(desk, proposal.zone, dangers[0].evidence, lead)
        decide(desk, desk.store.cards[proposal.card_id], lead)
    return None


def why_dead(desk: Desk, proposal: StoredDecision) -> str:
    if proposal.decided_by and proposal.decided_at:
        when = desk.config.clock_time(proposal.decided_at)
        why = f"{person(proposal.decided_by)} already {proposal.status} this at {when}."
    else:
        why = f"That proposal {'has expired' if proposal.status == 'expired' else 'was replaced'}."
    if live := desk.store.decisions.live_in(proposal.zone):
        pointer = blocks.link(link_to(desk, live.card_id), "See the live one")
        return f"{why} Nothing changed. {pointer}."
    return f"{why} Nothing changed, and no other is waiting in {escape(proposal.zone)}."


def expire_and_remind(desk: Desk) -> None:
    now, half_life = desk.clock(), desk.config.timing.proposal_minutes * MINUTE / 2
    for proposal in desk.store.decisions.live(made_before=now - half_life):
        card, decision = desk.store.cards[proposal.card_id], proposal.decision
        if decision is None:
            continue
        if proposal.expires_at <= now:
            desk.store.decisions.settle(proposal, "expired", now)
            audit.record(desk, "expired", card.zone, row=decision.pick, decision=decision)
            show(desk, card)
        elif decision.imbalance.severity == "severe" and not card.reminded:
            if card.zone in desk.store.snoozes.in_force(now):
                continue
            desk.store.cards.update(card, reminded=True)
            what = escape(f"{card.zone}: {action_text(decision.pick, decision.currency)}")
            until = desk.config.clock_time(proposal.expires_at)
            text = f"⏰ Reminder: {what} is still waiting, until {until}. {desk.leads.mentions()}"
            desk.send(
                f"reminder:{proposal.id}", card.channel, blocks.notice(text.strip()), card.thread
            )


def settle_overdue(desk: Desk) -> None:
    """Also run before every click, so that none can act on what has already run out."""
    expire_and_remind(desk)
    actions.end_those_due(desk)
