"""Which of the assumed constants a pick hangs on."""

from agent.imbalance import Imbalance, Thresholds
from agent.policy.choice import Limits, choose, policy_table
from agent.policy.economics import Economics
from agent.policy.responses import Policy
from agent.zone import Flags

# The constants that say how much each policy moves the gap. The first is the main one.
RESPONSE_CONSTANTS: dict[Policy, tuple[str, ...]] = {
    "do_nothing": (),
    "surge_pricing": ("surge_pull", "price_sensitivity"),
    "driver_bonus": ("bonus_pull",),
    "demand_redirect": ("redirect_uptake", "rain_walking", "event_walking"),
    "rider_discount": ("discount_uptake",),
    "driver_reposition": ("reposition_uptake",),
}
_COSTS = {
    "deficit": ("lost_rider_cost", "priced_out_cost"),
    "surplus": ("idle_driver_cost",),
    "balanced": (),
}
OFF_BY = 0.5


def hangs_on(
    pick: Policy,
    imbalance: Imbalance,
    flags: Flags,
    limits: Limits,
    economics: Economics,
    thresholds: Thresholds,
) -> str | None:
    """The first that would change the pick, if it were off by half."""
    trials = [
        (name, factor) for name in _COSTS[imbalance.type] for factor in (1 - OFF_BY, 1 + OFF_BY)
    ]
    trials += [(name, 1 - OFF_BY) for name in RESPONSE_CONSTANTS[pick][:1]]
    for name, factor in trials if limits.hold is None else ():
        other = economics.model_copy(update={name: getattr(economics, name) * factor})
        if choose(policy_table(imbalance, flags, limits, other, thresholds)).policy != pick:
            return name
    return None
