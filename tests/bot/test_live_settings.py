import signal

import pytest

from bot.sandbox.workspace import OPERATOR
from storage.store import Store
from tests.support.process import eventually, running
from tests.support.slack import FaultySlack, words
from tests.support.zones import STADIUM

AUTOMATIC = '[[rules]]\nname = "Auto"\nauto_approve = ["surge_pricing"]\nmax_level = 2\n'


@pytest.fixture
def edit(shift, tmp_path):
    path = tmp_path / "z.toml"
    path.write_text("")
    shift.restart(config_file=path)

    def edit(text, looks=2):
        path.write_text(text)
        for _ in range(looks):
            shift.bot.live_settings[0].look()
        shift.settle()

    return edit


def test_an_edit_is_audited_and_reprices_what_waits(shift, edit):
    card = shift.card("raining at the stadium")
    before = words(card)

    edit("[economics]\nfare = 40")

    assert words(card).split("\n")[1] != before.split("\n")[1]
    assert "economics.fare set to 40" in words(shift.zone("history"))
    assert "Settings changed" in words(shift.slack.top_level())


def test_a_file_that_is_caught_half_written_changes_nothing(shift, edit):
    edit(AUTOMATIC)

    edit("", looks=1)
    edit(AUTOMATIC)

    assert shift.audit().count("reconfigured") == 1


def test_a_broken_edit_keeps_the_old_settings_says_why_once_and_stops_automation(shift, edit):
    edit(AUTOMATIC)

    edit(AUTOMATIC.replace("surge_pricing", "surge"), looks=5)
    shift.poll()
    assert words(shift.slack.top_level()).count("'surge' is not one of") == 1
    assert shift.slack.delivered() == []
    edit(AUTOMATIC)
    shift.poll()

    assert STADIUM in [event["data"]["zone"] for event in shift.slack.delivered()]


def test_a_rules_unseen_zone_is_reported_once_and_binds_when_it_is_seen(shift, edit):
    edit('[[rules]]\nname = "Ban"\nzones = ["St. Mary\'s"]\nforbid = ["surge_pricing"]')
    shift.poll()
    shift.poll()
    assert words(shift.slack.top_level()).count("the rule “Ban” names St. Mary's") == 1

    shift.snapshot("St Mary’s", 4, 14)

    assert "The rule “Ban” forbids" in words(shift.card("raining at St Marys"))


def test_the_running_bot_follows_an_edit_and_outlives_sighup(tmp_path):
    (tmp_path / "z.toml").write_text("")
    store = Store(tmp_path / "zonebot.db")
    with (
        FaultySlack() as slack,
        running(tmp_path, "run", **slack.settings(), config="z.toml") as bot,
    ):
        eventually(lambda: slack.sockets.connections)
        (tmp_path / "z.toml").write_text("[budget]\ndaily = 5")
        eventually(store.audit.all)
        (tmp_path / "z.toml").write_text("[budget]\ndaily = 7")

        bot.send_signal(signal.SIGHUP)

        eventually(lambda: "of $7" in words(slack.workspace.command(OPERATOR, "budget")))
        assert bot.poll() is None


def test_a_file_that_was_emptied_lifts_no_rule_unless_a_comment_says_so(shift, edit):
    edit(AUTOMATIC)

    edit("")
    assert shift.city.config.rules
    assert "is empty" in words(shift.slack.top_level())
    edit("# No rules.")

    assert not shift.city.config.rules
