"""The model's queue: notes that people wait on, then woken notes, then explanations."""

import json
import logging
from collections.abc import Sequence

from langchain_core.messages import BaseMessage

from agent.errors import ModelError, ZonebotError
from agent.graph.lifecycle import lifecycle
from agent.graph.state import Event, RunContext
from agent.model.calls import Model
from agent.model.explainer import ModelExplainer
from agent.model.reader import read_by_model
from agent.reading.findings import Reading
from bot.decisions.showing import show
from bot.desk import Desk, Priority
from bot.notes import reading, replies
from storage.database import StorageError
from storage.decisions import StoredDecision
from storage.notes import Note

log = logging.getLogger(__name__)


def model_step(desk: Desk) -> bool:
    store = desk.store
    if note := store.notes.oldest("queued") or store.notes.oldest("woken"):
        try:
            _read(desk, note)
        except StorageError:
            raise
        except Exception:
            reading.give_up(desk, note.id)
        return True
    # A note still in triage may be about to need the model.
    if not store.notes.oldest("new") and (stored := store.decisions.next_to_explain()):
        _explain(desk, stored)
        return True
    return False


def _read(desk: Desk, asked: Note) -> None:
    store = desk.store
    events: list[Event] = []
    context = RunContext(sink=events.append)
    answer, exchange, problem = _ask(desk, desk.model, asked, context)
    with desk.work(Priority.NOTE):
        store.traces.add_events(desk.clock(), events)
        store.traces.add_messages(context.run_id, desk.clock(), exchange)
        if answer:
            store.readings.keep(asked, answer, desk.clock())
        note = store.notes[asked.id]
        if note.state not in ("queued", "woken") or note.text != asked.text:
            return  # Edited or deleted while the model read it.
        awaited = note.state == "queued"
        if answer:
            reading.apply(desk, note, answer)
        else:
            store.statements.withdraw(note.id)
            store.notes.file(note, "failed", problem)
        (replies.answer if awaited else reading.update_after_waking)(desk, note)


def _ask(
    desk: Desk, model: Model | None, note: Note, context: RunContext
) -> tuple[Reading | None, list[tuple[str, str]], str | None]:
    """The reading, the raw exchange, and why there is no reading."""
    if model is None:  # It was queued before a restart with the rules reader.
        return replies.rules_reading(desk, note), [], None
    if note.at <= desk.notes_in_force_since:
        return None, [], "it expired while waiting for the model"
    finder = desk.finder
    try:
        with lifecycle("reconcile_inputs", context):
            answer, exchange = read_by_model(
                model, note.text, finder.find(note.text), finder.vocabulary
            )
    except ZonebotError as error:
        log.warning("A note was not read: %s.", error, extra={"run_id": context.run_id})
        desk.metrics.model_failures.inc()
        raw = error.answer if isinstance(error, ModelError) else ""
        return None, [("human", note.text), ("ai", raw)], str(error)
    return answer, _raw(exchange), None


def _explain(desk: Desk, stored: StoredDecision) -> None:
    store, explanation = desk.store, stored.explanation
    events: list[Event] = []
    exchange: Sequence[BaseMessage] = []
    newest = store.decisions.on(store.cards[stored.card_id])
    seen = newest and newest.id == stored.id and stored.status not in ("replaced", "expired")
    if desk.model and stored.decision and seen:
        with lifecycle("generate_explanation", RunContext(stored.run_id, events.append)):
            explanation, exchange = ModelExplainer(desk.model).explain(stored.decision)
        if explanation.problem:
            log.warning("Templated: %s.", explanation.problem, extra={"run_id": stored.run_id})
            desk.metrics.model_failures.inc()
    with desk.work(Priority.ALERT):
        store.traces.add_events(desk.clock(), events)
        store.traces.add_messages(stored.run_id, desk.clock(), _raw(exchange))
        store.decisions.update(stored, explanation=explanation, wants_explanation=False)
        show(desk, store.cards[stored.card_id])


def _raw(exchange: Sequence[BaseMessage]) -> list[tuple[str, str]]:
    return [(m.type, m.text or json.dumps(getattr(m, "tool_calls", []))) for m in exchange]
