"""Gathers the board, and keeps it fresh for those looking at it."""

from datetime import timedelta

from agent.imbalance import Imbalance
from agent.reading.findings import CITYWIDE
from bot.cards import blocks
from bot.cards.board import Board, handover, home
from bot.cards.grounds import action_text, age
from bot.cards.overview import ZoneLine
from bot.decisions.showing import link_to
from bot.decisions.survey import imbalanced, survey
from bot.desk import Desk, Priority
from bot.slack.sender import HOME

_VIEWERS = "home_viewers"
_WATCHED_SECONDS = 15 * 60  # Slack does not say when someone leaves the tab.
_SHIFT_SECONDS = 8 * 3600
_DECIDED = ("approved", "rejected", "extended", "held", "released", "snoozed", "expired")


def open_home(desk: Desk, user: str) -> None:
    with desk.work(Priority.CLICK):
        desk.store.marks.set(_VIEWERS, _viewers(desk) | {user: desk.clock()})
        desk.store.outbox.forget(f"home:{user}")  # Publish even if nothing has changed.
        publish_home(desk, user)


def publish_home(desk: Desk, *users: str) -> None:
    view = home(_board(desk), desk.config)
    for user in users:
        desk.send(f"home:{user}", user, view, method=HOME)


def refresh_homes(desk: Desk) -> None:
    with desk.work(Priority.ALERT):
        if viewers := _viewers(desk):
            publish_home(desk, *viewers)


def post_handover(desk: Desk, key: str) -> None:
    since = _shift_start(desk)
    entries = desk.store.audit.between(since, float("inf"))
    decided = [entry for entry in entries if entry.event in _DECIDED][::-1]
    decided.sort(key=lambda entry: entry.event == "expired")
    body = handover(_board(desk), decided, since, desk.config)
    desk.send(f"handover:{key}", desk.settings.channels[0], body)


def scheduled_handover(desk: Desk) -> None:
    with desk.work(Priority.ALERT):
        post_handover(desk, f"{desk.clock() // 60:.0f}")


def feed_age(desk: Desk) -> str:
    newest = desk.store.snapshots.newest_time()
    if newest is None:
        return "No snapshot has arrived yet."
    return f"The newest snapshot is {age(desk.clock() - newest)} old."


def zone_lines(desk: Desk, zones: dict[str, Imbalance]) -> list[ZoneLine]:
    """Each zone with what is being done about it."""
    store, currency = desk.store, desk.config.economics.currency
    remarks = dict.fromkeys(store.snoozes.in_force(desk.clock()), "snoozed")
    for live in store.decisions.live():
        remarks[live.zone] = blocks.link(link_to(desk, live.card_id), "waiting for a lead")
    for action in store.actions.all_in_force():
        remarks[action.zone] = f"{blocks.escape(action_text(action.plan, currency))} in force"
    remarks |= {hold.zone: "🛑 on hold" for hold in store.holds.in_force()}
    return [
        ZoneLine(zone, now, remarks.get(CITYWIDE) or remarks.get(zone, ""))
        for zone, now in zones.items()
    ]


def _board(desk: Desk) -> Board:
    store = desk.store
    proposals = [
        (live, live.decision, link_to(desk, live.card_id))
        for live in store.decisions.live()
        if live.decision
    ]
    return Board(
        zones=zone_lines(desk, imbalanced(survey(desk))),
        proposals=sorted(proposals, key=lambda each: -each[1].imbalance.urgency),
        actions=store.actions.all_in_force(),
        holds=store.holds.in_force(),
        snoozes=list(store.snoozes.in_force(desk.clock()).values()),
        feed=feed_age(desk),
    )


def _viewers(desk: Desk) -> dict[str, float]:
    opened: dict[str, float] = desk.store.marks.get(_VIEWERS, {})
    return {user: at for user, at in opened.items() if desk.clock() - at < _WATCHED_SECONDS}


def _shift_start(desk: Desk) -> float:
    """The last shift change over an hour ago: just after one, it is the old shift that matters."""
    now = desk.config.local(desk.clock())
    changes = [
        (now.replace(hour=at.hour, minute=at.minute, second=0) - timedelta(days=back)).timestamp()
        for at in desk.config.handover.times
        for back in (0, 1, 2)
    ]
    earlier = (change for change in changes if change < desk.clock() - 3600)
    return max(earlier, default=desk.clock() - _SHIFT_SECONDS)
