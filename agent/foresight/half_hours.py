"""The half hours by which history is kept. Each is centred on :00 or :30."""

HALF_HOUR = 1800


def half_hour_of(at: float) -> int:
    return int(-(-(at - HALF_HOUR / 2) // HALF_HOUR))
