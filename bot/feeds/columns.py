"""Which column is which, whatever the header calls it."""

import re
from collections.abc import Mapping, Sequence

from agent.zone import FLAGS
from bot.decoding import FeedError

# Best names first: with both "zone_name" and "zone_id", the name is the zone.
_NAMES = {
    "zone": "zone zonename area areaname region district neighborhood neighbourhood location "
    "name zoneid",
    "observed_at": "observedat observed timestamp datetime snapshottime snapshotat recordedat "
    "asof updatedat createdat ts epoch time date",
    "driver_count": "drivercount drivers availabledrivers driversavailable activedrivers "
    "onlinedrivers driversonline numdrivers ndrivers supply cars vehicles",
    "rider_request_count": "riderrequestcount riderrequests requestcount requests riderequests "
    "ridercount openrequests numrequests nrequests demand riders",
    "rain_flag": "rainflag rain raining israining israin",
    "event_flag": "eventflag event hasevent isevent eventon",
    "traffic_level": "trafficlevel traffic congestion congestionlevel",
}
# A flag with no entry above answers to its own name, as "snow_flag" does to that and to "snow".
_NAMES |= {f: f"{f.replace('_', '')} {f.partition('_')[0]}" for f in FLAGS if f not in _NAMES}
FIELDS = tuple(_NAMES)
REQUIRED = ("zone", "driver_count", "rider_request_count")
Layout = list[tuple[int, ...]]  # For each of FIELDS, its columns: none, one, or a date and a time.


def layout(header: Sequence[object], mapping: Mapping[str, str]) -> Layout:
    keys = [_key(str(name)) for name in header]
    found: Layout = []
    for field, names in _NAMES.items():
        known = [_key(mapping[field])] if field in mapping else []
        name = next((name for name in known + names.split() if name in keys), None)
        if name == "time" and "date" in keys:
            found.append((keys.index("date"), keys.index("time")))
        elif name and keys.count(name) > 1:
            raise FeedError(
                f"Two columns are both called {header[keys.index(name)]!r}; remove one."
            )
        else:
            found.append((keys.index(name),) if name else ())
    return found


def missing(found: Layout) -> list[str]:
    return [field for field in REQUIRED if not found[FIELDS.index(field)]]


def _key(name: str) -> str:
    return re.sub(r"\(.*?\)|[\W_]", "", name.casefold())
