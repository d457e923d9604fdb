"""One alert holds every open episode. A new message needs news, and a pause since the last."""

from contextlib import suppress
from itertools import islice

from bot.cards import blocks, overview
from bot.city.city import City
from bot.city.refusals import AlreadyWaiting
from bot.config import MINUTE, Alerting
from bot.watch.board import zone_lines
from bot.zones.opening import open_zone
from bot.zones.survey import Survey, survey
from storage.outbox import Priority
from storage.watching import Alert, Episode

_ENDINGS = {
    "recovered": "🟢 Recovered",
    "no data": "⚪ No recent snapshot",
    "snoozed": "💤 Snoozed",
}


def announce(city: City, zones: Survey, episodes: list[Episode], unheld: list[Episode]) -> None:
    """Both lists are worst first. A zone on hold stays in the alert, but is never its news."""
    store, alert, now = city.store, city.store.alerts.latest(), city.clock()
    news = _news(city.config.alerts, now, alert, zones, unheld)
    if news:
        previous, alert = alert, Alert(channel=city.channel, at=now, news=news)
        store.alerts.add(alert)
        store.episodes.announce(alert.id, {each.id: zones[each.zone].gap for each in episodes})
        if previous and previous.closed_at is None:
            _supersede(city, previous)
    elif alert is None or (alert.closed_at is not None and not unheld):
        return
    else:
        store.episodes.announce(alert.id, {each.id: 0 for each in episodes if not each.alert_id})
    unhandled = (each for each in unheld if not store.actions.in_force(each.zone))
    worst = list(islice(unhandled, city.config.alerts.cards))
    store.agenda.add((each.zone for each in worst if each.zone not in alert.worst), Priority.ALERT)
    closed_at = None if episodes else now
    store.alerts.update(alert, worst=[each.zone for each in worst], closed_at=closed_at)
    still_open = {each.zone: zones[each.zone] for each in episodes}
    _show(city, alert, still_open)  # First, so that the cards queue behind their parent.
    for each in worst:
        if news or not each.alert_id:
            with suppress(AlreadyWaiting):
                open_zone(city, each.zone, alert.channel, alert.thread)


def redraw_alert(city: City) -> bool:
    """Brings the open alert up to date with what is being done about its zones."""
    alert = city.store.alerts.open()
    if alert is None or not alert.outdated:
        return False
    city.store.alerts.update(alert, outdated=False)
    in_it = {each.zone for each in city.store.episodes.open()}
    zones = {zone: now for zone, now in survey(city).items() if zone in in_it}
    with city.work(Priority.ALERT):
        if zones and (current := city.store.alerts.open()) and current.id == alert.id:
            _show(city, current, zones)
    return True


def _news(
    limits: Alerting, now: float, alert: Alert | None, zones: Survey, episodes: list[Episode]
) -> str | None:
    quiet_for = (now - alert.at) / MINUTE if alert else float("inf")
    if not episodes or quiet_for < limits.spacing_minutes:
        return None
    tipped = [each.zone for each in episodes if not each.alert_id]
    if (
        alert is None
        or alert.closed_at is not None
        or (tipped and quiet_for >= limits.join_minutes)
    ):
        return f"New: {overview.names(tipped or [each.zone for each in episodes], 3)}"
    # A zone that joined quietly was announced at a gap of 0, so being severe is news enough.
    worse = [
        each
        for each in episodes[: limits.cards]
        if zones[each.zone].severity == "severe"
        and zones[each.zone].gap >= each.announced_gap * limits.worse_factor
    ]
    label = "Clearly worse" if any(each.announced_gap for each in worse) else "Severe"
    return f"{label}: {overview.names([each.zone for each in worse], 3)}" if worse else None


def _show(city: City, alert: Alert, still_open: Survey) -> None:
    endings = {each.zone: each.ending for each in city.store.episodes.closed_under(alert.id)}
    closed = [
        f"{label}: {overview.names(names)}"
        for ending, label in _ENDINGS.items()
        if (names := [z for z, how in endings.items() if how == ending and z not in still_open])
    ]
    since = f"Since {city.config.clock_time(alert.at)}"
    body = overview.alert(city.name, alert.news, zone_lines(city, still_open), closed, since)
    city.send(alert.thread.key, alert.channel, body)


def _supersede(city: City, alert: Alert) -> None:
    city.store.alerts.update(alert, closed_at=city.clock())
    text = f"Alert of {city.config.clock_time(alert.at)} ({alert.news}). Continued in a newer one ↓"
    city.send(alert.thread.key, alert.channel, blocks.message(text, [blocks.context(text)]))
