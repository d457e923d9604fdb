"""A made-up city with a known rhythm, so that each measure has a known answer."""

import math
import random
from datetime import UTC, datetime

HALF_HOUR, DAY, WEEK = 1800, 86400, 7 * 86400
# Zone: its drivers, and its requests at the evening's peak.
ZONES = {"Midtown": (100, 200), "Downtown": (100, 100), "Old Town": (60, 60), "Airport": (80, 70)}


def usual(zone, at, timezone=UTC):
    """Requests peak at 21:00 by the wall clock."""
    local = datetime.fromtimestamp(at, timezone)
    busy = 0.7 + 0.3 * math.cos((local.hour + local.minute / 60 - 21) * math.pi / 12)
    drivers, requests = ZONES[zone]
    return drivers, requests * busy


def history(end, weeks=4, step=HALF_HOUR, noise=True, timezone=UTC, scale=lambda zone, at: 1):
    """Rows up to and at `end`."""
    dice, rows = random.Random(1), []
    for back in range(int(weeks * WEEK // step), -1, -1):
        at = end - back * step
        for zone in ZONES:
            means = (each * scale(zone, at) for each in usual(zone, at, timezone))
            counts = (max(0, round(dice.gauss(m, m**0.5) if noise else m)) for m in means)
            rows.append((zone, at, *counts, False, False, "none"))
    return rows


def write_csv(path, rows):
    lines = (
        f"{z},{datetime.fromtimestamp(at, UTC).isoformat()},{d},{r}" for z, at, d, r, *_ in rows
    )
    path.write_text("\n".join(["zone,observed_at,drivers,requests", *lines]))
    return path
