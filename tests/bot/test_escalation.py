import pytest

from bot.sandbox.workspace import LEAD, OPERATOR
from tests.support.zones import STADIUM

BACKUP = "U0BACKUP"


@pytest.fixture(autouse=True)
def _with_a_backup(shift):
    shift.restart({"escalation": {"to": [BACKUP], "after_minutes": 5}})


@pytest.mark.parametrize(
    "note", ["raining at the stadium", "shots fired at the stadium", "gas leak, people evacuating"]
)
def test_what_no_lead_answers_goes_to_the_backup_once(shift, note):
    ts = shift.say(note)
    shift.say("anyone?", OPERATOR, ts)
    shift.wait(4)
    assert shift.slack.notified(BACKUP) == []

    for _ in range(3):
        shift.restart()
        shift.wait(2)

    assert len(shift.slack.notified(BACKUP)) == 1


def test_a_hold_by_command_goes_to_the_backup_unless_a_lead_placed_it(shift):
    shift.zone("hold downtown fire", LEAD)
    shift.zone("hold stadium fire", OPERATOR)

    shift.wait(6)

    [call] = shift.slack.notified(BACKUP)
    assert STADIUM in call


def test_the_backup_hears_nothing_that_is_mild_decided_or_answered(shift):
    shift.say("Downtown: dry")
    shift.click(shift.card("raining at the stadium"), "Approve")
    shift.say("on it", LEAD, shift.say("shots fired in Old Town"))

    shift.wait(6)

    assert shift.slack.notified(BACKUP) == []


def test_the_backup_may_decide(shift):
    shift.click(shift.card("raining at the stadium"), "Approve", BACKUP)

    assert shift.slack.delivered()[0]["data"]["approver"] == BACKUP
