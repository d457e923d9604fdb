import copy

import pytest

from bot.sandbox.workspace import GUEST, LEAD, LEADS_GROUP, OPERATOR
from tests.support.slack import controls, words
from tests.support.zones import STADIUM

LEADS = f"<!subteam^{LEADS_GROUP}>"


def test_an_emergency_ends_the_action_allows_nothing_and_calls_the_leads(shift):
    shift.click(shift.card("game is on at the stadium"), "Approve")

    card = shift.card("Shots fired outside the stadium")

    assert words(card).startswith("Stadium Area: on hold")
    assert "“Shots fired outside the stadium”" in words(card)
    assert words(card).count("not allowed: on hold") == 3
    assert LEADS in card["text"]
    assert list(controls(card)) == ["Lift hold"]
    assert shift.slack.delivered()[-1]["data"]["reason"] == "emergency hold"


def test_a_proposal_cannot_be_approved_once_its_zone_is_held(shift):
    seen = copy.deepcopy(shift.card("game is on at the stadium"))
    shift.zone("hold stadium gas leak")

    shift.click(seen, "Approve")

    assert shift.store.actions.all() == []


@pytest.mark.parametrize(
    ("zone", "text"),
    [
        ("Old Town", "Old Town is being evacuated"),
        ("Airport", "explosion at the airport"),
        (STADIUM, "blah. " * 1000 + "Gunman at the stadium."),
    ],
    ids=["balanced", "no snapshot", "too long"],
)
def test_the_rules_check_every_note_for_danger(shift, zone, text):
    assert words(shift.card(text)).startswith(f"{zone}: on hold")


@pytest.mark.parametrize(
    "text", ["crash at the stadium", "stadium flooded with requests", "stadium driver got fired"]
)
def test_ordinary_trouble_holds_nothing(shift, text):
    shift.say(text)

    assert shift.store.holds.in_force() == []


def test_an_emergency_with_no_zone_is_put_to_the_leads_at_once(shift):
    reply = shift.card("There's been a shooting, location to follow")
    assert "Possible emergency" in words(reply)
    assert LEADS in reply["text"]

    shift.click(reply, "Pick a zone…", choice="Downtown")

    assert words(reply).startswith("Downtown: on hold")


def test_a_hold_outlives_its_notes_edit_deletion_and_expiry(shift):
    ts = shift.say("stadium is being evacuated")
    shift.edit(ts, "stadium is fine")
    shift.delete(ts)
    shift.wait(300)
    shift.snapshot(STADIUM, 4, 14)

    assert words(shift.zone("stadium")).startswith("Stadium Area: on hold")


def test_only_a_lead_lifts_a_hold_and_the_same_note_does_not_raise_it_again(shift):
    card = shift.card("stadium is being evacuated")
    shift.click(card, "Lift hold", OPERATOR)
    assert "Only a shift lead" in words(shift.zone("release stadium"))
    assert shift.store.holds.on(STADIUM)

    shift.click(card, "Lift hold")
    shift.edit(card["thread_ts"], "stadium is being evacuated. Raining too.")

    assert "Approve" in controls(card)


def test_nobody_is_redirected_into_a_held_zone(shift):
    shift.restart({"zones": {STADIUM: {"neighbours": ["Airport"]}}})
    shift.snapshot("Airport", 20, 8)
    shift.click(shift.card("stadium is gridlocked"), "Approve")

    shift.say("bomb threat at the airport")

    assert shift.store.actions.all_in_force() == []
    assert "no neighbour has spare drivers" in words(shift.zone("stadium"))


def test_a_citywide_hold_covers_every_zone_until_it_is_released(shift):
    summary = shift.replies(shift.say("Earthquake, whole city"))[0]
    assert "The whole city: put on hold" in words(summary)
    assert "on hold" in words(shift.zone("downtown"))
    assert "release citywide" in words(shift.zone("release downtown", LEAD))

    shift.zone("release citywide", LEAD)

    assert "on hold" not in words(shift.zone("downtown")).lower()


@pytest.mark.parametrize("ending", ["follow the evacuation procedure", "same gate as yesterday"])
def test_a_harmless_word_in_another_clause_does_not_cancel_an_emergency(shift, ending):
    shift.say(f"Shooting at the stadium, {ending}")

    assert shift.store.holds.on(STADIUM)


@pytest.mark.parametrize("how", ["typed by an operator", "in the dialog"])
def test_danger_given_as_the_reason_to_reject_is_a_hold(shift, how):
    card = shift.card("game is on at the stadium")

    if how == "in the dialog":
        shift.reject(card, "active shooter")
    else:
        shift.say("reject active shooter", thread=card["thread_ts"])

    assert shift.store.holds.on(STADIUM)


def test_a_guest_cannot_be_heard_by_starting_with_reject(shift):
    assert shift.replies(shift.say("reject shooting at the stadium", GUEST)) == []
    assert shift.store.holds.in_force() == []


def test_the_hold_card_says_when_a_surge_must_be_ended_by_hand(shift):
    shift.restart(webhook_url=None)
    shift.click(shift.card("game is on at the stadium"), "Approve")

    assert "end it by hand" in words(shift.card("shots fired at the stadium"))


def test_a_hold_raised_by_an_edit_is_a_new_message_since_an_update_notifies_nobody(shift):
    ts = shift.say("busy at the stadium")

    shift.edit(ts, "shooting at the stadium")

    card, alarm = shift.replies(ts)
    assert "on hold" in words(card)
    assert LEADS in alarm["text"]


def test_a_lifted_hold_does_not_come_back_when_an_older_note_is_read(shift):
    shift.say("Old Town is being evacuated")
    shift.say("explosion in Old Town")
    shift.zone("release old town", LEAD)

    shift.snapshot("Old Town", 4, 20)
    shift.poll()

    assert shift.store.holds.in_force() == []


def test_one_command_holds_several_zones(shift):
    shift.zone("hold stadium and downtown gas leak near the airport")

    assert {(hold.zone, hold.reason) for hold in shift.store.holds.in_force()} == {
        (zone, "gas leak near the airport") for zone in (STADIUM, "Downtown")
    }
