"""Keeps the Home tab fresh for those who are looking at it."""

from bot.cards.home import home
from bot.slack.sender import HOME
from bot.slack.workspace import Workspace
from bot.watch.board import board_of
from storage.outbox import Priority

_VIEWERS = "home_viewers"
_WATCHED_SECONDS = 15 * 60  # Slack does not say when someone leaves the tab.


def open_home(workspace: Workspace, user: str) -> None:
    """It is drawn by `publish_homes`, so that the ack does not wait for a large city's board."""
    first = workspace.first
    with first.work(Priority.CLICK):
        first.store.bookmarks.set(_VIEWERS, _viewers(workspace) | {user: first.clock()})
        first.store.outbox.forget(_key(user))  # Publish even if nothing has changed.


def publish_homes(workspace: Workspace) -> bool:
    """For those who have only just opened it."""
    outbox = workspace.first.store.outbox
    return _publish(workspace, [user for user in _viewers(workspace) if not outbox.get(_key(user))])


def refresh_homes(workspace: Workspace) -> None:
    _publish(workspace, list(_viewers(workspace)))


def _publish(workspace: Workspace, users: list[str]) -> bool:
    if users:
        view = home([board_of(city) for city in workspace.cities])
        with workspace.first.work(Priority.CLICK):
            for user in users:
                workspace.first.send(_key(user), user, view, method=HOME)
    return bool(users)


def _viewers(workspace: Workspace) -> dict[str, float]:
    first = workspace.first
    opened: dict[str, float] = first.store.bookmarks.get(_VIEWERS, {})
    return {user: at for user, at in opened.items() if first.clock() - at < _WATCHED_SECONDS}


def _key(user: str) -> str:
    return f"home:{user}"
