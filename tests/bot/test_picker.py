import pytest

from bot.sandbox.workspace import LEAD, LEADS_GROUP, OPERATOR
from tests.support.slack import controls, words

CAMPUS = "University District"


@pytest.fixture
def picker(shift):
    shift.snapshot(CAMPUS, 10, 15)
    return shift.card("Pouring rain here")


def choices(picker):
    return [each["text"]["text"] for each in controls(picker)["Pick a zone…"]["options"]]


@pytest.mark.parametrize("typed", ["Campus", "it's the campus, sorry", "*uni*"])
def test_a_typed_zone_is_as_good_as_a_picked_one(shift, picker, typed):
    shift.say(typed, thread=picker["thread_ts"])

    assert shift.replies(picker["thread_ts"]) == [picker]
    assert words(picker).startswith(CAMPUS)
    assert "Rain: no → yes" in words(picker)


def test_a_typed_zone_can_be_corrected_edited_and_deleted(shift, picker):
    ts = picker["thread_ts"]
    first = shift.say("Campus", thread=ts)

    correction = shift.say("no sorry, downtown", thread=ts)
    assert words(picker).startswith("Downtown")
    shift.edit(correction, "Old Town")
    assert words(picker).startswith("Old Town")
    shift.delete(correction)
    assert words(picker).startswith(CAMPUS)
    shift.edit(first, "Airport")
    assert words(picker).startswith("Airport")
    shift.delete(first)

    assert "Which zone" in words(picker)


def test_a_wrong_pick_can_be_undone(shift, picker):
    shift.click(picker, "Pick a zone…", OPERATOR, "Downtown")

    shift.click(picker, "Wrong zone?", OPERATOR)

    assert "Rain:" not in words(shift.zone("downtown"))
    shift.click(picker, "Pick a zone…", OPERATOR, CAMPUS)
    assert shift.offering("Approve") == [picker]


def test_a_question_can_be_dismissed_and_asked_again(shift, picker):
    shift.click(picker, "Dismiss", OPERATOR)
    assert f"dismissed by <@{OPERATOR}>" in words(picker)

    shift.click(picker, "Ask again", OPERATOR)

    assert "Pick a zone…" in controls(picker)


def test_only_a_lead_dismisses_a_possible_emergency(shift):
    picker = shift.card("There's been a shooting, location to follow")

    shift.click(picker, "Dismiss", OPERATOR)
    assert "Possible emergency" in words(shift.home())
    shift.click(picker, "Dismiss", LEAD)

    assert "Possible emergency" not in words(shift.home())


def test_zones_that_the_words_hint_at_are_offered_first(shift, picker):
    suburbs = ["North Suburbs", "South Suburbs"]
    assert choices(shift.card("pouring in the suburbs"))[:2] == suburbs

    shift.say("suburbs", thread=picker["thread_ts"])

    assert choices(picker)[:2] == suburbs


def test_a_severe_card_in_the_pickers_place_calls_the_leads_in_a_new_message(shift, picker):
    shift.click(picker, "Pick a zone…", OPERATOR, "Stadium")

    [call] = shift.slack.notified(LEADS_GROUP)
    assert "Stadium Area" in call


def test_a_typed_zone_places_an_emergency(shift):
    ts = shift.say("There's been a shooting, location to follow")

    shift.say("outside the airport", thread=ts)

    assert [hold.zone for hold in shift.store.holds.in_force()] == ["Airport"]


@pytest.mark.parametrize("typed", ["not the stadium", "is it the airport?", "maybe downtown"])
def test_a_denial_or_a_guess_leaves_the_question_open(shift, typed):
    picker = shift.card("Bomb threat, evacuating now")

    shift.say(typed, thread=picker["thread_ts"])

    assert shift.store.holds.in_force() == []
    assert shift.offering("Pick a zone…") == [picker]


def test_one_answer_places_every_note_of_its_thread(shift, picker):
    shift.say("shots fired!", thread=picker["thread_ts"])

    shift.say("Downtown", thread=picker["thread_ts"])

    assert shift.store.holds.on("Downtown")
    assert shift.offering("Pick a zone…") == shift.offering("Approve") == []
