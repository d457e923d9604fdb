"""One SQLite connection, shared by every thread behind one lock.

SQLite has a single writer anyway, and queries here take microseconds. Queueing on a lock is
quicker than SQLite's own sleep-and-retry, and makes each transaction see a still world. Threads
take turns, so bulk work done in small transactions never keeps a click waiting.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlite_utils

from agent.errors import ZonebotError
from storage.migrations import migrations

IN_MEMORY = ":memory:"
_BUSY_SECONDS = 10
_REMEDIES = {
    "SQLITE_FULL": "the disk is full; free some space and work resumes by itself",
    "SQLITE_IOERR": "the disk refused a write; check that it is not full or failing",
    "SQLITE_CANTOPEN": "it cannot be opened; check that its folder exists and is writable",
    "SQLITE_READONLY": "it is read-only; check the file's permissions",
    "SQLITE_NOTADB": "it is not a SQLite file; check ZONEBOT_DB",
    "SQLITE_CORRUPT": "it is damaged; restore a backup",
    "SQLITE_BUSY": "another program has held it locked for too long",
}


class StorageError(ZonebotError):
    """The database cannot be used for now. Nothing was half written."""


class Database:
    def __init__(self, path: Path | str) -> None:
        self.path = path
        self.on_commit: Callable[[], object] = lambda: None
        self.problem: str | None = None  # Why the last write failed, until one succeeds.
        self._lock, self._next_in_line = threading.Lock(), threading.Lock()
        self._holder: int | None = None
        with self._guarded():
            self._connection = sqlite3.connect(
                path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._db = db = sqlite_utils.Database(self._connection, execute_plugins=False)
            db.enable_wal()
            # An acknowledged note or approval must outlive a power cut, not only a crash.
            db.execute("PRAGMA synchronous = FULL")
            if migrations.pending(db):
                with self.transaction():
                    migrations.apply(db)
            elif len(migrations.applied(db)) > len(migrations.pending(_blank())):
                raise StorageError(f"The database {path} was written by a newer zonebot.")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. An inner transaction is part of the outer one."""
        with self._guarded():
            connection = self._connection
            if connection.in_transaction:
                yield
                return
            before = connection.total_changes
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                connection.execute("COMMIT")
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
            if connection.total_changes == before:
                return
            self.problem = None
        self.on_commit()

    def table(self, name: str) -> sqlite_utils.db.Table:
        """Write to it only inside a transaction."""
        return sqlite_utils.db.Table(self._db, name)

    def records(self, sql: str, *values: Any) -> list[dict[str, Any]]:
        with self._guarded():
            return list(self._db.query(sql, values))

    @staticmethod
    def slots(values: Sized) -> str:
        return ", ".join("?" * len(values))

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self._guarded():
            return self._connection.execute(sql, values).fetchall()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        return next(iter(self.column(sql, *values)), None)

    def write(self, sql: str, *values: Any) -> int:
        """Returns how many rows changed."""
        return self.write_many(sql, [values])

    def write_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> int:
        with self.transaction():
            return self._connection.executemany(sql, rows).rowcount

    def integrity(self) -> str:
        return "; ".join(self.column("PRAGMA integrity_check"))

    def backup(self, target: Path) -> None:
        """A consistent copy in one file, safe to take while another process writes."""
        with self._guarded(), closing(sqlite3.connect(target)) as copy:
            self._connection.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")

    def close(self) -> None:
        with self.turn():
            self._connection.close()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """The connection to oneself, without a transaction."""
        if self._holder == threading.get_ident():
            yield
            return
        # A bare lock lets the thread that has just let go take it again, ahead of any waiting.
        with self._next_in_line:
            self._lock.acquire()
        self._holder = threading.get_ident()
        try:
            yield
        finally:
            self._holder = None
            self._lock.release()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self.turn():
            try:
                yield
            except sqlite3.Error as error:
                code = getattr(error, "sqlite_errorname", "")
                remedy = next((v for k, v in _REMEDIES.items() if code.startswith(k)), None)
                if remedy is None:
                    raise
                self.problem = remedy
                raise StorageError(f"Cannot use the database {self.path}: {remedy}.") from None


def _blank() -> sqlite_utils.Database:
    return sqlite_utils.Database(memory=True, execute_plugins=False)
