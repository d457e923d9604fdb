"""Whatever people do, in whatever order, the guardrails hold."""

import copy
import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from bot.sandbox.workspace import GUEST, LEAD, OPERATOR, SECOND_LEAD
from tests.support.shift import Shift
from tests.support.slack import controls

CAPS = {"Airport": 1.4, "Downtown": 2.0}
ZONE = st.sampled_from(sorted(CAPS))
NEWS = st.sampled_from(["raining", "dry", "gridlocked", "concert on", "shots fired", "roads clear"])
PERSON = st.sampled_from([LEAD, LEAD, SECOND_LEAD, OPERATOR, GUEST])
INDEX = st.integers(0, 5)


class FridayNight(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.shift = Shift(self.folder)
        self.shift.restart({"zones": {zone: {"surge_cap": cap} for zone, cap in CAPS.items()}})
        self.notes, self.seen = [], []  # `seen` keeps old copies of cards, as open phones do.
        for zone in CAPS:
            self.shift.snapshot(zone, 20, 36)
            self.note(zone, "dry")

    def teardown(self):
        self.shift.close()
        shutil.rmtree(self.folder)

    @rule(zone=ZONE, news=NEWS)
    def note(self, zone, news):
        self.notes.append(self.shift.say(f"{zone}: {news}"))

    @precondition(lambda self: self.notes)
    @rule(index=INDEX, zone=ZONE, news=st.none() | NEWS)
    def edit_or_delete(self, index, zone, news):
        ts = self.notes[index % len(self.notes)]
        if news:
            self.shift.edit(ts, f"{zone}: {news}")
        else:
            self.shift.delete(ts)
            self.notes.remove(ts)

    @rule(index=INDEX, user=PERSON)
    def approve(self, index, user):
        self._click("Approve", index, user)

    @rule(
        index=INDEX,
        user=PERSON,
        label=st.sampled_from(["Extend", "End now", "Lift hold", "Check again"]),
    )
    def click(self, index, user, label):
        self._click(label, index, user)

    @precondition(lambda self: self.notes)
    @rule(user=PERSON, typed=st.sampled_from(["approve", "reject no"]))
    def type_a_verdict(self, user, typed):
        self.shift.say(typed, user, self.notes[-1])

    @rule(
        user=PERSON,
        verb=st.sampled_from(["hold", "release", "release"]),
        zone=ZONE | st.just("citywide"),
    )
    def hold_or_release(self, user, verb, zone):
        self.shift.zone(f"{verb} {zone} because", user)

    @rule(zone=ZONE, requests=st.sampled_from([8, 20, 30, 90]), minutes=st.sampled_from([0, 8, 16]))
    def time_passes(self, zone, requests, minutes):
        self.shift.wait(minutes)
        self.shift.snapshot(zone, 20, requests)
        self.shift.poll()

    @rule()
    def restart(self):
        self.shift.restart()

    def _click(self, label, index, user):
        for message in self.shift.workspace.messages.values():
            if controls(message) and message not in self.seen:
                self.seen.append(copy.deepcopy(message))
        if offering := [card for card in reversed(self.seen) if label in controls(card)]:
            self.shift.click(offering[index % len(offering)], label, user)

    @invariant()
    def the_receiver_never_has_two_actions_or_one_without_a_lead_over_the_cap_or_on_hold(self):
        running = {}
        for event in self.shift.slack.delivered():
            data = event["data"]
            assert data["approver"] in (LEAD, SECOND_LEAD)
            assert data["policy"] != "surge_pricing" or data["level"] <= CAPS[data["zone"]]
            if event["type"] == "action.started":
                assert data["zone"] not in running
                running[data["zone"]] = data["action_id"]
            elif event["type"] == "action.ended":
                assert running.pop(data["zone"]) == data["action_id"]
        store = self.shift.store
        assert running == {action.zone: action.id for action in store.actions.all_in_force()}
        assert not any(store.holds.on(zone) for zone in running)

    @invariant()
    def nothing_has_broken(self):
        assert not any("log reference" in m["text"] for m in self.shift.workspace.messages.values())


TestFridayNight = FridayNight.TestCase
TestFridayNight.settings = settings(max_examples=20, stateful_step_count=25)
