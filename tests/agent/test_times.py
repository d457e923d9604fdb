from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.reading import FRIDAY, NEW_YORK, read


def spans(text, posted=FRIDAY):
    def shown(at):
        return at and f"{datetime.fromtimestamp(at, NEW_YORK):%a %H:%M}"

    return [
        (each.value, "?")
        if each.span and each.span.unclear
        else (
            each.value,
            *map(shown, (each.span.starts_at, each.span.ends_at) if each.span else (None, None)),
        )
        for each in read(text, posted=posted).findings
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rain in 20 min", [(True, "Fri 21:20", None)]),
        ("rain in an hour and a half", [(True, "Fri 22:30", None)]),
        ("arena lets out at 10:30", [(True, "Fri 22:30", None)]),
        ("the game ends at quarter to 11", [(True, "Fri 22:45", None)]),
        ("concert on till 4", [(True, None, "Sat 04:00")]),
        ("street fair until 6am", [(True, None, "Sat 06:00")]),
        ("marathon Sunday 8-2", [(True, "Sun 08:00", "Sun 14:00")]),
        ("concert Saturday at 8", [(True, "Sat 20:00", None)]),
        ("parade June 9 at 10am", [(True, "Tue 10:00", None)]),
        ("ramp closed 2300-0430", [("heavy", "Fri 23:00", "Sat 04:30")]),
        ("bridge closed 6pm-11pm", [("heavy", None, "Fri 23:00")]),
        ("road closed, reopens at 11", [("heavy", None, "Fri 23:00")]),
        ("gridlock for another hour", [("heavy", None, "Fri 22:00")]),
        ("dry until 11, then rain", [(False, None, "Fri 23:00"), (True, "Fri 23:00", None)]),
        ("concert pushed back to 11", [(False, None, "Fri 23:00"), (True, "Fri 23:00", None)]),
        ("arena pushed back to 11", [(False, None, "Fri 23:00"), (True, "Fri 23:00", None)]),
        (
            "game at 11pm. Concert Sunday at 8pm",
            [(True, "Fri 23:00", None), (True, "Sun 20:00", None)],
        ),
        ("rain at 11pm ET", [(True, "Fri 23:00", None)]),
        ("lluvia a partir de las 23h", [(True, "Fri 23:00", None)]),
        ("Konzert um halb elf", [(True, "Fri 22:30", None)]),
    ],
)
def test_a_time_is_resolved_in_the_citys_zone_from_when_the_note_was_posted(text, expected):
    assert spans(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "rain later",
        "concert tomorrow",
        "marathon on Sunday",
        "will rain",
        "snow coming, no word on when",
        "+40min: concert letout",
        "parade 31 June at 10am",
        "game on 9999-12-31 at midnight",
        "rain at 11pm PST",
    ],
)
def test_an_unclear_time_is_never_now(text):
    assert spans(text) == [(True, "?")]


def test_next_friday_is_never_today():
    [found] = read("parade next Friday at 10pm").findings

    assert found.span.starts_at == FRIDAY.replace(day=12, hour=22).timestamp()


def test_tonight_is_now_only_once_it_is_evening():
    assert spans("concert tonight") == [(True, None, None)]
    assert spans("concert tonight", FRIDAY.replace(hour=10)) == [(True, "?")]


@pytest.mark.parametrize(
    "text",
    [
        "road closed at 5th Ave",
        "crash at 14th",
        "protest, 14th St blocked both ways",
        "crash at exit 9, 2 lanes blocked",
        "crash at 8:45",
        "gridlock since 7pm",
        "traffic stuck for 40 min now",
        "10-4, gridlock",
        "crash at 350 Park Avenue",
    ],
)
def test_a_street_a_count_or_the_past_schedules_nothing(text):
    assert ("heavy", None, None) in spans(text)


def test_a_length_is_elapsed_time_and_a_clock_time_is_the_walls_when_the_clocks_change():
    before = datetime(2026, 3, 8, 1, 30, tzinfo=NEW_YORK)

    assert spans("rain in an hour", before) == [(True, "Sun 03:30", None)]
    assert spans("rain at 4am", before) == [(True, "Sun 04:00", None)]


def test_danger_is_never_scheduled_or_put_off():
    assert read("Stadium: bomb threat for the 11pm show").dangers[0].sure
    assert not read("Stadium: bomb threat for next Saturday").dangers[0].sure


PIECES = "rain concert closed at in for till from to - : , 0 9 12 24 31 99 1e9 2400 "
PIECES += "pm h min hours half ten "
PIECES += "Sunday tomorrow tonight feb 29th pushed back not until ago noon İ ½ ٣"


@given(st.lists(st.sampled_from(PIECES.split()), max_size=9), st.sampled_from([" ", ""]))
def test_whatever_is_written_a_span_runs_forward_from_the_note(pieces, gap):
    for each in read(f"rain {gap.join(pieces)}").findings:
        times = [at for at in (each.span.starts_at, each.span.ends_at) if at] if each.span else []
        assert [FRIDAY.timestamp(), *times] == sorted({FRIDAY.timestamp(), *times})
