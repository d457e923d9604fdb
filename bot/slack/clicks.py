"""Buttons, menus and dialogs. A refusal is private, and leaves the card as it was."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from slack_sdk import WebClient
from slack_sdk.webhook import WebhookClient

from bot.cards import blocks, modals
from bot.cards.blocks import Block, Click
from bot.decisions import actions, approvals, holds
from bot.decisions.deciding import decide, evaluate
from bot.decisions.fixes import fix_flags
from bot.decisions.leads import Person
from bot.decisions.survey import imbalanced, survey_of
from bot.desk import Desk, Priority
from bot.notes.intake import is_guest
from bot.notes.picker import pick_zone
from bot.notes.reading import read_on_request, wake_kept
from bot.slack.commands import shared_answer
from bot.slack.failures import apology
from bot.slack.private import Asker, respond, tell
from bot.watch.alerts import open_zone
from bot.watch.board import publish_home
from storage.database import StorageError
from storage.table import Table

Row = TypeVar("Row")

_FOR_LEADS = {
    Click.APPROVE,
    Click.APPROVE_OTHER,
    Click.REJECT,
    Click.EXTEND,
    Click.END_NOW,
    Click.RETRY_WEBHOOK,
    Click.LIFT_HOLD,
}
_UNKNOWN = (
    "I have no record of that, so nothing changed. It may belong to another copy of zonebot, "
    "or to an older database. `/zone` shows what is live."
)


class _Unknown(Exception):
    pass


@dataclass
class _Request:
    desk: Desk
    asker: Asker
    value: str
    message_key: str | None = None  # The clicked message, when it is one from our outbox.

    @property
    def detail(self) -> str:
        return self.value.partition(" ")[2]

    def row(self, table: Table[Row]) -> Row:
        row = table.get(self.value.partition(" ")[0])
        if row is None:
            raise _Unknown
        return row


def handle_click(desk: Desk, client: WebClient, body: dict[str, Any]) -> None:
    action, container = body["actions"][0], body.get("container", {})
    click = Click(action["action_id"])
    channel = body.get("channel", {}).get("id") or container.get("channel_id", "")
    thread_ts = container.get("thread_ts") or body.get("message", {}).get("thread_ts")
    asker = Asker(body["user"]["id"], channel, thread_ts, body.get("response_url"))
    value = action.get("value") or action["selected_option"]["value"]
    ts = container.get("message_ts") or body.get("message", {}).get("ts", "")
    request = _Request(desk, asker, value, desk.store.outbox.thread_of(channel, ts))

    answer = _perform(click, request, body, _CLICKS[click])
    if answer is None and container.get("is_ephemeral") and click != Click.SHARE:
        answer = "Done. The zone's card in the channel shows it."
    if isinstance(answer, str) and channel:
        _tell(desk, asker, answer)
    elif answer:  # A dialog; or words for the Home tab, which has no channel to say them in.
        view = modals.notice_modal(answer) if isinstance(answer, str) else answer
        client.views_open(trigger_id=body["trigger_id"], view=view)


def handle_submission(desk: Desk, body: dict[str, Any]) -> str | None:
    view, user = body["view"], body["user"]["id"]
    click = Click(view["callback_id"])

    def submit(request: _Request) -> str | None:
        if click == Click.REJECT:
            proposal = request.row(desk.store.decisions)
            return approvals.reject(desk, proposal, user, modals.submitted_reason(view))
        return fix_flags(desk, request.row(desk.store.cards), *modals.submitted_fix(view), user)

    return _perform(click, _Request(desk, Asker(user), view["private_metadata"]), body, submit)


def _perform(
    click: Click, request: _Request, body: dict[str, Any], act: Callable[[_Request], Row]
) -> Row | str:
    desk = request.desk
    person = Person(request.asker.user, is_guest(desk, body["user"].get("team_id")))
    if click in _FOR_LEADS and (refusal := desk.leads.refusal(person)):
        return refusal
    if person.guest and not desk.config.slack.allow_guests:
        return "Guests from another organisation cannot change zones here."
    try:
        with desk.work(Priority.CLICK):
            approvals.settle_overdue(desk)
            answer = act(request)
            if not request.asker.channel and desk.store.outbox.get(f"home:{person.id}"):
                publish_home(desk, person.id)
            return answer
    except _Unknown:
        return _UNKNOWN
    except Exception as error:
        return apology(error)


def _tell(desk: Desk, asker: Asker, text: str) -> None:
    try:
        with desk.work(Priority.CLICK):
            tell(desk, asker, text)
    except StorageError:  # The outbox is on the same full disk that this answer is about.
        if asker.response_url:
            WebhookClient(asker.response_url, timeout=2).send(text=text, replace_original=False)


def _approve(r: _Request) -> str | None:
    return approvals.approve(r.desk, r.row(r.desk.store.decisions), r.asker.user, r.detail or None)


def _ask_why(r: _Request) -> str | Block:
    proposal = r.row(r.desk.store.decisions)
    if proposal.status != "live":
        return approvals.why_dead(r.desk, proposal)
    return modals.reject_modal(proposal.id)


def _ask_flags(r: _Request) -> str | Block:
    card = r.row(r.desk.store.cards)
    stored = r.desk.store.decisions.on(card)
    if stored is None or stored.decision is None:
        return "This card has no numbers to recalculate."
    if stored.status == "replaced":
        return approvals.why_dead(r.desk, stored)
    now = evaluate(r.desk, card.zone).decision or stored.decision
    return modals.fix_modal(card.id, card.zone, now.flags)


def _check_again(r: _Request) -> str | None:
    card = r.row(r.desk.store.cards)
    wake_kept(r.desk, imbalanced(survey_of(r.desk, [card.zone])))
    if card.withdrawn or r.desk.store.decisions.live_in(card.zone):
        return _open(r, card.zone)
    decide(r.desk, card, r.asker.user)
    return None


def _open(r: _Request, zone: str) -> str | None:
    """Under the clicked message; or in the alerts channel, if that message is private."""
    if zone not in r.desk.finder.zones:
        raise _Unknown
    clicked = r.desk.store.outbox.get(r.message_key)
    if clicked:
        return open_zone(r.desk, zone, clicked.target, clicked.thread or clicked.key, r.asker.user)
    channel = r.desk.settings.channels[0]
    return open_zone(r.desk, zone, channel, None, r.asker.user) or f"Posted in <#{channel}>."


def _share(r: _Request) -> None:
    if r.asker.response_url:
        answer = shared_answer(r.desk, r.detail)
        answer["blocks"].append(blocks.context("Shared from `/zone`; it does not update."))
        respond(r.desk, r.asker.response_url, answer | {"response_type": "in_channel"})


_CLICKS: dict[Click, Callable[[_Request], str | Block | None]] = {
    Click.APPROVE: _approve,
    Click.APPROVE_OTHER: _approve,
    Click.REJECT: _ask_why,
    Click.FIX_FLAGS: _ask_flags,
    Click.EXTEND: lambda r: actions.extend(
        r.desk, r.row(r.desk.store.actions), r.detail, r.asker.user
    ),
    Click.END_NOW: lambda r: actions.end_now(r.desk, r.row(r.desk.store.actions), r.asker.user),
    Click.RETRY_WEBHOOK: lambda r: actions.retry_delivery(r.desk, r.row(r.desk.store.actions)),
    Click.RETRY_READING: lambda r: read_on_request(r.desk, r.row(r.desk.store.notes)),
    Click.FULL_CHECK: lambda r: read_on_request(r.desk, r.row(r.desk.store.notes)),
    Click.CHECK_AGAIN: _check_again,
    Click.PICK_ZONE: lambda r: pick_zone(
        r.desk, r.row(r.desk.store.notes), r.message_key, r.detail
    ),
    Click.OPEN_ZONE: lambda r: _open(r, r.value),
    Click.LIFT_HOLD: lambda r: holds.lift(r.desk, r.row(r.desk.store.holds), r.asker.user),
    Click.SHARE: _share,
}
