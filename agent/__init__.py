"""Decides what a zone needs. Knows neither Slack nor SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.graph.build import build_agent
    from agent.policy.evaluate import evaluate_policy

__all__ = ["build_agent", "evaluate_policy"]

_HOMES = {"build_agent": "agent.graph.build", "evaluate_policy": "agent.policy.evaluate"}


def __getattr__(name: str) -> Any:
    # LangGraph takes a second to import, which `zonebot ingest` should not pay.
    if name not in _HOMES:
        raise AttributeError(f"module 'agent' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
