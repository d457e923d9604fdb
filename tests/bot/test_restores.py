"""Yesterday's database meets today's channel."""

import pytest

from bot.sandbox.workspace import LEAD, OPERATOR
from tests.support.slack import words
from tests.support.zones import STADIUM


@pytest.fixture(params=["zonebot backup", "a replica"])
def restored(request, shift, tmp_path):
    """The backup lacks an emergency that was lifted, answered notes, and a hold still in force."""
    shift.catch_up()
    copy = tmp_path / "copy.db"
    if request.param == "a replica":
        shift.store.db.backup(copy)
    else:
        shift.store.back_up(copy, shift.now)
    shift.wait(10)
    shift.click(shift.card("Shots fired downtown"), "Lift hold")
    shift.answered = [shift.say(f"raining in Old Town, check {n}") for n in range(15)]
    shift.wait(20 * 60)
    shift.zone("hold stadium gas leak")
    shift.wait(10)
    shift.restart(db=copy)
    shift.catch_up()
    shift.snapshot(STADIUM, 4, 14)
    return shift


def test_the_channel_is_told_of_the_gap_and_of_a_hold_that_was_lost(restored):
    restored.catch_up()
    [news] = restored.offering("Resume")
    assert "I have no record of" in words(news)
    assert STADIUM in words(news).partition("unknown to me")[2]


def test_what_was_answered_is_left_alone(restored):
    assert [len(restored.replies(ts)) for ts in restored.answered] == [1] * 15
    assert restored.store.holds.in_force() == []


def test_nothing_starts_until_a_lead_has_resumed_even_after_a_restart(restored):
    card, [news] = restored.card("raining at the stadium"), restored.offering("Resume")
    restored.click(news, "Resume", OPERATOR)
    restored.restart()
    restored.click(card, "Approve")
    assert "restored from a backup" in restored.told(LEAD)
    assert restored.slack.delivered() == []
    restored.click(news, "Resume")
    restored.click(card, "Approve")
    assert len(restored.slack.delivered()) == 1


def test_a_restart_is_no_restore(shift):
    shift.catch_up()
    shift.click(shift.card("raining at the stadium"), "Approve")
    shift.poll()
    shift.wait(10)
    shift.restart()
    shift.catch_up()
    assert shift.offering("Resume") == []
