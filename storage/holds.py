"""Emergency holds, on a zone or on the whole city."""

from agent.reading.findings import CITYWIDE
from storage.rows import Row, Rows


class Hold(Row):
    zone: str
    reason: str
    author: str
    at: float
    note_id: str | None = None
    notice: str | None = None  # The outbox key of the message that told of it, if not a card.
    unsure: bool = False  # The leads are asked. Nothing starts, and nothing is ended yet.
    lifted_at: float | None = None
    lifted_by: str | None = None

    @property
    def citywide(self) -> bool:
        return self.zone == CITYWIDE


class Holds(Rows[Hold]):
    name, row = "holds", Hold

    def on(self, zone: str) -> Hold | None:
        """The zone's own hold, or else the city's. One that is sure comes first."""
        where = "lifted_at IS NULL AND zone IN (?, ?)"
        return self._first(where, zone, CITYWIDE, order=f"unsure, zone = '{CITYWIDE}', rowid")

    def in_force(self) -> list[Hold]:
        return self._where("lifted_at IS NULL", order="at")

    def since(self, zone: str, start: float) -> list[Hold]:
        """The zone's holds and the city's that were in force at any time from `start` on."""
        where = "zone IN (?, ?) AND coalesce(lifted_at, ?) >= ?"
        return self._where(where, zone, CITYWIDE, start, start)

    def of_note(self, note_id: str) -> list[Hold]:
        return self._where("note_id = ?", note_id)

    def under(self, notice: str) -> list[Hold]:
        return self._where("notice = ?", notice)
