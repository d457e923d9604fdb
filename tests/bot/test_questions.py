import re

import pytest

from bot.sandbox.workspace import OPERATOR
from tests.support.slack import words
from tests.support.zones import STADIUM


@pytest.fixture
def ask(shift):
    """In the thread of a live proposal, which no question may change."""
    thread = shift.card("raining at the stadium")["thread_ts"]

    def ask(text):
        before = shift.audit(), len(shift.replies(thread)), shift.proposal(STADIUM).id
        shift.say(text, OPERATOR, thread)
        assert (shift.audit(), shift.proposal(STADIUM).id) == before[::2]
        return words(shift.replies(thread)[before[1] :])

    return ask


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Why surge and not a bonus?", "Against it, *driver bonus at"),
        ("why not redirect", "Against it, *redirect riders at"),
        ("why?", "The pick is *surge pricing at 2x*"),
        ("why not a discount?", "no candidate where the zone is short of cars"),
        ("why not just wait?", "Against it, *do nothing*"),
        ("what if 1.3x?", "With *surge pricing at 1.3x*"),
        ("what about a $3 bonus", "With *driver bonus at $3 a trip*"),
        ("would 1.5 be enough?", "With *surge pricing at 1.5x*"),
        ("what happens if we do nothing?", "Against it, *do nothing*"),
        ("should I approve this?", "The pick is"),
        ("why is the profit negative if it says +19?", "an assumed cost for each lost rider"),
        ("is it worse than 10 min ago", "I cannot tell yet"),
        ("who approved this?", "newest first"),
        ("what if 5x", "capped at 2x"),
        ("what if the rain stops?", "A what-if: nothing was stored"),
        ("is it getting better?", "I cannot tell yet"),
        ("how is downtown looking?", "*Downtown* 10 drivers for 15 requests"),
        ("how much budget is left?", "There is no budget"),
        ("@zonebot who is on shift?", "I cannot answer that"),
    ],
)
def test_a_question_in_a_thread_is_answered_and_proposes_nothing(ask, question, answer):
    assert answer in ask(question)


@pytest.mark.parametrize(
    "chatter",
    [
        "who is on shift?",
        "is your cold getting better?",
        "why is Sam late?",
        "how was lunch",
        "who ended up on lates?",
    ],
)
def test_a_question_for_someone_else_gets_no_answer(ask, chatter):
    assert ask(chatter) == ""


def test_why_gives_the_figures_of_the_card_and_not_of_a_later_snapshot(shift, ask):
    decision = shift.proposal(STADIUM).decision
    shift.snapshot(STADIUM, 4, 16, event=True)
    shift.settle()

    assert f"*+${decision.gain(decision.pick)}* over doing nothing" in ask("why surge?")


def test_a_trend_is_by_the_counts_since_the_decision(shift, ask):
    shift.wait(2)
    shift.snapshot(STADIUM, 4, 20, event=True)
    shift.settle()

    assert "*Worse*, as counted: short by 10 at 21:00 UTC, and short by 16" in ask("any better?")


def test_a_question_to_the_bot_about_a_zone_opens_no_proposal(shift):
    assert "4 drivers for 14 requests" in words(shift.card("@zonebot how is the stadium looking?"))
    assert shift.audit() == []


def test_news_or_danger_in_a_question_is_not_lost(shift):
    thread = shift.card("raining at the stadium")["thread_ts"]

    shift.say("why surge? the road is gridlocked now", thread=thread)
    assert "Traffic: none → heavy" in words(shift.replies(thread))
    assert "The pick is" in words(shift.replies(thread))
    shift.say("why surge, there are shots fired here", thread=thread)

    assert shift.store.holds.on(STADIUM)


def test_a_what_if_is_priced_for_the_length_that_it_asks_about(ask):
    def cost(answer):
        return float(re.search(r"it costs \*\$([\d.]+)", answer)[1])

    window, hour = ask("what would a $5 bonus cost?"), ask("what if a $5 bonus for an hour?")

    assert "for 15 min" in window
    assert "for 60 min" in hour
    assert cost(hour) == pytest.approx(4 * cost(window))
