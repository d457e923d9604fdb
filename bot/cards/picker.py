"""Asks which zone a note is about."""

from collections.abc import Sequence

from agent.reading.findings import CITYWIDE, UNNAMED, Place
from bot.cards import blocks
from bot.cards.blocks import Message, by, quoted
from bot.cards.clicks import Click, Target
from bot.cards.overview import place_name

ALL_OF_THESE = "**"
_PICKER_CHARS = 10_500  # The menu is nearly all of that message.


def picker(
    note_id: str, place: Place, zones: Sequence[str], danger: str | None, ping: str
) -> Message:
    """`zones` are the candidates of an ambiguous name, or every zone when none was named."""
    choices = [(zone, zone) for zone in zones]
    if place in (UNNAMED, CITYWIDE):
        question = "Which zone is this about?"
        choices.insert(min(len(choices), 10), (place_name(CITYWIDE), CITYWIDE))
    elif place.is_landmark:
        question = f"Which zone is {quoted(place.words)} in? I will remember."
    else:
        question = f"Which zone is {quoted(place.words)}?"
        choices.insert(0, (f"All {len(zones)} of these", ALL_OF_THESE))
    if danger:
        question = f"🛑 *Possible emergency:* {quoted(danger)}\n{question} It goes on hold. {ping}"
    values = ((label, Target(note_id, value)) for label, value in choices)
    menu = blocks.menu("Pick a zone…", Click.PICK_ZONE, values, _PICKER_CHARS)
    partial = "Not every zone fits in this list. " if len(menu["options"]) < len(choices) else ""
    return blocks.message(
        question.strip(),
        [
            blocks.section(question.strip()),
            *blocks.actions([menu, blocks.button("Dismiss", Click.DISMISS, Target(note_id))]),
            blocks.context(f"{partial}You can also reply with the zone's name."),
        ],
    )


def dismissed(note_id: str, user: str | None) -> Message:
    text = f"The question of which zone was dismissed {by(user)}."
    undo = blocks.button("Ask again", Click.UNDO_PICK, Target(note_id))
    return blocks.message(text, [blocks.section(text, undo)])


def unplaced_alarm(danger: str, ping: str) -> Message:
    return blocks.notice(
        f"🛑 *Possible emergency:* {quoted(danger)} Pick its zone in this thread. {ping}"
    )
