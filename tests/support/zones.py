"""A small city's zones, for tests of reading."""

from agent.reading.places import ZoneFinder
from agent.reading.vocabulary import load_vocabulary

STADIUM = "Stadium Area"
STADIUM_NOTE = (
    "The stadium event just got cancelled — foot traffic will be much lower than usual tonight. "
    "There's also a bad accident on the main road backing up traffic near the venue."
)
ALIASES = {
    STADIUM: ["stadium", "arena"],
    "Downtown": ["dt", "cbd", "city centre"],
    "Airport": ["apt", "terminal"],
    "University District": ["uni", "campus", "u district"],
    "Harbor Front": ["harbor", "harbour", "waterfront"],
    "Old Town": [],
    "Midtown": [],
    "Tech Park": [],
    "North Suburbs": ["north burbs"],
    "South Suburbs": ["south burbs"],
    "Central Station": ["station", "central"],
    "Convention Center": ["convention", "expo"],
}
FINDER = ZoneFinder(ALIASES, {}, load_vocabulary())
