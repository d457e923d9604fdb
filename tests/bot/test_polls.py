import pytest

from bot.sandbox.workspace import LEAD, OPERATOR
from bot.watch.board import scheduled_handover
from bot.zones.opening import open_zone
from storage.outbox import Priority
from tests.support.slack import controls, words
from tests.support.zones import STADIUM


@pytest.fixture
def shift(empty_shift):
    return empty_shift


def observe(shift, minutes, zone, drivers, requests):
    shift.now += minutes * 60
    shift.snapshot(zone, drivers, requests)
    shift.poll()


def tip(shift, count, name="Sector"):
    rows = [(f"{name} {n}", shift.now, 10, 30 + n, False, False, "none") for n in range(count)]
    shift.store.snapshots.add(rows)


def test_twenty_five_zones_tipping_at_once_make_one_alert_that_a_restart_does_not_repeat(shift):
    tip(shift, 25)
    shift.poll()
    shift.restart()
    shift.poll()

    [alert] = shift.slack.top_level()
    assert words(alert).startswith("25 zones need attention")
    cards = shift.replies(alert["ts"])
    assert [words(card).split(":")[0] for card in cards] == ["Sector 24", "Sector 23", "Sector 22"]

    shift.click(alert, "Open a zone…", OPERATOR, "Sector 3")
    assert words(shift.replies(alert["ts"])[-1]).startswith("Sector 3: ")


def test_a_zone_that_wobbles_is_one_episode_updated_in_place(shift):
    for requests in (31, 27, 32, 26, 30):
        observe(shift, 20, STADIUM, 20, requests)

    [alert] = shift.slack.top_level()
    assert "20 drivers for 30 requests" in words(alert)
    assert len(shift.store.episodes.all()) == 1


def test_a_small_zone_is_not_news(shift):
    observe(shift, 0, STADIUM, 1, 2)
    observe(shift, 0, "Airport", 0, 5)

    assert shift.slack.top_level() == []


def test_the_bot_speaks_again_only_when_things_get_clearly_worse(shift):
    observe(shift, 0, STADIUM, 4, 14)
    observe(shift, 20, STADIUM, 4, 18)
    assert len(shift.slack.top_level()) == 1

    observe(shift, 1, STADIUM, 4, 30)

    old, new = shift.slack.top_level()
    assert "Clearly worse: Stadium Area" in words(new)
    assert "Continued in a newer one" in words(old)


def test_a_zone_that_tips_soon_after_joins_the_alert_and_gets_its_card(shift):
    observe(shift, 0, STADIUM, 4, 14)
    observe(shift, 2, "Airport", 4, 20)

    [alert] = shift.slack.top_level()
    assert words(alert).startswith("2 zones")
    assert len(shift.replies(alert["ts"])) == 2


def test_however_zones_flap_there_are_at_most_four_alerts_an_hour(shift):
    for minute in range(59):
        observe(shift, 1, STADIUM, 10, 10 if minute % 2 else 40)

    assert len(shift.slack.top_level()) == 4


def test_a_zone_that_loses_its_data_is_not_called_recovered(shift):
    observe(shift, 0, STADIUM, 4, 14)
    observe(shift, 61, "Airport", 5, 5)

    assert "No recent snapshot: Stadium Area" in words(shift.slack.top_level()[0])


def test_a_snooze_records_who_and_why_and_ends_by_itself(shift):
    shift.snapshot(STADIUM, 4, 14)
    shift.zone("snooze stadium 2h roadworks")

    observe(shift, 60, STADIUM, 4, 16)
    assert shift.slack.top_level() == []
    assert f"by <@{OPERATOR}>: “roadworks”" in words(shift.zone("stadium"))

    observe(shift, 61, STADIUM, 4, 16)
    assert len(shift.slack.top_level()) == 1


def test_a_snoozed_zone_still_speaks_when_it_gets_much_worse(shift):
    shift.snapshot(STADIUM, 4, 14)
    shift.zone("snooze stadium 1h30m roadworks")

    observe(shift, 5, STADIUM, 4, 40)

    assert len(shift.slack.top_level()) == 1


def test_a_quiet_feed_is_announced_once_and_so_is_its_return(shift):
    observe(shift, 0, STADIUM, 5, 5)
    for _ in range(5):
        shift.now += 30 * 60
        shift.poll()
    observe(shift, 0, STADIUM, 5, 5)
    shift.poll()

    down, back = map(words, shift.slack.top_level())
    assert "gone quiet" in down
    assert "is back" in back


def test_a_failing_feed_is_announced_once_without_its_address(shift, tmp_path):
    shift.restart(feed=f"{shift.slack.url}/missing.csv?key=hunter2")
    for _ in range(4):
        shift.poll()

    (tmp_path / "feed.csv").write_text("zone,drivers,requests\nAirport,5,5\n")
    shift.restart(feed=str(tmp_path / "feed.csv"))
    shift.poll()

    down, back = map(words, shift.slack.top_level())
    assert "HTTP 404" in down
    assert "hunter2" not in down
    assert "is back" in back


def test_home_shows_the_open_work_and_its_buttons_work(shift):
    observe(shift, 0, STADIUM, 4, 14)
    shift.zone("hold airport gas leak")
    shift.zone("snooze downtown 1h roadworks")
    shift.workspace.open_home(LEAD)
    shift.settle()
    home = shift.workspace.homes[LEAD]
    for part in ("gas leak", "roadworks", "Waiting for a lead", "newest snapshot is 0 min old"):
        assert part in words(home)

    shift.click(home, "Approve", OPERATOR)
    assert "Only a shift lead" in words(shift.workspace.modals[OPERATOR])
    shift.click(home, "Approve")

    assert "ends 21:15 UTC" in words(shift.workspace.homes[LEAD])
    assert "End now" in controls(shift.workspace.homes[LEAD])


def test_a_handover_posts_the_open_work_and_the_shifts_decisions(shift):
    shift.snapshot(STADIUM, 4, 14)
    shift.click(shift.card("raining at the stadium"), "Approve")

    shift.restart({"handover": {"times": ["21:00"]}})
    shift.zone("handover")
    scheduled_handover(shift.city)
    scheduled_handover(shift.city)
    shift.settle()

    asked, scheduled = map(words, shift.slack.top_level())
    assert asked == scheduled
    assert "ends 21:15 UTC" in asked
    assert "*approved* surge pricing" in asked
    assert shift.slack.notified(LEAD) == []


def test_a_thousand_imbalanced_zones_stay_inside_block_kits_limits(shift):
    name = "The & Very <Long> Name Of A Zone " * 2 + "Sector"
    tip(shift, 1000, name)
    shift.poll()
    for n in range(40):
        shift.click(shift.zone(f"{name} {n}"), "Propose to the leads")
        if n % 2:
            shift.click(shift.slack.top_level()[-1], "Approve")
        shift.zone(f"hold {name} {100 + n} {'reason ' * 40}")
        shift.zone(f"snooze {name} {200 + n} 1h {'reason ' * 40}")

    shift.say("Raining citywide")
    shift.say("just started pouring here")
    shift.click(shift.zone(), "Share in this channel")
    shift.zone("handover")
    shift.workspace.open_home(LEAD)
    shift.settle()

    assert "and 990 more" in words(shift.slack.top_level()[0])
    assert LEAD in shift.workspace.homes
    assert [each.key for each in shift.store.outbox.all() if each.plain or each.problem] == []


@pytest.mark.parametrize("with_a_note", [False, True])
def test_when_a_snooze_ends_a_severe_zone_has_a_proposal_again(shift, with_a_note):
    shift.snapshot("Airport", 4, 14)
    observe(shift, 0, STADIUM, 4, 14)
    if with_a_note:
        shift.say("dry at the stadium")
    shift.zone("snooze stadium 20m roadworks")
    observe(shift, 16, STADIUM, 4, 14)
    assert shift.proposal(STADIUM) is None

    observe(shift, 5, STADIUM, 4, 14)

    assert shift.proposal(STADIUM)


def test_a_long_handover_leaves_nothing_out_and_says_who_decided(shift):
    tip(shift, 90, "Sector With A Long Name")
    for n in range(90):
        with shift.city.work(Priority.ALERT):
            open_zone(shift.city, f"Sector With A Long Name {n}", shift.channel, None)
    shift.settle()
    shift.click(shift.slack.top_level()[0], "Approve")

    shift.zone("handover")

    first = shift.slack.top_level()[-1]
    pages = [first, *shift.replies(first["ts"])]
    assert len(pages) > 1
    assert words(pages).count("projected, until") == 89
    assert f"*approved* surge pricing at 2x by <@{LEAD}>" in words(pages)
    assert shift.slack.notified(LEAD) == []


def test_home_says_when_it_was_drawn_and_can_be_refreshed(shift):
    home = shift.home()
    shift.wait(20)
    assert "As of Fri 21:00" in words(home)

    shift.click(home, "Refresh")

    assert "As of Fri 21:20" in words(shift.workspace.homes[LEAD])
