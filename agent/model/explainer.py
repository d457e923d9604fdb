"""The model's explanation, shown only when it agrees with the table."""

from contextlib import suppress

from langchain_core.messages import BaseMessage

from agent.decision import Decision
from agent.errors import ModelError
from agent.explanation import Explanation, contradiction, explain
from agent.model import prompts
from agent.model.calls import Model, text_of
from agent.model.connect import WARM_UP_SECONDS


def explain_by_model(model: Model, decision: Decision) -> tuple[Explanation, list[BaseMessage]]:
    """The model sees the decision's facts and never the note, so a note cannot steer it."""
    question = prompts.explanation_request(decision)
    try:
        reply = model.write([*prompts.prefix(), question])
    except ModelError as error:
        return Explanation(text=explain(decision), problem=str(error)), [question]
    text = " ".join(text_of(reply).split())
    if why := contradiction(text, decision):
        problem = f"the model's was withheld because {why}"
        return Explanation(text=explain(decision), problem=problem), [question, reply]
    return Explanation(text=text, author=model.name), [question, reply]


def warm_up(model: Model) -> None:
    """Load the model and cache the shared prefix. A failure will show on the first note's card."""
    with suppress(ModelError):
        model.write([*prompts.prefix(), prompts.note_request("Good evening", [])], WARM_UP_SECONDS)
