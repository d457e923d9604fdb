import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.models import ModelServer
from tests.support.process import is_setting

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
    for name in filter(is_setting, list(os.environ)):
        monkeypatch.delenv(name)


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server
