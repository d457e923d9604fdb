"""Messages about many zones at once: a wide note's summary, an alert, the zone picker."""

from collections.abc import Sequence
from typing import NamedTuple

from agent import wording
from agent.imbalance import Imbalance
from agent.reading.findings import CITYWIDE, UNNAMED
from bot.cards import blocks
from bot.cards.blocks import Block, Click, Message, escape, quoted

ALL_OF_THESE = "**"
_PICKER_CHARS = 11_000  # The menu is nearly all of that message.
_DOTS = {"severe": "🔴", "moderate": "🟠", "mild": "🟡", "none": "🟢"}


class ZoneLine(NamedTuple):
    zone: str
    imbalance: Imbalance
    remark: str = ""  # Already escaped.

    def __str__(self) -> str:
        facts = f"{wording.counts(self.imbalance)}, {wording.state(self.imbalance)}"
        remark = f" · {self.remark}" if self.remark else ""
        return f"{_DOTS[self.imbalance.severity]} *{escape(self.zone)}* {facts}{remark}"


def place_name(zone: str) -> str:
    return "The whole city" if zone == CITYWIDE else zone


def names(zones: Sequence[str], limit: int = 5) -> str:
    more = f" and {len(zones) - limit:,} more" if len(zones) > limit else ""
    return ", ".join(escape(place_name(zone)) for zone in zones[:limit]) + more


def zone_list(title: str, lines: Sequence[ZoneLine], limit: int = 10) -> Block:
    shown = [str(line) for line in lines[:limit]]
    return blocks.listing(title, shown + [""] * (len(lines) - len(shown)), limit)


def opener(lines: Sequence[ZoneLine]) -> list[Block]:
    if not lines:
        return []
    menu = blocks.menu("Open a zone…", Click.OPEN_ZONE, ((each.zone, each.zone) for each in lines))
    rest = [blocks.context("For any other, type `/zone` and its name.")]
    return blocks.actions([menu]) + (rest if len(menu["options"]) < len(lines) else [])


def summary(
    covered: int, said: Sequence[str], lines: Sequence[ZoneLine], buttons: Sequence[Block]
) -> Message:
    title = f"This note covers {wording.count(covered, 'zone')}; {len(lines):,} imbalanced"
    parts = [blocks.header(title), blocks.listing("", said)]
    if lines:
        parts.append(zone_list("*Worst first*", lines))
    return blocks.message(title, parts + opener(lines) + blocks.actions(buttons))


def alert(news: str, lines: Sequence[ZoneLine], closed: Sequence[str], since: str) -> Message:
    if not lines:
        title = "No zone needs attention now"
    elif len(lines) == 1:
        title = f"{lines[0].zone} needs attention"
    else:
        title = f"{len(lines):,} zones need attention"
    parts = [blocks.header(title)]
    if lines:
        parts.append(zone_list("", lines))
    if closed:
        parts.append(blocks.listing("", closed, chars=1500))
    parts += [*opener(lines), blocks.context(f"{since} · {news} · updated in place")]
    worst = f", worst first: {names([each.zone for each in lines], 3)}" if lines[1:] else ""
    return blocks.message(escape(title) + worst, parts)


def picker(
    note_id: str, place: str, zones: Sequence[str], danger: str | None, ping: str
) -> Message:
    """`zones` are the candidates of an ambiguous name, or every zone when none was named."""
    if place == UNNAMED:
        question, everything = "Which zone is this about?", (place_name(CITYWIDE), str(CITYWIDE))
    else:
        question = f"Which zone is {quoted(place.removeprefix(UNNAMED))}?"
        everything = f"All {len(zones)} of these", ALL_OF_THESE
    if danger:
        question = f"🛑 *Possible emergency:* {quoted(danger)}\n{question} It goes on hold. {ping}"
    choices = [everything, *((zone, zone) for zone in zones)]
    values = ((label, f"{note_id} {value}") for label, value in choices)
    menu = blocks.menu("Pick a zone…", Click.PICK_ZONE, values, _PICKER_CHARS)
    partial = "Not every zone fits in this list. " if len(menu["options"]) < len(choices) else ""
    hint = blocks.context(f"{partial}You can also edit the note to name the zone.")
    return blocks.message(question.strip(), [blocks.section(question.strip(), menu), hint])
