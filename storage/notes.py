"""Operators' notes, the zones they are about, their readings, and fixes to those."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from agent.reading.findings import CITYWIDE, Places, Reading
from agent.zone import Flag, Flags
from storage.table import Table, new_id

# new: not yet looked at, or changed since.   kept: unread until one of its zones tips.
# queued: someone waits for its reading.      woken: was kept, and its zone has tipped.
# read, failed: the reader's answer.
# closed: needs no reading (chatter, a typed approval, refused or withdrawn).
NoteState = Literal["new", "kept", "queued", "woken", "read", "failed", "closed"]


@dataclass
class Note:
    id: str
    channel: str
    ts: str
    thread_ts: str  # Its own ts, unless it is a reply.
    author: str
    text: str
    at: float
    received_at: float
    mentions_bot: bool = False
    guest: bool = False
    edited_at: float = 0
    deleted: bool = False
    state: NoteState = "new"
    places: Places = field(default_factory=dict)
    picks: Places = field(default_factory=dict)  # Answers to "which zone?".
    replies: dict[str, str] = field(default_factory=dict)  # Outbox key: what it shows.
    implicit: bool = False  # Names no zone and shows no condition: answered only if it says one.
    problem: str | None = None

    @property
    def zones(self) -> list[str]:
        return list(dict.fromkeys(zone for zones in self.places.values() for zone in zones))

    def reply_key(self, index: int) -> str:
        return f"reply:{self.id}:{index}"


class Notes(Table[Note]):
    name, row = "notes", Note

    def find(self, channel: str, ts: str) -> Note | None:
        return self._first("WHERE channel = ? AND ts = ?", channel, ts)

    def answered_by(self, key: str) -> Note | None:
        """The note whose first reply has this outbox key."""
        return self.get(key.removeprefix("reply:").removesuffix(":0"))

    def oldest(self, state: NoteState) -> Note | None:
        return self._first("WHERE state = ? ORDER BY at", state)

    def count(self, state: NoteState) -> int:
        return int(self.db.value("SELECT count(*) FROM notes WHERE state = ?", state))

    def file(self, note: Note, state: NoteState, problem: str | None = None) -> None:
        """Set its state, and list it under each of its zones."""
        self.update(note, state=state, problem=problem, places=note.places, implicit=note.implicit)
        self.db.write("DELETE FROM note_zones WHERE note_id = ?", note.id)
        unread = state in ("kept", "queued", "woken", "failed")
        self.db.write_many(
            "INSERT INTO note_zones VALUES (?, ?, ?, ?)",
            [(zone, note.at, note.id, unread) for zone in note.zones if state != "closed"],
        )

    def about(self, zone: str, since: float, limit: int) -> list[Note]:
        return self._listed("zone IN (?, ?) AND z.at > ?", limit, zone, CITYWIDE, since)

    def unread(self, zone: str, since: float, limit: int = -1) -> list[Note]:
        return self._listed("unread AND zone IN (?, ?) AND z.at > ?", limit, zone, CITYWIDE, since)

    def zones_with_unread(self, since: float) -> set[str]:
        return set(self.db.column("SELECT zone FROM note_zones WHERE unread AND at > ?", since))

    def _listed(self, where: str, limit: int, *values: object) -> list[Note]:
        latest = f"SELECT note_id FROM note_zones z WHERE {where} ORDER BY z.at DESC LIMIT {limit}"
        return self._find(f"WHERE id IN ({latest}) ORDER BY at", *values)


@dataclass
class StoredReading:
    id: str
    note_id: str
    text: str  # The note as it stood when read.
    reader: str
    reading: Reading
    at: float


class Readings(Table[StoredReading]):
    name, row = "readings", StoredReading

    def keep(self, note: Note, reading: Reading, at: float) -> None:
        self.add(StoredReading(new_id(), note.id, note.text, reading.reader, reading, at))

    def of(self, note: Note, reader: str) -> StoredReading | None:
        where = "WHERE note_id = ? AND text = ? AND reader = ? ORDER BY rowid DESC"
        return self._first(where, note.id, note.text, reader)

    def latest(self, note: Note, reader: str) -> StoredReading | None:
        """Whatever the note's text was at the time."""
        return self._first("WHERE note_id = ? AND reader = ? ORDER BY rowid DESC", note.id, reader)


@dataclass
class Fix:
    id: str
    zone: str
    author: str
    at: float
    flags: Flags
    changed: list[Flag]
    note_id: str | None
    reading_id: str | None


class Fixes(Table[Fix]):
    name, row = "fixes", Fix

    def exists(self, note_id: str, zone: str) -> bool:
        return self._first("WHERE note_id = ? AND zone = ?", note_id, zone) is not None

    def between(self, start: float, end: float) -> Iterable[Fix]:
        return self._find("WHERE at >= ? AND at < ? ORDER BY at", start, end)
