"""The open work of a shift: on the Home tab with its buttons, and in a handover without."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from agent import wording
from agent.decision import Decision
from agent.policy.responses import Policy
from bot.cards import blocks, overview
from bot.cards.blocks import Block, Click, Message, escape, quoted
from bot.cards.buttons import action_buttons, proposal_buttons
from bot.cards.grounds import action_text
from bot.cards.overview import ZoneLine
from bot.config import Config
from storage.actions import Action, Hold
from storage.decisions import StoredDecision
from storage.records import AuditEntry
from storage.watching import Snooze

_WITH_BUTTONS = 12  # Of each kind: three kinds of two blocks each stay under Home's 100.
_HANDOVER_CHARS = 1400


@dataclass(frozen=True)
class Board:
    zones: Sequence[ZoneLine]
    proposals: Sequence[tuple[StoredDecision, Decision, str | None]]  # With a link to the card.
    actions: Sequence[Action]
    holds: Sequence[Hold]
    snoozes: Sequence[Snooze]
    feed: str


def home(board: Board, config: Config) -> Block:
    parts = [blocks.header("The city now"), blocks.context(board.feed)]
    buttons = {
        "On hold": [[blocks.button("Lift hold", Click.LIFT_HOLD, h.id)] for h in board.holds],
        "Waiting for a lead": [
            proposal_buttons(stored.id, decision)
            for stored, decision, _ in board.proposals[:_WITH_BUTTONS]
        ],
        "In force": [action_buttons(action) for action in board.actions],
    }
    for title, lines in _open_work(board, config).items():
        if not lines and title not in ("Waiting for a lead", "In force"):
            continue
        parts += [
            {"type": "divider"},
            blocks.section(f"*{title}*" + ("" if lines else "\nNothing.")),
        ]
        clickable = buttons.get(title, [])[:_WITH_BUTTONS]
        for line, elements in zip(lines, clickable, strict=False):
            parts += [blocks.section(line), *blocks.actions(elements)]
        if rest := lines[len(clickable) :]:
            parts.append(blocks.listing("", rest))
    parts += [{"type": "divider"}, _worst(board), *overview.opener(board.zones)]
    return {"type": "home", "blocks": parts}


def handover(board: Board, decided: Sequence[AuditEntry], since: float, config: Config) -> Message:
    parts = [blocks.header("Shift handover"), blocks.context(board.feed)]
    lists = _open_work(board, config) | {
        f"Decided since {config.clock_time(since)}": [
            f"{overview.names([entry.zone])}: {audit_line(entry, config, ping=False)}"
            for entry in decided
        ]
    }
    for title, lines in lists.items():
        parts.append(blocks.listing(f"*{title}*", lines or ["Nothing."], chars=_HANDOVER_CHARS))
    return blocks.message("Shift handover", [*parts, _worst(board)])


def audit_line(entry: AuditEntry, config: Config, ping: bool = True) -> str:
    """A mention in a new message would ping people for their own old clicks."""
    what = ""
    if entry.policy:
        policy = cast(Policy, entry.policy)
        what = " " + escape(wording.action(policy, entry.level or 0, config.economics.currency))
    by = f" by {blocks.person(entry.actor)}" if ping and entry.actor != "zonebot" else ""
    detail = f", {quoted(entry.detail, 80)}" if entry.detail else ""
    day = f"{config.local(entry.at):%a}"
    return f"{day} {config.clock_time(entry.at)} *{entry.event}*{what}{by}{detail}"


def _worst(board: Board) -> Block:
    if not board.zones:
        return blocks.section("*Worst zones*\nNone is imbalanced.")
    return overview.zone_list("*Worst zones*", board.zones)


def _open_work(board: Board, config: Config) -> dict[str, list[str]]:
    when, currency = config.clock_time, config.economics.currency
    return {
        "On hold": [
            f"🛑 *{overview.names([hold.zone])}* since {when(hold.at)}: {quoted(hold.reason, 100)}"
            for hold in board.holds
        ],
        "Waiting for a lead": [
            f"*{blocks.link(url, escape(stored.zone))}*: "
            f"{escape(action_text(decision.pick, currency))}, "
            f"+{escape(wording.money(decision.gain(decision.pick), currency))} projected, "
            f"until {when(stored.expires_at)}"
            for stored, decision, url in board.proposals
        ],
        "In force": [
            f"*{escape(action.zone)}*: {escape(action_text(action.plan, currency))}, "
            f"ends {when(action.ends_at)}"
            for action in board.actions
        ],
        "Snoozed": [
            f"💤 *{escape(each.zone)}* until {when(each.until)}: {quoted(each.reason, 100)}"
            for each in board.snoozes
        ],
    }
