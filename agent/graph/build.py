"""Wires the steps together."""

from collections.abc import Callable
from dataclasses import replace

from langchain_core.language_models import BaseChatModel
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from agent.graph import nodes
from agent.graph.lifecycle import lifecycle
from agent.graph.state import AgentInput, AgentState, RunContext
from agent.model.calls import Model
from agent.model.explainer import ModelExplainer
from agent.model.reader import ModelReader

Agent = CompiledStateGraph[AgentState, RunContext, AgentInput, AgentState]
_Step = Callable[[AgentState, RunContext], AgentState]


def build_agent(llm: BaseChatModel | Model | None = None) -> Agent:
    """The graph around any LangChain chat model, or around the rules when there is none.

    `build_agent(llm).invoke({"zone": {...}, "ops_note": "..."}, context=RunContext(...))`;
    the context is optional. A model that fails to read the note raises `ModelError`.
    """
    model = Model(llm) if isinstance(llm, BaseChatModel) else llm
    graph = StateGraph(AgentState, context_schema=RunContext, input_schema=AgentInput)
    default_context = RunContext()

    def add(step: _Step, then: _Step | None = None) -> None:
        def node(state: AgentState, runtime: Runtime[RunContext]) -> AgentState:
            context = runtime.context or default_context
            if model:
                context = replace(
                    context,
                    reader=context.reader or ModelReader(model),
                    explainer=context.explainer or ModelExplainer(model),
                )
            with lifecycle(step.__name__, context):
                return step(state, context)

        graph.add_node(step.__name__, node)
        if then:
            graph.add_edge(step.__name__, then.__name__)

    graph.add_edge(START, "detect_imbalance")
    add(nodes.detect_imbalance, nodes.classify_severity)
    add(nodes.classify_severity, nodes.set_candidates)
    add(nodes.set_candidates)
    graph.add_conditional_edges("set_candidates", nodes.route)
    add(nodes.trivial_do_nothing, nodes.simulate_and_report)
    add(nodes.reconcile_inputs, nodes.resolved_imbalance)
    add(nodes.resolved_imbalance, nodes.choose_best_policy)
    add(nodes.choose_best_policy, nodes.generate_explanation)
    add(nodes.generate_explanation, nodes.simulate_and_report)
    add(nodes.simulate_and_report)
    graph.add_edge("simulate_and_report", END)
    return graph.compile()
