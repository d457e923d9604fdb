import os

import pytest
from hypothesis import HealthCheck, settings

from bot.settings import NAMES
from tests.support.models import ModelServer
from tests.support.shift import STADIUM, Shift

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _away_from_the_developers_settings(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in set(NAMES.values()) & set(os.environ):
        monkeypatch.delenv(name)


@pytest.fixture
def empty_shift(tmp_path):
    shift = Shift(tmp_path)
    yield shift
    shift.close()


@pytest.fixture
def shift(empty_shift):
    """The stadium is severely short, downtown is a little short, and Old Town is balanced."""
    empty_shift.snapshot(STADIUM, 4, 14, event=True)
    empty_shift.snapshot("Downtown", 10, 15)
    empty_shift.snapshot("Old Town", 10, 11)
    return empty_shift


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server
