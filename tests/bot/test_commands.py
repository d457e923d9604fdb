import pytest

from bot.sandbox.workspace import LEAD, OPERATOR
from tests.support.slack import controls, words


def test_zone_lists_the_worst_first_in_private(shift):
    answer = shift.zone()

    assert answer["only_for"] == OPERATOR
    assert words(answer).index("Stadium Area") < words(answer).index("Downtown")
    assert "Old Town" not in words(answer)
    assert shift.slack.top_level() == []


@pytest.mark.parametrize("channel", ["G0PRIVATE", "D0DIRECT"])
def test_zone_answers_where_the_bot_is_not_a_member(shift, channel):
    assert words(shift.zone("stadum", channel=channel)).startswith("Stadium Area: surge pricing")


def test_a_zones_card_shows_its_notes_and_the_action_in_force(shift):
    shift.click(shift.card("game is on at the stadium"), "Approve")

    text = words(shift.zone("stadium"))

    assert "*Notes in force*" in text
    assert "in force until 21:15 UTC" in text


def test_a_lead_can_approve_the_live_proposal_from_zone(shift):
    card = shift.card("game is on at the stadium")

    shift.click(shift.zone("stadium", LEAD), "Approve")

    assert "*applied*" in words(card)


@pytest.mark.parametrize(
    ("supposed", "shown"),
    [
        ("it rains", "Rain: no → yes"),
        ("the game is cancelled?", "Event: yes → no"),
        ("traffic gets heavy", "Traffic: none → heavy"),
        ("aliens land", "found no rain, event or traffic"),
    ],
)
def test_a_what_if_stores_and_proposes_nothing(shift, supposed, shown):
    changes = shift.store.db.value("SELECT total_changes()")

    answer = shift.zone(f"stadium what if {supposed}")

    assert shown in words(answer)
    assert list(controls(answer)) == ["Share in this channel"]
    assert shift.store.db.value("SELECT total_changes()") == changes


def test_sharing_posts_the_answer_without_buttons(shift):
    shift.click(shift.zone("stadium"), "Share in this channel", OPERATOR)

    [shared] = shift.slack.top_level()
    assert words(shared).startswith("Stadium Area: surge pricing")
    assert controls(shared) == {}


def test_history_says_who_did_what(shift):
    shift.click(shift.card("game is on at the stadium"), "Approve")

    assert f"*approved* surge pricing at 2x by <@{LEAD}>" in words(shift.zone("stadium history"))


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("sport stad", "Stadium Area"),
        ("hrabour frnt view", "Harbor Front"),
        ("hold stadium", "add a reason"),
        ("hold", "Name a zone"),
        ("snooze stadium forever", "up to 24 hours"),
        ("stadium dance", "/zone help"),
        ("suburbs", "North Suburbs, South Suburbs"),
    ],
)
def test_an_unclear_command_says_what_to_type(shift, text, hint):
    assert hint in words(shift.zone(text))
    assert shift.audit() == []
