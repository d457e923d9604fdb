"""Fix flags: an operator's word outranks any reading."""

from agent import wording
from agent.corrections import BY_HAND, Statement
from agent.reading.findings import RULES, Reading
from agent.zone import FLAGS, Flags
from bot.decisions import audit
from bot.decisions.deciding import decide
from bot.desk import Desk
from storage.decisions import Card
from storage.notes import Fix, Note
from storage.table import new_id

_JUST_AFTER = 1e-6


def fix_flags(desk: Desk, card: Card, shown: Flags, chosen: Flags, author: str) -> str | None:
    store, now = desk.store, desk.clock()
    if card.withdrawn:
        return "That card's note was changed or deleted, so nothing was fixed."
    note = store.notes.get(card.note_id)
    current = {s.flag: s for s in sorted(store.statements.in_force(card.zone, now, 0), key=_time)}
    disputed = {flag for flag, said in current.items() if said.rules_value is not None}
    # A flag left alone keeps following the feed.
    changed = [flag for flag in FLAGS if chosen[flag] != shown[flag] or flag in disputed]
    for flag in changed:
        # Dated with what it corrects: a misread note never described the zone at any time.
        corrected = [each.at for each in (current.get(flag), note) if each]
        statement = Statement(
            flag=flag,
            value=chosen[flag],
            evidence="",
            reader=BY_HAND,
            at=max(corrected) + _JUST_AFTER if corrected else now,
            expires_at=now + desk.note_seconds,
        )
        store.statements.add(card.zone, [statement], f"fix:{card.note_id}")
    reading = store.readings.of(note, desk.reader) if note else None
    reading_id = reading.id if reading else None
    store.fixes.add(
        Fix(new_id(), card.zone, author, now, chosen, changed, card.note_id, reading_id)
    )
    detail = ", ".join(wording.condition(flag, chosen[flag]) for flag in changed) or "confirmed"
    audit.record(desk, "fixed", card.zone, author, detail=detail)
    decide(desk, card, author)
    return None


def withdraw_outdated_fixes(desk: Desk, note: Note, rules: Reading) -> None:
    """A fix outlives a typo's repair, but not an edit that says something new of its flag."""
    if before := desk.store.readings.latest(note, RULES):
        said = {(each.flag, each.value) for each in before.reading.findings}
        for each in rules.findings:
            if (each.flag, each.value) not in said:
                desk.store.statements.withdraw_flag(f"fix:{note.id}", each.flag)


def _time(statement: Statement) -> float:
    return statement.at
