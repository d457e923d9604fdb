from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from agent.errors import ZonebotError
from agent.policy.standing import StandingRule
from bot.config import load_config
from bot.sandbox.workspace import GUEST, LEAD, OPERATOR
from tests.support.cli import objects
from tests.support.history import history, write_csv
from tests.support.slack import controls, words
from tests.support.zones import STADIUM

NO_SURGE = {"name": "No surge", "zones": ["stadium"], "forbid": ["surge_pricing"]}
AUTOMATIC = {"name": "Overnight", "auto_approve": ["surge_pricing"], "max_level": 1.9}


def started(shift):
    return [e["data"] for e in shift.slack.delivered() if e["type"] == "action.started"]


@pytest.fixture
def night(empty_shift):
    """Surge is the pick for the stadium, however often it fails."""
    lenient = {"slack": {"allow_guests": True}, "timing": {"memory_minutes": 0}}
    empty_shift.restart({"rules": [AUTOMATIC], **lenient})
    return empty_shift


def short(shift, minutes=0, **how):
    shift.wait(minutes)
    shift.snapshot(STADIUM, 4, 14, rain=True, **how)
    shift.poll()


@pytest.mark.parametrize(
    ("when", "on"),
    [
        ("06 21:59", False),
        ("06 22:00", True),
        ("07 05:59", True),
        ("07 06:00", False),
        ("06 03:00", False),
    ],
)
def test_hours_past_midnight_belong_to_the_day_on_which_they_start(when, on):
    rule = StandingRule(**NO_SURGE, hours="22:00-06:00", days=["Fri"])

    assert (
        rule.is_on(datetime.fromisoformat(f"2026-03-{when}").replace(tzinfo=ZoneInfo("UTC"))) == on
    )


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ('forbid = ["surge"]', "'surge' is not one of"),
        ('auto_approve = ["surge_pricing"]\nmax_cost = 40', "needs a max_level"),
        ('forbid = ["driver_bonus"]\nhours = "9pm-6am"', "22:00-06:00"),
        ('forbid = ["driver_bonus"]\ndays = ["someday"]', "is no day"),
        ('zones = []\nforbid = ["driver_bonus"]', "at least 1"),
        ("", "does nothing"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused_by_name(tmp_path, body, problem):
    (tmp_path / "z.toml").write_text(f'[[rules]]\nname = "Mine"\n{body}')

    with pytest.raises(ZonebotError, match=problem):
        load_config(tmp_path / "z.toml")


def test_a_ban_on_a_group_binds_the_pick_and_a_leads_terms_and_the_card_names_it(shift):
    rule = NO_SURGE | {"zones": ["Venues"]}
    shift.restart({"groups": {"venues": ["stadium area"]}, "rules": [rule]})

    card = shift.card("raining at the stadium")
    shift.say("approve 1.1x", LEAD, card["thread_ts"])

    assert "The rule “No surge” forbids surge pricing" in words(card)
    assert "surge" not in card["text"]
    assert "the rule “No surge” forbids" in shift.told(LEAD)
    assert "surge pricing" in shift.card("raining downtown")["text"]


def test_a_cap_lowers_the_level(shift):
    shift.restart({"rules": [{"name": "Gentle", "max_level": 1.95}]})

    card = shift.card("raining at the stadium")

    assert "surge pricing at 1.95x" in card["text"]
    assert "The rule “Gentle” caps surge pricing at 1.95x" in words(card)


def test_a_ban_that_comes_on_ends_what_runs_and_replaces_what_waits(shift):
    shift.restart({"rules": [NO_SURGE | {"zones": None, "hours": "21:05-06:00"}]})
    running, waiting = shift.card("raining at the stadium"), shift.card("raining downtown")
    shift.click(running, "Approve")

    shift.wait(5)

    assert shift.slack.delivered()[-1]["data"]["reason"] == "the rule “No surge”"
    assert "surge" not in waiting["text"]


def test_a_start_that_the_receiver_refused_is_not_sent_again_once_it_is_forbidden(shift):
    shift.restart({"rules": [NO_SURGE | {"hours": "21:05-06:00"}]})
    shift.slack.receiver_status = 503
    shift.click(shift.card("raining at the stadium"), "Approve")
    shift.slack.receiver_status, shift.now = 200, shift.now + 300

    shift.settle(without=["zones"])

    assert started(shift) == []


def test_automatic_actions_share_one_message_and_go_out_under_the_rules_name(night):
    night.snapshot("Downtown", 10, 14, rain=True)  # Too mild for an alert.
    short(night)

    [shared] = [m for m in night.slack.top_level() if "Automatic" in m["text"]]
    assert {(d["zone"], d["approver"], d["rule"]) for d in started(night)} == {
        (zone, "rule:Overnight", "Overnight") for zone in (STADIUM, "Downtown")
    }
    assert max(d["level"] for d in started(night)) == 1.9
    assert "2 running" in shared["text"]
    assert night.offering("Approve") == night.slack.notified("S0LEADS") == []
    assert "by the rule “Overnight”" in words(night.zone("history"))


def test_an_automatic_action_that_a_lead_ends_stays_ended(night):
    short(night)

    night.click(night.offering("End now")[0], "End now")
    short(night, 20)

    assert len(started(night)) == 1
    assert f"by <@{LEAD}>" in words(night.slack.top_level()[0])


def test_after_four_windows_a_lead_decides_until_the_zone_has_been_balanced(night):
    for _ in range(12):
        short(night, 16)
    assert len(started(night)) == 4
    assert "a lead decides: Stadium Area" in words(night.slack.top_level()[0])

    night.snapshot(STADIUM, 10, 10)
    night.poll()
    short(night, 5)

    assert len(started(night)) == 5


@pytest.mark.parametrize(
    "obstacle",
    [None, "stale", "held", "released", "guest", "unread", "paused", "banned", "dear", "deaf"],
)
def test_an_automatic_action_starts_only_with_nothing_in_its_way(night, obstacle, model_server):
    night.snapshot(STADIUM, 10, 10, age=30)
    if obstacle in ("held", "released"):
        night.zone("hold stadium fire")
    if obstacle == "released":
        night.zone("release stadium", LEAD)
        night.wait(58)
    if obstacle == "guest":
        night.say("stadium roads are clear", GUEST)
    if obstacle == "unread":
        model_server.status = 503
        night.restart(model="ollama", model_url=model_server.url)
        night.restart(llm=night.settings.connect_model())
        night.say("stadium is a zoo")
    if obstacle == "paused":
        night.zone("pause", LEAD)
        night.restart()
    if obstacle == "banned":
        night.restart({"rules": [NO_SURGE, AUTOMATIC]})
    if obstacle == "dear":
        cheap = {"name": "Cheap", "auto_approve": ["demand_redirect"], "max_cost": 0.5}
        night.restart({"rules": [NO_SURGE | {"forbid": ["surge_pricing", "driver_bonus"]}, cheap]})
    if obstacle == "deaf":
        night.slack.faults["conversations.history"].append("500")
        with pytest.raises(Exception, match="Slack"):
            night.catch_up()

    short(night, age=16 if obstacle == "stale" else 0)

    assert bool(started(night)) == (obstacle is None)


def test_only_a_lead_pauses_and_resumes(night):
    assert "Only a shift lead" in words(night.zone("pause", OPERATOR))
    night.zone("pause all automation", LEAD)
    assert "a lead has paused it" in words(night.zone("rules"))
    assert "Nothing was changed" in words(night.zone("resume stadium", LEAD))

    night.zone("resume", LEAD)
    short(night)

    assert len(started(night)) == 1


def test_a_note_in_an_automatic_zone_gets_a_card_that_can_end_the_action(night):
    night.snapshot(STADIUM, 4, 14)

    card = night.card("raining at the stadium")

    assert "Approved by the rule “Overnight”" in words(card)
    assert {"End now"} <= controls(card).keys() - {"Approve"}


def test_sixty_automatic_actions_fit_in_their_message(night):
    for n in range(60):
        night.snapshot(f"Sector {n}", 4, 14, rain=True)

    night.poll()

    assert "60 running" in night.slack.top_level()[0]["text"]
    assert not any(each.plain for each in night.store.outbox.all())


def test_decide_and_replay_follow_the_rules(zonebot, tmp_path):
    (tmp_path / "z.toml").write_text(
        '[budget]\ndaily = 100\n[[rules]]\nname = "Ban"\nforbid = ["surge_pricing"]\n'
        '[[rules]]\nname = "Auto"\nauto_approve = ["demand_redirect"]\n'
    )
    file = write_csv(tmp_path / "h.csv", history(1_772_830_800, weeks=0.2))

    decided = objects(zonebot("decide", "--snapshot", file, "--json", config="z.toml")[0])
    [replayed] = objects(zonebot("replay", file, "--json")[0])

    assert decided[0]["recommended_policy"] == "demand_redirect"
    assert replayed["rules"]["Auto"]["cash_cost"] == replayed["cash_cost"] > 0
    assert 0 < replayed["most_in_a_day"] <= 100
    assert "Rule “Auto”" in zonebot("replay", file)[0]
