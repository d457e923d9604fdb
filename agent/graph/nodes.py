"""The graph's steps. Each returns only what it changes."""

from agent import wording
from agent.corrections import Statement, correct
from agent.decision import Decision, Preview
from agent.errors import ZonebotError
from agent.explanation import Explanation, explain
from agent.graph.note import OpsNote
from agent.graph.state import AgentState, RunContext
from agent.imbalance import Imbalance, assess
from agent.model.calls import Model
from agent.model.explainer import explain_by_model
from agent.model.reader import read_by_model
from agent.policy.choice import Limits, choose, policy_table
from agent.policy.doubts import find_doubts
from agent.policy.responses import CANDIDATES
from agent.reading.findings import too_long
from agent.zone import Snapshot


def detect_imbalance(state: AgentState, context: RunContext) -> AgentState:
    if refusal := too_long(state.get("ops_note") or ""):
        raise ZonebotError(refusal)
    snapshot = Snapshot.model_validate(state.get("zone"))
    return {"snapshot": snapshot, **_measure(snapshot, list(state.get("statements", ())), context)}


def classify_severity(state: AgentState, context: RunContext) -> AgentState:
    return {"severity": state["imbalance"].severity}


def set_candidates(state: AgentState, context: RunContext) -> AgentState:
    return {"candidate_policies": list(CANDIDATES[state["imbalance_type"]])}


def trivial_do_nothing(state: AgentState, context: RunContext) -> AgentState:
    """No model is asked about a balanced zone. The rules still look, for danger and for a tip."""
    update: AgentState = {}
    if note := OpsNote.of(state, context):
        rules = note.by_rules()
        update = {"unread": note.statements(rules), "limits": note.limits(rules)}
    for step in (resolved_imbalance, choose_best_policy):
        update |= step(state | update, context)
    return update | _explained(Explanation(text=explain(update["decision"])))


def reconcile_inputs(state: AgentState, context: RunContext, model: Model | None) -> AgentState:
    note = OpsNote.of(state, context)
    if note is None:
        return {}
    update: AgentState = {}
    rules, reading = note.by_rules(), state.get("reading")
    if reading is None and model:
        reading, exchange = read_by_model(model, note.text, note.mentions, note.vocabulary)
        update = {"messages": exchange, "model_calls": 1}
    reading = reading or rules
    return update | {
        "reading": reading,
        "statements": [*state.get("statements", ()), *note.statements(reading, rules)],
        "limits": note.limits(rules, reading),
    }


def resolved_imbalance(state: AgentState, context: RunContext) -> AgentState:
    """A correction can turn a deficit into a surplus, so the candidates are set again first."""
    snapshot, statements = state["snapshot"], list(state.get("statements", ()))
    update = _measure(snapshot, statements, context)
    update |= classify_severity(update, context) | set_candidates(update, context)
    flags = correct(snapshot, statements, context.economics).flags
    limits = state.get("limits", Limits())
    table = policy_table(update["imbalance"], flags, limits, context.economics, context.thresholds)
    return update | {
        "zone": snapshot.model_dump() | flags.model_dump(),
        "policy_table": table,
        "policy_evaluations": {row.policy: row.profit for row in table},
        "policy_resolutions": {row.policy: row.resolved for row in table},
    }


def choose_best_policy(state: AgentState, context: RunContext) -> AgentState:
    snapshot, limits = state["snapshot"], state.get("limits", Limits())
    statements = list(state.get("statements", ()))
    conditions = correct(snapshot, statements, context.economics)
    pick = choose(state["policy_table"]).policy
    decision = Decision(
        snapshot=snapshot,
        flags=conditions.flags,
        imbalance=state["imbalance"],
        statements=conditions.statements,
        table=state["policy_table"],
        doubts=find_doubts(
            snapshot, statements, pick, limits, context.economics, context.thresholds
        ),
        hold=limits.hold,
        preview=_preview(state, context),
        currency=context.economics.currency,
    )
    return {"recommended_policy": pick, "decision": decision}


def generate_explanation(state: AgentState, context: RunContext, model: Model | None) -> AgentState:
    decision = state["decision"]
    if model is None or decision.hold is not None:
        return _explained(Explanation(text=explain(decision)))
    explanation, exchange = explain_by_model(model, decision)
    return _explained(explanation) | {"messages": exchange, "model_calls": 1}


def simulate_and_report(state: AgentState, context: RunContext) -> AgentState:
    decision, now = state["decision"], state["imbalance"]
    pick = decision.pick
    after = assess(pick.drivers, pick.requests, context.thresholds)
    action = wording.action(pick.policy, pick.level, decision.currency, pick.neighbour)
    outcome = _counts(after)
    return {
        "outcome": outcome | {"profit": pick.profit, "resolved": pick.resolved},
        "outcome_delta": {key: round(outcome[key] - was, 2) for key, was in _counts(now).items()},
        "report": (
            f"{decision.snapshot.zone}: {wording.state(now)}, {wording.counts(now)}. "
            f"{wording.capital(action)}; projected after one window: {wording.counts(after)}."
        ),
    }


def _measure(snapshot: Snapshot, statements: list[Statement], context: RunContext) -> AgentState:
    requests = correct(snapshot, statements, context.economics).requests
    imbalance = assess(snapshot.driver_count, requests, context.thresholds)
    return {
        "imbalance": imbalance,
        "imbalance_ratio": round(imbalance.ratio, 2),
        "imbalance_type": imbalance.type,
    }


def _preview(state: AgentState, context: RunContext) -> Preview | None:
    if "unread" not in state:
        return None
    snapshot, unread = state["snapshot"], state["unread"]
    tipped = _measure(snapshot, [*state.get("statements", ()), *unread], context)["imbalance"]
    tips = tipped.type not in ("balanced", state["imbalance_type"])
    seen = correct(snapshot, unread, context.economics).statements
    return Preview(statements=seen, tips_to=tipped if tips else None)


def _explained(explanation: Explanation) -> AgentState:
    return {
        "explanation": explanation.text,
        "explained_by": explanation.author,
        "explanation_problem": explanation.problem,
    }


def _counts(imbalance: Imbalance) -> dict[str, float]:
    return {
        "driver_count": imbalance.drivers,
        "rider_request_count": imbalance.requests,
        "imbalance_ratio": round(imbalance.ratio, 2),
    }
