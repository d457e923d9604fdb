"""What a person waits for while the real process has 200 zones' worth of work in hand."""

import statistics
import time

from bot.sandbox.workspace import OPERATOR
from storage.store import Store
from tests.benchmarks.replies import bot
from tests.support.process import eventually

ZONES = [f"Sector {n}" for n in range(200)]
# The first needs no database. The second takes the same lock as the bulk work, and runs the graph.
COMMANDS = ("help", "sector 7")


def acks_during_a_poll_and_a_citywide_hold(folder):
    def ack(text):
        began = time.perf_counter()
        slack.workspace.command(OPERATOR, text)
        return time.perf_counter() - began

    def acks_until(done):
        rounds = []
        while not (rounds and done()):
            rounds.append([ack(text) for text in COMMANDS])
            time.sleep(0.02)
        return list(zip(*rounds, strict=True))

    def slowest_acks_during(event):
        event()
        ends = time.monotonic() + 3  # Long enough for a poll.
        times = acks_until(
            lambda: time.monotonic() > ends and not store.agenda.waiting(time.time())
        )
        return [max(each) for each in times]

    def every_pick_changes():
        store.snapshots.add([(zone, time.time(), 10, 60, False, True, "none") for zone in ZONES])

    with bot(folder, ZONES, poll_seconds=2) as (slack, _):
        store = Store(folder / "zonebot.db")
        for zone in ZONES:
            slack.workspace.say(OPERATOR, f"{zone}: dry")
            time.sleep(0.02)
        eventually(lambda: len(store.decisions.live()) == len(ZONES) and not store.outbox.waiting())
        ends = time.monotonic() + 3
        idle = [statistics.median(each) for each in acks_until(lambda: time.monotonic() > ends)]
        poll = slowest_acks_during(every_pick_changes)
        assert len(store.decisions.live()) == len(ZONES)
        hold = slowest_acks_during(lambda: ack("hold citywide flood"))
        assert store.decisions.live() == []
    lines = [
        f"/zone {text}: {i * 1e3:.0f} ms idle, "
        f"at most {p * 1e3:.0f} in a poll and {h * 1e3:.0f} in a hold"
        for text, i, p, h in zip(COMMANDS, idle, poll, hold, strict=True)
    ]
    met = all(max(p, h) <= max(10 * i, 0.25) for i, p, h in zip(idle, poll, hold, strict=True))
    return "; ".join(lines), met


def emergency_behind_two_hundred_notes(folder):
    with bot(folder, ZONES, posts_per_second=1) as (slack, _):
        store = Store(folder / "zonebot.db")
        for zone in ZONES:
            slack.workspace.say(OPERATOR, f"{zone}: pouring rain")
        eventually(lambda: len(store.notes.all()) == len(ZONES) and len(slack.posts) > 4)
        began, before = time.perf_counter(), len(slack.posts)
        waiting = len(ZONES) - before
        ts = slack.workspace.say(OPERATOR, "shots fired at Sector 199")["ts"]
        eventually(lambda: slack.replies(ts), 300)
        seconds = time.perf_counter() - began
        ahead = next(n for n, post in enumerate(slack.posts[before:]) if "on hold" in post)
    return f"{ahead} of {waiting} waiting cards went ahead of it; {seconds:.1f} s", ahead == 0
