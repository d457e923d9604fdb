"""Wires the steps together."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from langchain_core.language_models import BaseChatModel
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from agent.graph import nodes
from agent.graph.lifecycle import lifecycle
from agent.graph.state import AgentState, RunContext
from agent.model.calls import Model

Agent = CompiledStateGraph[AgentState, RunContext, AgentState, AgentState]
_Step = Callable[[AgentState, RunContext], AgentState]


def build_agent(llm: BaseChatModel | Model | None = None) -> Agent:
    """The graph around any LangChain chat model, or around the rules when there is none.

    `build_agent(llm).invoke({"zone": {...}, "ops_note": "..."}, context=RunContext(...))`;
    the context is optional. A model that fails to read the note raises `ModelError`.
    """
    model = Model(llm) if isinstance(llm, BaseChatModel) else llm
    graph = StateGraph(AgentState, context_schema=RunContext)
    default_context = RunContext()

    def add(name: str, step: _Step, then: str | None) -> None:
        def node(state: AgentState, runtime: Runtime[RunContext]) -> AgentState:
            context = runtime.context or default_context
            with lifecycle(name, context):
                return step(state, context)

        graph.add_node(name, node)
        if then:
            graph.add_edge(name, then)

    graph.add_edge(START, "detect_imbalance")
    add("detect_imbalance", nodes.detect_imbalance, "classify_severity")
    add("classify_severity", nodes.classify_severity, "set_candidates")
    add("set_candidates", nodes.set_candidates, None)
    graph.add_conditional_edges("set_candidates", _route)
    add("trivial_do_nothing", nodes.trivial_do_nothing, "simulate_and_report")
    add("reconcile_inputs", partial(nodes.reconcile_inputs, model=model), "resolved_imbalance")
    add("resolved_imbalance", nodes.resolved_imbalance, "choose_best_policy")
    add("choose_best_policy", nodes.choose_best_policy, "generate_explanation")
    explain = partial(nodes.generate_explanation, model=model)
    add("generate_explanation", explain, "simulate_and_report")
    add("simulate_and_report", nodes.simulate_and_report, END)
    return graph.compile()


def _route(state: AgentState) -> Literal["trivial_do_nothing", "reconcile_inputs"]:
    if state["imbalance_type"] == "balanced" and not state.get("full_check"):
        return "trivial_do_nothing"
    return "reconcile_inputs"
