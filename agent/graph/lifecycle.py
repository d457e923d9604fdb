"""The one lifecycle around every step: started, then completed or failed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from agent.errors import ZonebotError, first_problem
from agent.graph.state import Event, RunContext


@contextmanager
def lifecycle(node: str, context: RunContext) -> Iterator[None]:
    context.sink(Event(context.run_id, node, "started"))
    began = time.perf_counter()
    try:
        yield
    except Exception as error:
        safe = _safe(node, error)
        context.sink(Event(context.run_id, node, "failed", time.perf_counter() - began, str(safe)))
        raise safe from None
    context.sink(Event(context.run_id, node, "completed", time.perf_counter() - began))


def _safe(node: str, error: Exception) -> ZonebotError:
    if isinstance(error, ZonebotError):
        return error
    if isinstance(error, ValidationError):
        return ZonebotError(f"The zone is not valid: {first_problem(error)}.")
    return ZonebotError(f"The step {node} failed with {type(error).__name__}.")
