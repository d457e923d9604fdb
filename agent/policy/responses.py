"""How riders and drivers answer each policy over one window."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from agent.imbalance import ImbalanceType
from agent.policy.economics import Economics
from agent.zone import Flags

# Mildest first: a tie in profit goes to the earlier one.
Policy = Literal[
    "do_nothing",
    "demand_redirect",
    "driver_reposition",
    "rider_discount",
    "driver_bonus",
    "surge_pricing",
]
POLICIES: tuple[Policy, ...] = get_args(Policy)
CANDIDATES: dict[ImbalanceType, tuple[Policy, ...]] = {
    "deficit": ("surge_pricing", "driver_bonus", "demand_redirect", "do_nothing"),
    "surplus": ("rider_discount", "driver_reposition", "do_nothing"),
    "balanced": ("do_nothing",),
}


@dataclass(slots=True)
class Market:
    """One window of one zone, before any action."""

    drivers: float
    requests: float
    flags: Flags
    economics: Economics
    room: float = math.inf  # How many riders or drivers a neighbour can take.
    speed: float = field(init=False)
    trips_each: float = field(init=False)
    # Those who could arrive in time: a busier zone has more nearby, bad roads fewer.
    reachable_drivers: float = field(init=False)
    sensitivity: float = field(init=False)

    def __post_init__(self) -> None:
        self.speed = self.economics.speed(self.flags)
        self.trips_each = self.economics.trips_per_driver * self.speed
        self.reachable_drivers = (self.drivers + self.requests) / 2 * self.speed
        self.sensitivity = self.economics.sensitivity(self.flags)


class Response(NamedTuple):
    drivers: float
    requests: float
    price: float = 1.0
    priced_out: float = 0.0
    trips_elsewhere: float = 0.0
    riders_moved: float = 0.0
    paid_per_trip: float = 0.0
    paid: float = 0.0


def _nothing(market: Market, level: float) -> Response:
    return Response(market.drivers, market.requests)


def _surge(market: Market, multiplier: float) -> Response:
    e = market.economics
    felt_price = 1 + (multiplier - 1) * market.sensitivity
    requests = market.requests * _requesting(felt_price, e) / _requesting(1, e)
    drawn = market.reachable_drivers * e.surge_pull * (multiplier - 1)
    return Response(
        market.drivers + drawn, requests, price=multiplier, priced_out=market.requests - requests
    )


def _requesting(price: float, e: Economics) -> float:
    return 1 / (1 + math.exp(min(e.price_sensitivity * price - e.request_odds, 700)))


def _bonus(market: Market, per_trip: float) -> Response:
    e = market.economics
    drawn = market.reachable_drivers * min(1, e.bonus_pull * per_trip / e.fare)
    return Response(market.drivers + drawn, market.requests, paid_per_trip=per_trip)


def _redirect(market: Market, credit: float) -> Response:
    e = market.economics
    waiting = max(0, market.requests - market.drivers * market.trips_each)
    willing = min(1, e.redirect_uptake * e.walking(market.flags) * credit / e.fare)
    moved = min(waiting * willing, market.room)
    return Response(
        market.drivers,
        market.requests - moved,
        trips_elsewhere=moved,
        riders_moved=moved,
        paid=moved * credit,
    )


def _discount(market: Market, share: float) -> Response:
    """An offer to riders who looked and did not book; some who would have booked use it too."""
    e = market.economics
    tempted = market.requests * e.discount_uptake * market.sensitivity * share
    users = tempted + market.requests * e.discount_leak
    return Response(market.drivers, market.requests + tempted, paid=users * share * e.fare)


def _reposition(market: Market, pay: float) -> Response:
    e = market.economics
    idle = max(0, market.drivers - market.requests / market.trips_each)
    moved = min(idle * min(1, e.reposition_uptake * pay / e.fare), market.room)
    trips = moved * e.reposition_trip_chance * market.trips_each
    return Response(
        market.drivers - moved, market.requests, trips_elsewhere=trips, paid=moved * pay
    )


RESPONSES: dict[Policy, Callable[[Market, float], Response]] = {
    "do_nothing": _nothing,
    "surge_pricing": _surge,
    "driver_bonus": _bonus,
    "demand_redirect": _redirect,
    "rider_discount": _discount,
    "driver_reposition": _reposition,
}


def levels(policy: Policy, economics: Economics) -> list[float]:
    """The levels that a policy may take, lowest first."""
    match policy:
        case "do_nothing":
            return [0.0]
        case "surge_pricing":
            tenths = range(11, math.floor(economics.surge_cap * 10 + 1e-9) + 1)
            return [tenth / 10 for tenth in tenths] or [economics.surge_cap]
        case "driver_bonus":
            return [*_steps(economics.max_bonus, 8)]
        case "demand_redirect":
            return [*_steps(economics.max_redirect_credit, 5)]
        case "rider_discount":
            return [*_steps(economics.max_discount, 6)]
        case "driver_reposition":
            return [*_steps(economics.max_reposition_pay, 5)]


@lru_cache
def _steps(top: float, count: int) -> tuple[float, ...]:
    return tuple(round(top * step / count, 2) for step in range(1, count + 1))
