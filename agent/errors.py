"""Errors whose text is safe to show: one sentence, with no prompt, token or trace in it."""

from pydantic import ValidationError


class ZonebotError(Exception):
    """A failure that a person can act on."""


class ModelError(ZonebotError):
    """The model gave no usable answer. `answer` is what it did say, kept for inspection."""

    def __init__(self, reason: str, answer: str = "") -> None:
        super().__init__(reason)
        self.answer = answer


def first_problem(error: ValidationError) -> str:
    """Name the first invalid field without echoing its value, which may be a secret."""
    problem = error.errors()[0]
    where = ".".join(str(part) for part in problem["loc"])
    what = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        what = "there is no such setting"
    return f"{where}: {what}" if where else what
