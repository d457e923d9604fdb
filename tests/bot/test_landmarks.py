import pytest

from bot.sandbox.workspace import OPERATOR
from tests.support.slack import controls, words
from tests.support.zones import STADIUM


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("MSG lets out at 10:30", "MSG"),
        ("FDR closed at 34th", "FDR"),
        ("Hell's Kitchen gridlock", "Hell's Kitchen"),
        ("crash on the Lincoln Tunnel approach", "Lincoln Tunnel"),
        ("pouring outside barclays", "barclays"),
    ],
)
def test_a_report_about_an_unknown_place_gets_one_question(shift, text, name):
    assert f"Which zone is “{name}” in?" in words(shift.card(text))


@pytest.mark.parametrize("text", ["Lunch at Sbarro, anyone?", "Priya is on break", "MSG was fun"])
def test_chatter_with_a_name_in_it_gets_nothing(shift, text):
    assert shift.replies(shift.say(text)) == []


@pytest.mark.parametrize("text", ["Sam says gridlock", "Ugh gridlock", "crash on the main road"])
def test_a_person_or_an_everyday_word_is_not_remembered_as_a_place(shift, text):
    shift.click(shift.card(text), "Pick a zone…", OPERATOR, "Downtown")

    assert shift.store.landmarks.all() == []


def test_the_answer_is_remembered_listed_and_forgotten(shift):
    first, second = shift.card("MSG lets out at 10:30"), shift.card("raining at MSG")

    shift.click(first, "Pick a zone…", OPERATOR, STADIUM)
    shift.restart()

    assert "Scheduled: Stadium Area" in words(first)
    assert "Wrong zone?" in controls(first)
    assert "Rain: no → yes" in words(second)
    assert "Stadium Area" in words(shift.card("msg gridlocked"))
    assert "*MSG* is in Stadium Area" in words(shift.zone("places"))
    assert "no place called" in words(shift.zone("forget Narnia"))
    assert "forgotten" in words(shift.zone("forget msg"))
    assert "Which zone" in words(shift.card("MSG gridlocked"))


def test_a_wrong_answer_is_forgotten_from_any_card_that_it_placed(shift):
    ts = shift.say("Hell's Kitchen gridlock")
    shift.say("Downtown", thread=ts)
    card = shift.card("raining in Hell's Kitchen")

    shift.click(card, "Wrong zone?", OPERATOR)

    assert "Pick a zone…" in controls(card)
    assert shift.store.landmarks.all() == []


def test_a_zone_named_outright_outranks_a_remembered_street(shift):
    shift.click(shift.card("crash on Broadway"), "Pick a zone…", OPERATOR, STADIUM)

    assert "Downtown" in words(shift.card("Downtown: crash on Broadway"))
    assert len(shift.replies(shift.say("rain downtown, and gridlock on Broadway"))) == 2
