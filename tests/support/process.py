"""The real `zonebot` process."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "bot"]


def is_setting(name):
    return name.startswith(("ZONEBOT_", "SLACK_", "OPENAI_")) or name == "PORT"


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not is_setting(name)}
    given = {
        name.upper() if is_setting(name.upper()) else f"ZONEBOT_{name.upper()}": str(value)
        for name, value in settings.items()
        if value is not None
    }
    return inherited | given | {"PYTHONPATH": str(ROOT)}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=60, pause=0.02):
    """Waits for a result. The limit only keeps a broken run from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(pause)
    return result


def start(folder, *arguments, **settings):
    with (folder / "log").open("a") as log:
        return subprocess.Popen(
            [*COMMAND, *arguments], cwd=folder, env=environment(**settings), stdout=log, stderr=log
        )


@contextmanager
def running(folder, *arguments, **settings):
    process = start(folder, *arguments, **settings)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGTERM)
        try:
            process.wait(30)
        finally:
            process.kill()


@contextmanager
def demo(folder, *arguments, **settings):
    """Yields the sandbox's URL."""
    port = free_port()
    with running(folder, "demo", "--port", str(port), *arguments, **settings) as process:
        eventually(lambda: "sandbox is at" in (folder / "log").read_text() or process.poll())
        assert process.poll() is None, (folder / "log").read_text()
        yield f"http://127.0.0.1:{port}"
