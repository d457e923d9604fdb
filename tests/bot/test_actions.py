import copy

import pytest

from bot.sandbox.workspace import LEAD, OPERATOR, SECOND_LEAD
from tests.support.slack import controls, words
from tests.support.zones import STADIUM


@pytest.fixture
def card(shift):
    return shift.card("game is on at the stadium")


def heard(shift):
    return [event["type"].removeprefix("action.") for event in shift.slack.delivered()]


def test_an_action_ends_by_itself_even_if_the_bot_was_down(shift, card):
    shift.click(card, "Approve")
    shift.now += 3600
    shift.restart()

    shift.wait(0)

    assert heard(shift) == ["started", "ended"]
    assert "ended at 21:15 UTC" in words(card)


def test_two_clicks_on_one_extend_button_extend_once(shift, card):
    shift.click(card, "Approve")
    seen = copy.deepcopy(card)

    shift.click(seen, "Extend")
    shift.click(seen, "Extend", SECOND_LEAD)
    shift.wait(20)

    assert heard(shift) == ["started", "extended"]
    assert "in force until 21:30 UTC" in words(card)


def test_only_a_lead_ends_an_action_early(shift, card):
    shift.click(card, "Approve")
    shift.click(card, "End now", OPERATOR)
    assert heard(shift) == ["started"]

    shift.click(card, "End now")

    assert heard(shift) == ["started", "ended"]
    assert f"by <@{LEAD}>" in words(card)


def test_a_new_action_ends_the_one_in_force_first(shift, card):
    shift.click(card, "Approve")

    shift.click(shift.card("stadium is gridlocked"), "Approve")

    assert heard(shift) == ["started", "ended", "started"]
    assert len(shift.store.actions.all_in_force()) == 1


def test_with_no_webhook_the_card_says_to_enter_it_by_hand(shift, card):
    shift.restart(webhook_url=None)
    shift.click(card, "Approve")

    assert "enter this by hand" in words(card)


def test_a_failing_webhook_is_retried_under_one_id_across_a_restart(shift, card):
    shift.slack.receiver_status = 503
    shift.click(card, "Approve")
    for _ in range(3):
        shift.wait(0.5)
    assert "*failed* (the receiver answered HTTP 503; still trying)" in words(card)

    shift.restart()
    shift.slack.receiver_status = 200
    shift.wait(0.5)

    assert "*applied*" in words(card)
    assert len({headers["webhook-id"] for headers, _, _ in shift.slack.webhooks}) == 1


def test_a_refused_webhook_waits_for_retry(shift, card):
    shift.slack.receiver_status = 400
    shift.click(card, "Approve")
    shift.wait(2)
    assert len(shift.slack.webhooks) == 1

    shift.slack.receiver_status = 200
    shift.click(card, "Retry")

    assert "*applied*" in words(card)


@pytest.mark.parametrize("ending", ["clicked", "window passed"])
def test_a_start_is_never_delivered_after_its_end(shift, card, ending):
    shift.slack.receiver_status = 503
    shift.click(card, "Approve")
    if ending == "clicked":
        shift.click(card, "End now")
    shift.slack.receiver_status = 200
    shift.now += 16 * 60

    shift.settle()
    shift.wait(0)

    assert heard(shift) == ["ended"]
    assert "never confirmed its start" in words(card)


def test_surge_stays_under_the_zones_cap(shift):
    shift.restart({"zones": {"Downtown": {"surge_cap": 1.25}}})
    shift.snapshot("Downtown", 40, 70)

    shift.click(shift.card("dry downtown"), "Approve another…", choice="Surge")

    assert shift.slack.delivered()[0]["data"]["level"] == 1.2


def test_while_the_best_policy_is_in_force_it_is_kept_or_its_level_changed(shift):
    shift.click(shift.card("dry downtown"), "Approve")

    kept = shift.card("still dry downtown")
    assert words(kept).startswith("Downtown: keep surge pricing")
    assert list(controls(kept)) == ["Extend", "End now", "Fix flags"]

    shift.snapshot("Downtown", 10, 20)
    change = shift.card("no rain downtown")
    assert words(change).startswith("Downtown: change to surge pricing at 2x (now 1.6x)")

    shift.reject(change, "high enough")
    assert words(shift.zone("downtown")).startswith("Downtown: keep surge pricing at 1.6x")


def test_a_zone_is_followed_from_proposal_through_two_failures_to_recovery(empty_shift):
    shift = empty_shift
    shift.snapshot(STADIUM, 4, 14, event=True)
    shift.poll()
    [alert] = shift.slack.top_level()

    def approve_and_observe(drivers, requests):
        shift.click(shift.replies(alert["ts"])[-1], "Approve")
        shift.wait(15)
        shift.snapshot(STADIUM, drivers, requests, event=True)
        shift.poll()

    approve_and_observe(4, 14)
    approve_and_observe(4, 14)
    approve_and_observe(6, 11)
    shift.snapshot(STADIUM, 9, 10)
    shift.poll()

    thread = [words(reply) for reply in shift.replies(alert["ts"])]
    assert thread[0].startswith("Stadium Area: surge pricing")
    assert "Projected: 5 drivers for 12 requests. Really: 4 drivers for 14 requests." in thread[1]
    assert "no better" in thread[1]
    assert thread[2].startswith("Stadium Area: surge pricing")
    assert "no better" in thread[3]
    assert thread[4].startswith("Stadium Area: redirect riders")
    assert "Surge pricing (not allowed: twice failed to narrow the gap)" in thread[4]
    assert "The gap narrowed" in thread[5]
    assert "has recovered" in thread[-1]
    assert shift.slack.top_level() == [alert]
    assert "Recovered: Stadium Area" in words(alert)


def test_a_redirect_names_a_neighbour_that_really_has_spare_drivers(shift):
    shift.restart({"zones": {STADIUM: {"neighbours": ["Downtown", "Airport"]}}})
    assert "no neighbour has spare drivers" in words(shift.card("stadium is gridlocked"))

    shift.snapshot("Airport", 20, 8)

    assert words(shift.zone("stadium")).startswith("Stadium Area: redirect riders to Airport")


def test_a_refused_end_can_never_arrive_after_the_next_start(shift, card):
    shift.click(card, "Approve")
    shift.slack.receiver_status = 400
    shift.click(card, "End now")
    shift.slack.receiver_status = 200

    shift.click(shift.card("stadium is gridlocked"), "Approve")

    assert heard(shift) == ["started", "ended", "started"]


def test_surge_is_not_extended_into_a_surplus(shift, card):
    shift.click(card, "Approve")
    shift.snapshot(STADIUM, 40, 5)

    shift.click(card, "Extend")

    assert "now in surplus" in shift.told(LEAD)
    assert heard(shift) == ["started"]


def test_an_overshoot_is_not_reported_as_success(shift, card):
    shift.click(card, "Approve")
    shift.wait(15)
    shift.snapshot(STADIUM, 40, 5)
    shift.wait(0)

    assert "no better. It was 10 and is 35, now a surplus" in words(
        shift.replies(card["thread_ts"])
    )


def test_with_no_webhook_the_approver_is_told_when_to_end_it(shift, card):
    shift.restart(webhook_url=None)
    shift.click(card, "Approve")

    shift.wait(15)

    assert f"*End it by hand*, <@{LEAD}>" in words(shift.replies(card["thread_ts"])[-1])
