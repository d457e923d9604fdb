"""One alert holds every open episode. A new message needs news, and a pause since the last."""

from itertools import islice

from agent.imbalance import Imbalance
from bot.cards import blocks, overview
from bot.config import MINUTE
from bot.decisions.deciding import live_among, open_card, recheck
from bot.decisions.showing import link_to
from bot.desk import Desk
from bot.watch.board import zone_lines
from storage.table import new_id
from storage.watching import Alert, Episode

_ENDINGS = {
    "recovered": "🟢 Recovered",
    "no data": "⚪ No recent snapshot",
    "snoozed": "💤 Snoozed",
}


def announce(desk: Desk, zones: dict[str, Imbalance], episodes: list[Episode]) -> None:
    store, alert = desk.store, desk.store.alerts.latest()
    news = _news(desk, alert, zones, episodes)
    if news:
        previous, alert = alert, Alert(new_id(), desk.settings.channels[0], desk.clock(), news)
        store.alerts.add(alert)
        store.episodes.announce(alert.id, {each.id: zones[each.zone].gap for each in episodes})
        if previous and previous.closed_at is None:
            _supersede(desk, previous)
    elif alert is None or (alert.closed_at is not None and not episodes):
        return
    else:
        store.episodes.announce(alert.id, {each.id: 0 for each in episodes if not each.alert_id})
        store.alerts.update(alert, closed_at=None if episodes else desk.clock())
    _show(desk, alert, zones, episodes)  # First, so that the cards queue behind their parent.
    if _propose(desk, alert, episodes, everyone=bool(news)):
        _show(desk, alert, zones, episodes)


def open_zone(desk: Desk, zone: str, channel: str, thread: str | None, user: str) -> str | None:
    """Post a zone's card on request, unless one is already waiting for a lead."""
    recheck(desk, live_among(desk, [zone]))
    if live := desk.store.decisions.live_in(zone):
        where = blocks.link(link_to(desk, live.card_id), "a proposal waiting")
        return f"{blocks.escape(zone)} already has {where}."
    open_card(desk, zone, channel, thread, user)
    return None


def _news(
    desk: Desk, alert: Alert | None, zones: dict[str, Imbalance], episodes: list[Episode]
) -> str | None:
    limits = desk.config.alerts
    quiet_for = (desk.clock() - alert.at) / MINUTE if alert else float("inf")
    if not episodes or quiet_for < limits.spacing_minutes:
        return None
    tipped = [each.zone for each in episodes if not each.alert_id]
    if (
        alert is None
        or alert.closed_at is not None
        or (tipped and quiet_for >= limits.join_minutes)
    ):
        return f"New: {overview.names(tipped, 3)}"
    # A zone that joined quietly was announced at a gap of 0, so being severe is news enough.
    worse = [
        each.zone
        for each in episodes[: limits.cards]
        if zones[each.zone].severity == "severe"
        and zones[each.zone].gap >= each.announced_gap * limits.worse_factor
    ]
    return f"Clearly worse: {overview.names(worse, 3)}" if worse else None


def _propose(desk: Desk, alert: Alert, episodes: list[Episode], everyone: bool) -> bool:
    """Cards for the worst few: all of them under a new alert, else those that have just tipped."""
    store = desk.store
    unhandled = (
        e for e in episodes if not (store.holds.on(e.zone) or store.actions.in_force(e.zone))
    )
    worst = islice(unhandled, desk.config.alerts.cards)
    shown = {card.zone for card in store.cards.in_thread(alert.key)}
    zones = [
        each.zone
        for each in worst
        if (everyone or not each.alert_id)
        and each.zone not in shown
        and not store.decisions.live_in(each.zone)
    ]
    for zone in zones:
        open_card(desk, zone, alert.channel, alert.key)
    return bool(zones)


def _show(desk: Desk, alert: Alert, zones: dict[str, Imbalance], episodes: list[Episode]) -> None:
    still_open = {each.zone: zones[each.zone] for each in episodes}
    endings = {each.zone: each.ending for each in desk.store.episodes.closed_under(alert.id)}
    closed = [
        f"{label}: {overview.names(names)}"
        for ending, label in _ENDINGS.items()
        if (names := [z for z, how in endings.items() if how == ending and z not in still_open])
    ]
    since = f"Since {desk.config.clock_time(alert.at)}"
    desk.send(
        alert.key,
        alert.channel,
        overview.alert(alert.news, zone_lines(desk, still_open), closed, since),
    )


def _supersede(desk: Desk, alert: Alert) -> None:
    desk.store.alerts.update(alert, closed_at=desk.clock())
    text = f"Alert of {desk.config.clock_time(alert.at)} ({alert.news}). Continued in a newer one ↓"
    desk.send(alert.key, alert.channel, blocks.message(text, [blocks.context(text)]))
