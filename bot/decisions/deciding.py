"""Runs the graph on a zone as it stands, and turns its decision into a proposal."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agent.corrections import Statement
from agent.decision import Decision
from agent.explanation import Explanation
from agent.graph.state import AgentState, Event, RunContext
from agent.policy.evaluate import Evaluation
from agent.reading.findings import CITYWIDE, covers
from bot.config import MINUTE
from bot.decisions import audit
from bot.decisions.memory import limits_for
from bot.decisions.showing import not_read, show
from bot.decisions.survey import usable
from bot.desk import Desk
from storage.decisions import Card, StoredDecision
from storage.table import new_id

log = logging.getLogger(__name__)


class Run(NamedTuple):
    id: str
    decision: Decision | None  # None when the zone has no snapshot fit to decide on.
    explanation: Explanation | None
    snapshot_at: float | None
    events: list[Event]


def evaluate(desk: Desk, zone: str, supposing: Sequence[Statement] = ()) -> Run:
    """Stores nothing."""
    store, now = desk.store, desk.clock()
    events: list[Event] = []
    context = RunContext(
        sink=events.append, economics=desk.config.economics, thresholds=desk.config.thresholds
    )
    snapshot = store.snapshots.latest(zone)
    if snapshot is None or not usable(desk, snapshot):
        return Run(context.run_id, None, None, snapshot.at if snapshot else None, events)
    state: AgentState = {
        "zone": snapshot,
        "statements": [*store.statements.in_force(zone, now, snapshot.at), *supposing],
        "limits": limits_for(desk, zone),
    }
    if any(note.state == "kept" for note in store.notes.unread(zone, desk.notes_in_force_since, 3)):
        state["unread"] = store.statements.in_force(zone, now, snapshot.at, applied=False)
    result = desk.agent.invoke(state, context=context)
    explanation = Explanation(text=result["explanation"])
    return Run(context.run_id, result["decision"], explanation, snapshot.at, events)


def decide(desk: Desk, card: Card, clicked_by: str | None = None) -> StoredDecision:
    """Put a fresh decision on the card. It replaces the zone's live proposal, wherever that is."""
    store, now = desk.store, desk.clock()
    run = evaluate(desk, card.zone)
    decision = None if not_read(desk, store.notes.get(card.note_id), card.zone) else run.decision
    replaced = retire(desk, card.zone)
    proposes = decision is not None and needs_approval(desk, decision)
    stored = StoredDecision(
        id=new_id(),
        card_id=card.id,
        zone=card.zone,
        at=now,
        run_id=run.id,
        decision=run.decision,
        snapshot_at=run.snapshot_at,
        explanation=run.explanation,
        status="live" if proposes else "info",
        expires_at=now + desk.config.timing.proposal_minutes * MINUTE,
        wants_explanation=bool(desk.model and decision and _worth_explaining(decision)),
    )
    store.decisions.add(stored)
    store.traces.add_events(now, run.events)
    # A proposal that only moves with the numbers is not reminded of again.
    store.cards.update(card, clicked_by=clicked_by, reminded=card.reminded and bool(replaced))
    if decision and proposes:
        audit.record(desk, "proposed", card.zone, row=decision.pick, decision=decision)
    show(desk, card)
    if replaced and replaced.card_id != card.id:
        show(desk, store.cards[replaced.card_id])
    pick = decision.pick.policy if decision else None
    log.info("Decided.", extra={"run_id": run.id, "zone": card.zone, "pick": pick})
    return stored


def open_card(
    desk: Desk, zone: str, channel: str, thread: str | None, clicked_by: str | None = None
) -> Card:
    """A card that answers no note. With no `thread`, it starts its own."""
    card_id = new_id()
    key = f"card:{card_id}"
    card = Card(card_id, key, zone, channel, thread or key, desk.clock())
    desk.store.cards.add(card)
    decide(desk, card, clicked_by)
    return card


def retire(desk: Desk, zone: str) -> StoredDecision | None:
    live = desk.store.decisions.live_in(zone)
    if live and live.decision:
        desk.store.decisions.settle(live, "replaced", desk.clock())
        audit.record(desk, "replaced", zone, row=live.decision.pick, decision=live.decision)
    return live


def recheck(desk: Desk, proposals: Iterable[StoredDecision], always: bool = False) -> None:
    """Decide again, in place, each live proposal whose pick has changed."""
    for live in proposals:
        fresh = None if always else evaluate(desk, live.zone).decision
        if not (fresh and live.decision and same_action(fresh.pick, live.decision.pick)):
            decide(desk, desk.store.cards[live.card_id])


def live_among(desk: Desk, zones: Sequence[str]) -> list[StoredDecision]:
    if len(zones) == 1 and CITYWIDE not in zones:
        return list(filter(None, [desk.store.decisions.live_in(zones[0])]))
    return [live for live in desk.store.decisions.live() if covers(zones, live.zone)]


def same_action(one: Evaluation, other: Evaluation) -> bool:
    return (one.policy, one.level, one.neighbour) == (other.policy, other.level, other.neighbour)


def needs_approval(desk: Desk, decision: Decision) -> bool:
    """Nobody is asked to approve doing nothing, or what is already being done."""
    action = desk.store.actions.in_force(decision.snapshot.zone)
    if action and same_action(action.plan, decision.pick):
        return False
    return decision.pick.policy != "do_nothing"


def _worth_explaining(decision: Decision) -> bool:
    if decision.hold is not None:
        return False
    if decision.imbalance.type == "balanced":
        return bool(decision.corrections) and decision.preview is None
    return True
