import copy
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.sandbox.workspace import GUEST, LEAD, LEADS_GROUP, OPERATOR, SECOND_LEAD
from tests.support.slack import action, controls, words
from tests.support.zones import STADIUM

LEADS = f"<!subteam^{LEADS_GROUP}>"


@pytest.fixture
def card(shift):
    return shift.card("game is on at the stadium")


def test_a_leads_click_applies_the_action(shift, card):
    shift.click(card, "Approve")

    assert f"Approved by <@{LEAD}>" in words(card)
    assert "*applied*" in words(card)
    assert list(controls(card)) == ["Extend", "End now", "Fix flags"]
    [event] = shift.slack.delivered()
    assert event["type"] == "action.started"
    assert {key: event["data"][key] for key in ("zone", "policy", "level", "approver")} == {
        "zone": STADIUM,
        "policy": "surge_pricing",
        "level": 2.0,
        "approver": LEAD,
    }
    assert (event["data"]["start"][11:16], event["data"]["end"][11:16]) == ("21:00", "21:15")


@pytest.mark.parametrize("user", [OPERATOR, GUEST])
@pytest.mark.parametrize("label", ["Approve", "Reject"])
def test_anyone_else_is_refused_in_private_and_the_card_is_unchanged(shift, card, user, label):
    before = copy.deepcopy(card)

    shift.click(card, label, user)

    assert shift.told(user) == f"Only a shift lead can do that: {LEADS}."
    assert card == before
    assert shift.audit() == ["proposed"]


def test_a_guest_is_no_lead_even_when_listed(shift, card):
    shift.restart(leads=GUEST)
    shift.click(card, "Approve", GUEST)

    assert shift.store.actions.all() == []


def test_with_no_leads_configured_nobody_can_approve(shift, card):
    shift.restart(leads="")
    shift.click(card, "Approve")

    assert "No shift leads are configured" in shift.told(LEAD)


def test_a_failed_group_lookup_denies_and_a_good_one_is_cached(shift, card):
    shift.slack.faults["usergroups.users.list"].append("500")
    shift.click(card, "Approve")
    assert "could not look up" in shift.told(LEAD)

    shift.click(card, "Approve")
    shift.click(card, "End now")

    assert shift.audit() == ["proposed", "approved", "ended"]
    assert shift.slack.calls.count("usergroups.users.list") == 2


def test_two_leads_at_once_after_a_restart_give_one_approval_and_one_signed_call(empty_shift):
    shift = empty_shift
    shift.now = time.time()  # The verifier checks the signature's age against the real clock.
    shift.snapshot(STADIUM, 4, 14)
    card = shift.card("raining at the stadium")
    shift.restart()

    approve = action(card, "Approve")
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(
                lambda lead: shift.workspace.click(lead, card["ts"], approve), [LEAD, SECOND_LEAD]
            )
        )
    shift.settle()

    [event] = shift.slack.verified()
    [second] = {LEAD, SECOND_LEAD} - {event["data"]["approver"]}
    assert f"<@{event['data']['approver']}> already approved" in shift.told(second)
    assert shift.audit() == ["proposed", "approved"]
    assert len(shift.replies(card["thread_ts"])) == 1


def test_a_lead_may_choose_another_allowed_policy(shift, card):
    shift.click(card, "Approve another…", choice="Driver bonus")

    assert shift.slack.delivered()[0]["data"]["policy"] == "driver_bonus"
    assert words(card).startswith("Stadium Area: driver bonus")


def test_a_rejection_keeps_its_reason_and_is_not_proposed_again(shift, card):
    shift.reject(card, "the game ends <soon>")

    assert "“the game ends &lt;soon&gt;”" in words(card)
    again = words(shift.card("still playing at the stadium"))
    assert again.startswith("Stadium Area: redirect riders")
    assert "Surge pricing (not allowed: rejected at 21:00 UTC)" in again


@pytest.mark.parametrize("user", [OPERATOR, GUEST])
def test_a_typed_approval_from_anyone_else_is_refused_in_private(shift, card, user):
    shift.say("approve", user, card["thread_ts"])

    assert "Only a shift lead" in shift.told(user)
    assert shift.audit() == ["proposed"]


def test_a_typed_approval_needs_exactly_one_live_proposal(shift):
    ts = shift.say("raining at the stadium and downtown")

    shift.say("approve", LEAD, ts)

    assert "Use the button" in shift.told(LEAD)
    assert "approved" not in shift.audit()


def test_a_typed_approval_does_not_apply_to_a_proposal_newer_than_itself(shift, card):
    shift.now += 1
    late = shift.workspace.add(user=LEAD, text="approve", thread_ts=card["thread_ts"])
    shift.edit(card["thread_ts"], "stadium is gridlocked")

    shift.workspace.emit(dict(late))
    shift.settle()

    assert "use the button" in shift.told(LEAD)
    assert "approved" not in shift.audit()


def test_editing_a_message_into_approve_approves_nothing(shift, card):
    shift.edit(shift.say("hmm", LEAD, card["thread_ts"]), "approve")

    assert "approved" not in shift.audit()


def test_a_click_on_a_replaced_card_points_to_the_live_one(shift, card):
    old = copy.deepcopy(card)
    newer = shift.card("raining at the stadium")

    shift.click(old, "Approve")

    assert newer["ts"].replace(".", "") in shift.told(LEAD)
    assert controls(card) == {}
    assert "approved" not in shift.audit()


def test_a_poll_or_lookup_that_agrees_leaves_the_proposal_alone(shift, card):
    before = action(card, "Approve")
    shift.snapshot(STADIUM, 4, 13, event=True)

    shift.poll()
    shift.zone("stadium")

    assert action(card, "Approve") == before


def test_a_changed_pick_is_shown_at_the_click_instead_of_applying_the_old(shift, card):
    shift.snapshot(STADIUM, 2, 40, event=True)

    shift.click(card, "Approve")

    assert "Nothing was applied" in shift.told(LEAD)
    assert words(card).startswith("Stadium Area: redirect riders")
    assert shift.slack.webhooks == []


def test_a_severe_card_calls_the_leads_reminds_once_and_visibly_expires(shift, card):
    assert LEADS in card["text"]
    old = copy.deepcopy(card)

    shift.wait(7)
    assert len(shift.replies(card["thread_ts"])) == 1
    shift.wait(1)
    shift.wait(1)
    _, reminder = shift.replies(card["thread_ts"])
    assert LEADS in words(reminder)

    shift.now += 7 * 60  # No timer has run yet: the click itself must notice.
    shift.click(old, "Approve")
    assert "has expired" in shift.told(LEAD)
    assert words(card).startswith("Expired")
    shift.click(card, "Check again", OPERATOR)
    assert "Approve" in controls(card)


def test_a_milder_card_pings_nobody(shift):
    card = shift.card("dry downtown")
    shift.wait(10)

    assert LEADS not in json.dumps(shift.replies(card["thread_ts"]))


def test_nobody_is_pinged_for_their_own_click(shift):
    shift.city.leads.refresh()

    shift.click(shift.zone("stadium", LEAD), "Propose to the leads", LEAD)

    [card] = shift.slack.top_level()
    assert card["text"].endswith(f"<@{SECOND_LEAD}>")
    assert f"<@{LEAD}>" not in json.dumps(card)


def test_a_click_from_another_deployment_gets_a_clear_answer(shift, card):
    shift.workspace.click(LEAD, card["ts"], action(card, "Approve") | {"value": "0123456789abcdef"})
    shift.settle()

    assert "no record of that" in shift.told(LEAD)


def test_fix_flags_recalculates_in_place_and_is_stored_beside_the_reading(shift, card):
    shift.fix(card, traffic_level="heavy")

    assert words(card).startswith("Stadium Area: redirect riders")
    assert "*Traffic: none → heavy* set by hand" in words(card)
    [fix] = shift.store.fixes.all()
    assert shift.store.readings[fix.reading_id].text == "game is on at the stadium"


def test_fixing_a_misreading_does_not_move_demand_as_if_it_had_been_true(shift):
    card = shift.card("raining downtown")
    shift.snapshot("Downtown", 10, 15)

    shift.fix(card, rain_flag="no")

    assert "expected now" not in words(card)


def test_the_card_says_how_sure_the_pick_is(shift):
    assert "holds however the note is read" in words(shift.card("raining downtown"))
    assert "the pick would be surge pricing" in words(shift.card("stadium is gridlocked"))


def test_a_fix_outlives_a_typos_repair_but_not_an_edit_that_says_something_new(shift):
    card = shift.card("stadium trafic is light")
    shift.fix(card, traffic_level="moderate")

    shift.edit(card["thread_ts"], "stadium traffic is light")
    assert "Traffic: none → moderate" in words(card)

    shift.edit(card["thread_ts"], "stadium is gridlocked")
    assert "Traffic: none → heavy" in words(card)


def test_an_edit_after_the_note_has_expired_leaves_its_card_as_it_ended(shift, card):
    shift.click(card, "Approve")
    shift.wait(120)

    shift.edit(card["thread_ts"], "the game is on at the stadium")

    assert "Approved by" in words(card)
