"""A reading, with the times that people have since changed or cancelled."""

from agent.reading.findings import Finding, Reading
from storage.notes import Note


def with_new_times(note: Note, reading: Reading) -> Reading:
    if not note.times:
        return reading
    return reading.keeping(filter(None, (retimed(note, each) for each in reading.findings)))


def retimed(note: Note, finding: Finding) -> Finding | None:
    old = finding.span
    if old is None or old.words not in note.times:
        return finding
    new = note.times[old.words].span
    if new is None:
        return None
    if not finding.is_later:  # The "no event until 9" of "pushed back to 9" follows the start.
        new = new.model_copy(update={"starts_at": None, "ends_at": new.starts_at})
    return finding.model_copy(update={"span": new.model_copy(update={"words": old.words})})
