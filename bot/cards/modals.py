"""The dialogs: why a proposal is rejected, and the three flags by hand."""

from typing import Any

from agent import wording
from agent.zone import FLAGS, TRAFFIC_LEVELS, Flags
from bot.cards import blocks
from bot.cards.blocks import MAX_REASON, Block, Click


def _modal(title: str, parts: list[Block], **extra: Any) -> Block:
    return {"type": "modal", "title": blocks.plain(title, 24), "blocks": parts, **extra}


def _input(name: str, label: str, element: Block) -> Block:
    return {"type": "input", "block_id": name, "label": blocks.plain(label), "element": element}


def notice_modal(text: str) -> Block:
    return _modal("zonebot", [blocks.section(text)], close=blocks.plain("Close"))


def reject_modal(proposal_id: str) -> Block:
    reason = {"type": "plain_text_input", "action_id": "reason", "max_length": MAX_REASON}
    return _modal(
        "Reject this proposal",
        [_input("reason", "Why?", reason)],
        callback_id=Click.REJECT.value,
        private_metadata=proposal_id,
        submit=blocks.plain("Reject"),
    )


def fix_modal(card_id: str, zone: str, flags: Flags) -> Block:
    parts = [blocks.section(f"What is true in *{blocks.escape(zone)}* right now?")]
    for flag in FLAGS:
        values = TRAFFIC_LEVELS if flag == "traffic_level" else ("yes", "no")
        shown = wording.flag_value(flags[flag])
        menu = blocks.menu("Choose", flag, ((value, value) for value in values))
        menu["initial_option"] = blocks.option(shown, shown)
        parts.append(_input(flag, wording.FLAG_NAMES[flag].capitalize(), menu))
    return _modal(
        "Fix flags",
        parts,
        callback_id=Click.FIX_FLAGS.value,
        private_metadata=f"{card_id} {flags.model_dump_json()}",
        submit=blocks.plain("Recalculate"),
    )


def submitted_reason(view: Block) -> str:
    return str(view["state"]["values"]["reason"]["reason"]["value"] or "").strip()


def submitted_fix(view: Block) -> tuple[Flags, Flags]:
    """The flags that the dialog opened with, and those it was submitted with."""
    shown = view["private_metadata"].partition(" ")[2]
    values = view["state"]["values"]
    chosen = {flag: values[flag][flag]["selected_option"]["value"] for flag in FLAGS}
    return Flags.model_validate_json(shown), Flags.model_validate(chosen)
