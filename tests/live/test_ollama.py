"""A real model, through the sandbox. `make test-live` sets it up."""

import os

import httpx
import pytest

from bot.sandbox.workspace import OPERATOR
from tests.support.process import demo, eventually
from tests.support.slack import words

# Read on import: each test starts with zonebot's settings removed from its environment.
MODEL = {n: os.environ.get(f"ZONEBOT_{n.upper()}") for n in ("model", "model_url", "model_timeout")}


@pytest.mark.live
def test_a_real_model_reads_a_note_and_its_card_is_finished(tmp_path):
    with demo(tmp_path, **MODEL) as url:
        note = {"do": "say", "user": OPERATOR, "text": "It's pouring with rain at the stadium"}
        httpx.post(f"{url}/page/act", json=note).raise_for_status()

        def finished_card():
            messages = httpx.get(f"{url}/page/state", params={"user": OPERATOR}).json()["messages"]
            [ts] = [each["ts"] for each in messages if each["user"] == OPERATOR]
            cards = (words(each) for each in messages if each.get("thread_ts") == ts)
            return next((card for card in cards if "is writing" not in card), None)

        card = eventually(finished_card, 600, pause=1)

    print(f"\n{card}")
    assert "Rain: no → yes" in card
    assert f"read by {MODEL['model'].partition(':')[2]}" in card
