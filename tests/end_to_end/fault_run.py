"""A seeded Friday night against the real process. `make faults` runs the long version."""

import json
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from bot.sandbox.workspace import LEAD, OPERATOR
from storage.store import Store
from tests.support.models import ModelServer
from tests.support.process import eventually, start
from tests.support.slack import FaultySlack, action, controls, words

NEWS = ["raining", "gridlocked", "dry now", "concert letting out", "roads are clear"]
OTHER_ZONES = 20


class Night:
    def __init__(self, folder, slack, model, seed):
        self.folder, self.slack, self.model = folder, slack, model
        self.dice, self._fault_dice = random.Random(seed), random.Random(seed + 1)
        self.faults, self.stormy, self.process = Counter(), True, None
        self.notes, self.chatter, self.to_approve = [], [], []
        slack.retry_after, slack.choose_fault = 1, self._choose_fault

    def _choose_fault(self, method):
        if self.stormy and self._fault_dice.random() < 0.06:
            fault = self._fault_dice.choice(["429", "500", "lost"])
            self.faults[fault] += 1
            return fault
        return None

    def boot(self):
        settings = {"model": "ollama", "model_url": self.model.url, "catch_up_seconds": 3}
        self.process = start(self.folder, "run", **self.slack.settings(), **settings)

    def await_connection(self):
        def connected():
            if self.process.poll() is not None:  # Slack refused it four times running.
                self.boot()
            return self.slack.sockets.connections

        eventually(connected)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.faults["kill -9"] += 1
        eventually(lambda: not self.slack.sockets.connections)
        self.boot()

    def post(self, zone, approve):
        workspace = self.slack.workspace
        note = workspace.say(OPERATOR, f"Sector {zone}: {self.dice.choice(NEWS)}")
        self.notes.append(note["ts"])
        if approve:
            self.to_approve.append(note["ts"])
        if self.dice.random() < 0.1:
            self.faults["redelivery"] += 1
            workspace.emit(dict(workspace.messages[self.dice.choice(self.notes)]))
        if self.dice.random() < 0.1:
            self.chatter.append(workspace.say(OPERATOR, "anyone for pizza")["ts"])

    def disturb(self):
        roll = self.dice.random()
        if roll < 0.015:
            self.faults["dropped socket"] += 1
            self.slack.sockets.drop()
        elif roll < 0.1:
            self.model.status = self.dice.choice([200, 200, 503])
            self.slack.receiver_status = self.dice.choice([200, 200, 503])
            self.faults["model down"] += self.model.status != 200
            self.faults["receiver down"] += self.slack.receiver_status != 200

    def click(self):
        """As an impatient lead does: again and again, until the card shows that it worked."""
        for ts in list(self.to_approve):
            for card in self.slack.replies(ts):
                with self.slack.workspace.lock:
                    label = next((x for x in ("Approve", "Retry") if x in controls(card)), None)
                    clicked = label and action(card, label)
                if "Approved by" in words(card):
                    self.to_approve.remove(ts)
                elif clicked and self.slack.sockets.connections:
                    with suppress(TimeoutError):
                        self.slack.workspace.click(LEAD, card["ts"], clicked)
        return not self.to_approve

    def starts(self):
        ids = defaultdict(set)
        for headers, body, _ in self.slack.webhooks:
            if (event := json.loads(body))["type"] == "action.started":
                ids[event["data"]["action_id"]].add(headers["webhook-id"])
        return ids


def fault_run(folder, notes, approvals, kills, seed=1):
    store = Store(folder / "zonebot.db")
    zones = range(approvals + OTHER_ZONES)
    store.snapshots.add([(f"Sector {n}", time.time(), 10, 16, False, False, "none") for n in zones])
    with FaultySlack() as slack, ModelServer() as model:
        night = Night(folder, slack, model, seed)
        approved_at = dict(zip(night.dice.sample(range(notes), approvals), zones, strict=False))
        killed_at = set(night.dice.sample(range(notes), kills))
        night.boot()
        try:
            night.await_connection()
            for step in range(notes):
                other = approvals + night.dice.randrange(OTHER_ZONES)
                night.post(approved_at.get(step, other), step in approved_at)
                night.disturb()
                time.sleep(night.dice.uniform(0, 0.08))
                if step % 5 == 0:
                    night.click()
                if step in killed_at:
                    night.kill()
                elif step - 3 in killed_at:  # Three notes arrive while it is down.
                    night.await_connection()
            night.stormy, model.status, slack.receiver_status = False, 200, 200
            night.await_connection()
            eventually(night.click, 300, pause=0.5)
            eventually(lambda: all(map(slack.replies, night.notes)), 300, pause=0.5)
            eventually(lambda: not (store.outbox.waiting() or store.deliveries.waiting()), 300)
            began = time.monotonic()
            night.process.terminate()
            assert night.process.wait(30) == 0
            drained = time.monotonic() - began
        finally:
            night.process.kill()
        return check(night, store, approvals) | {"seconds to drain": round(drained, 1)}


def check(night, store, approvals):
    slack, actions = night.slack, {each.id for each in store.actions.all()}
    heard = {e["data"]["action_id"] for e in slack.delivered() if e["type"] == "action.started"}
    log = (night.folder / "log").read_text()
    assert Counter(len(slack.replies(ts)) for ts in night.notes) == {1: len(night.notes)}
    assert not any(map(slack.replies, night.chatter))
    assert slack.top_level() == []
    assert len(actions) == approvals
    assert heard == actions
    assert all(len(ids) == 1 for ids in night.starts().values())
    assert store.db.integrity() == "ok"
    assert slack.workspace.bot_token not in log
    assert slack.workspace.app_token not in log
    return {"notes": len(night.notes), "approvals": len(actions), **night.faults}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        seed = int(sys.argv[1]) if sys.argv[1:] else 1
        print(json.dumps(fault_run(Path(folder), 1000, 100, 50, seed), indent=2))
