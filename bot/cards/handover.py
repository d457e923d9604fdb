"""The handover: all of the open work, and all that the shift decided."""

import json
from collections.abc import Iterator, Sequence

from bot.cards import blocks, overview
from bot.cards.blocks import Block, Message
from bot.cards.board import Board, audit_line, open_work, worst_zones
from storage.records import AuditEntry

_SECTION_CHARS = 2800
_MESSAGE_CHARS = 11_000


def handover(
    board: Board, decided: Sequence[AuditEntry], since: float, outlook: Sequence[str]
) -> list[Message]:
    """As many messages as it takes. Those after the first go in its thread."""
    config = board.config
    title = " · ".join(filter(None, ["Shift handover", overview.city_name(board.city)]))
    lists = {name: [item.line for item in items] for name, items in open_work(board).items()}
    lists[f"Decided since {config.clock_time(since, board.at)}"] = [
        audit_line(entry, config, with_zone=True) for entry in decided
    ]
    parts = [part for name, lines in lists.items() for part in _sections(name, lines)]
    pages = [[blocks.header(title), blocks.context(board.feed + board.money)]]
    for part in [
        *parts,
        worst_zones(board),
        blocks.listing("*Usual shortages in the next 8 hours*", outlook),
    ]:
        if len(json.dumps([*pages[-1], part], ensure_ascii=False)) > _MESSAGE_CHARS:
            pages.append([])
        pages[-1].append(part)
    if pages[1:]:
        pages[0].append(blocks.context("The rest is in the thread."))
    return [blocks.message(title, page) for page in pages]


def _sections(title: str, lines: Sequence[str]) -> Iterator[Block]:
    text = f"*{title}*"
    for line in lines or ["Nothing."]:
        if len(text) + len(line) >= _SECTION_CHARS:
            yield blocks.section(text)
            text = f"*{title}*, continued"
        text += f"\n{line}"
    yield blocks.section(text)
