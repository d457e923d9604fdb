import sys

import pytest

from bot.__main__ import main
from bot.settings import NAMES
from tests.support.shift import Shift
from tests.support.zones import STADIUM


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
def zonebot(monkeypatch, capsys):
    """Runs a command. Returns its output, and its error sentence if it failed."""

    def run(*arguments, **settings):
        for name, value in settings.items():
            monkeypatch.setenv(NAMES[name], str(value))
        monkeypatch.setattr(sys, "argv", ["zonebot", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        run.stderr = (captured := capsys.readouterr()).err
        return captured.out, ended.value.code or None

    return run
