"""One look at every zone. An imbalance is an episode: it opens high and closes low."""

from agent.imbalance import Imbalance
from agent.reading.findings import covers
from bot.decisions.deciding import recheck
from bot.decisions.follow_up import report_recovery
from bot.decisions.survey import imbalanced, survey
from bot.decisions.timers import keep_time
from bot.desk import Desk, Priority
from bot.notes.reading import wake_kept
from bot.watch import snoozes
from bot.watch.alerts import announce
from storage.table import new_id
from storage.watching import Ending, Episode


def poll(desk: Desk) -> None:
    keep_time(desk)
    with desk.work(Priority.ALERT):
        zones = survey(desk)
        if wake_kept(desk, imbalanced(zones)):
            zones = survey(desk)
        recheck(desk, desk.store.decisions.live())
        announce(desk, zones, _track_episodes(desk, zones))


def _track_episodes(desk: Desk, zones: dict[str, Imbalance]) -> list[Episode]:
    """Returns the open ones, worst first."""
    store, limits, now = desk.store, desk.config.alerts, desk.clock()
    snoozed = set()
    for zone, snooze in store.snoozes.in_force(now).items():
        state = zones.get(zone)
        if state and state.exceeds(limits.open_ratio, snooze.gap * limits.worse_factor):
            snoozes.end(desk, snooze, why="it got much worse")
        else:
            snoozed.add(zone)

    episodes = {}
    for episode in store.episodes.open():
        state = zones.get(episode.zone)
        ending = "snoozed" if episode.zone in snoozed else _ending(desk, episode, state)
        if ending is None:
            episodes[episode.zone] = episode
            continue
        store.episodes.update(episode, closed_at=now, ending=ending)
        if state and ending == "recovered":
            report_recovery(desk, episode.zone, episode.opened_at, state)

    held = {hold.zone for hold in store.holds.in_force()}
    tipped = {
        zone: Episode(new_id(), zone, state.type, now, None, 0)
        for zone, state in imbalanced(zones).items()
        if zone not in episodes
        and zone not in snoozed
        and state.exceeds(limits.open_ratio, limits.open_gap)
        and not covers(held, zone)
    }
    store.episodes.add(*tipped.values())
    episodes |= tipped
    return [episodes[zone] for zone in zones if zone in episodes]


def _ending(desk: Desk, episode: Episode, state: Imbalance | None) -> Ending | None:
    if state is None:
        return "no data"
    limits = desk.config.alerts
    same_side = (state.requests > state.drivers) == (episode.type == "deficit")
    still_open = same_side and state.exceeds(limits.close_ratio, limits.close_gap)
    return None if still_open else "recovered"
