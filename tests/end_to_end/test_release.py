"""What is shipped: the Procfile's line, the wheel, and what it says that it needs."""

import ast
import os
import re
import shlex
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import httpx

from bot import __version__
from bot.sandbox.workspace import OPERATOR
from tests.support.process import ROOT, environment, eventually, free_port
from tests.support.slack import FaultySlack, words

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PACKAGES = ("agent", "bot", "storage")


def answers_a_note(command, folder, variables):
    with FaultySlack() as slack:
        port, feed = free_port(), str(ROOT / "examples/snapshots.csv")
        settings = environment(**slack.settings() | {"port": port, "feed": feed}) | variables
        with subprocess.Popen(command, cwd=folder, env=settings) as process:
            try:
                eventually(slack.top_level)
                eventually(lambda: slack.sockets.connections)
                ts = slack.workspace.say(OPERATOR, "Stadium: game cancelled")["ts"]
                assert "Event: yes → no" in words(eventually(lambda: slack.replies(ts)))
                assert httpx.get(f"http://127.0.0.1:{port}/healthz").json()["ok"]
            finally:
                process.terminate()
    return process.returncode == 0


def test_the_procfiles_own_line_serves(tmp_path):
    line = (ROOT / "Procfile").read_text().removeprefix("web:")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    assert answers_a_note(shlex.split(line), tmp_path, {"PATH": path})


def test_the_wheel_has_every_file_of_the_packages(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = set(wheel.namelist())
    files = (path for name in PACKAGES for path in (ROOT / name).rglob("*") if path.is_file())
    assert {p.relative_to(ROOT).as_posix() for p in files if p.suffix != ".pyc"} <= shipped


def test_every_import_is_declared_with_a_lower_bound():
    extras = (each for name, each in PROJECT["optional-dependencies"].items() if name != "dev")
    bounded = (r for each in (PROJECT["dependencies"], *extras) for r in each if ">=" in r)
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in bounded}
    imported = {
        (node.module if isinstance(node, ast.ImportFrom) else alias.name).partition(".")[0]
        for name in PACKAGES
        for path in (ROOT / name).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    homes = packages_distributions()
    for module in imported - sys.stdlib_module_names - set(PACKAGES):
        assert {each.lower().replace("_", "-") for each in homes.get(module, [module])} & declared


def test_the_command_the_package_and_the_changelog_give_one_version():
    command = [sys.executable, "-m", "bot", "--version"]
    assert subprocess.check_output(command, env=environment(), text=True).split()[1] == __version__
    assert PROJECT["version"] == __version__
    assert f"## {__version__}" in (ROOT / "CHANGELOG.md").read_text("utf-8")
