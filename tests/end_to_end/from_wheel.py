"""Runs the bot's main job with an installed `zonebot`, outside the checkout. `make test-wheel`."""

import sys
import tempfile
from pathlib import Path

from tests.end_to_end.test_release import answers_a_note

with tempfile.TemporaryDirectory() as folder:
    assert answers_a_note([Path(sys.argv[1]).resolve(), "run"], folder, {"PYTHONPATH": ""})
print("The wheel answered a note.")
