import gzip
import sqlite3
from contextlib import closing

import pytest

from bot.sandbox.workspace import LEAD
from storage.database import StorageError
from storage.rows import Rows
from storage.store import Store
from tests.support.process import ROOT
from tests.support.slack import words

RELEASED = sorted((ROOT / "tests/data/databases").glob("*.db.gz"))


def row_counts(path):
    with closing(sqlite3.connect(path)) as db:
        names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {
            n: db.execute(f"SELECT count(*) FROM {n}").fetchone()[0]
            for (n,) in names
            if n[0] != "_"
        }


@pytest.mark.parametrize("fixture", RELEASED, ids=lambda path: path.name)
def test_a_released_database_opens_whole_and_its_shift_carries_on(fixture, empty_shift, tmp_path):
    shift, path = empty_shift, tmp_path / "released.db"
    path.write_bytes(gzip.decompress(fixture.read_bytes()))
    before = row_counts(path)

    store = Store(path)

    assert all(before.values())
    assert before.items() <= row_counts(path).items()
    for table in vars(store).values():
        if isinstance(table, Rows):
            assert len(table.all()) == before.get(table.name, 0)
    shift.now += 60
    shift.restart(db=path)
    assert "in force until" in words(shift.zone("stadium"))
    assert "on hold" in words(shift.zone("airport"))
    shift.click(shift.zone("downtown", LEAD), "Approve")
    assert shift.slack.delivered()[0]["data"]["zone"] == "Downtown"


def test_a_database_from_a_newer_release_is_refused(tmp_path):
    Store(tmp_path / "z.db").db.write(
        "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('zonebot', 'm999')"
    )

    with pytest.raises(StorageError, match="newer zonebot"):
        Store(tmp_path / "z.db")


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "z.db").write_text("zone,drivers\n" * 100)

    with pytest.raises(StorageError, match="not a SQLite file"):
        Store(tmp_path / "z.db")
    assert (tmp_path / "z.db").read_text() == "zone,drivers\n" * 100


def test_a_failed_transaction_leaves_nothing_behind():
    store = Store(":memory:")

    def half_done():
        with store.transaction():
            store.bookmarks.set("a", 1)
            raise ValueError("stop")

    with pytest.raises(ValueError, match="stop"):
        half_done()
    assert store.bookmarks.get("a") is None
