"""`/zone`. Every answer is private, comes back with the ack, and needs no model."""

import json
import re
from collections.abc import Callable

from agent.reading.findings import CITYWIDE, too_long
from bot.cards import blocks
from bot.cards.blocks import Click, Message, escape, quoted
from bot.cards.overview import names
from bot.decisions import approvals, holds
from bot.decisions.deciding import open_card
from bot.decisions.leads import Person
from bot.desk import Desk, Priority
from bot.slack import lookups
from bot.slack.markup import to_plain_text
from bot.watch import snoozes
from bot.watch.board import post_handover
from storage.table import new_id

USAGE = {
    "": "the worst zones first",
    "stadium": "a zone's card, with its notes and the action in force",
    "stadium what if it rains": "a what-if; nothing is stored or proposed",
    "stadium history": "who proposed, approved and ended what",
    "hold stadium <reason>": "put a zone, a group or `citywide` on emergency hold",
    "release stadium": "lift a hold (leads only)",
    "snooze stadium 2h <reason>": "no alerts, unless it gets much worse",
    "unsnooze stadium": "end a snooze early",
    "handover": "post the open work and this shift's decisions",
    "help": "this list",
}
_AND = re.compile(r"\s*(,|,?\s*(and|&|\+))\s*(the |all )?", re.IGNORECASE)
_MAX_SHARED = 1900


class _Unclear(Exception):
    """Its text says what to type instead."""


def run_command(desk: Desk, person: Person, typed: str) -> Message:
    text = " ".join(to_plain_text(typed).split())
    verb, _, rest = text.partition(" ")
    verb = verb.lower()
    refusal = desk.leads.refusal(person) if verb == "release" else None
    if refusal := refusal or too_long(text):
        return blocks.notice(refusal)
    try:
        with desk.work(Priority.CLICK):
            approvals.settle_overdue(desk)
            if verb in VERBS:
                return blocks.notice(VERBS[verb](desk, person.id, rest))
            answer = _look_up(desk, text)
    except _Unclear as unclear:
        return blocks.notice(str(unclear))
    share = blocks.button("Share in this channel", Click.SHARE, f"zone {text}"[:_MAX_SHARED])
    answer["blocks"] += blocks.actions([share])
    return answer


def shared_answer(desk: Desk, text: str) -> Message:
    """Without buttons, since nothing keeps this copy up to date, and without pinging anyone."""
    answer: Message = json.loads(re.sub(r" by <@\w+>", "", json.dumps(_look_up(desk, text))))
    return answer | {"blocks": [each for each in answer["blocks"] if each["type"] != "actions"]}


def _look_up(desk: Desk, text: str) -> Message:
    if not text:
        return lookups.worst_zones(desk, [CITYWIDE])
    zones, rest = _zones_at_start(desk, text)
    if len(zones) > 1 or CITYWIDE in zones:
        return lookups.worst_zones(desk, zones)
    if rest.lower() == "history":
        return lookups.history(desk, zones[0])
    if supposed := re.match(r"(?:what\s*)?if\b(.*)", rest, re.IGNORECASE):
        return lookups.what_if(desk, zones[0], supposed[1].strip(" ?"))
    if rest:
        raise _Unclear(f"I did not understand {quoted(rest)}.\n{_help(desk, '', '')}")
    return lookups.zone_now(desk, zones[0])


def _zones_at_start(desk: Desk, text: str) -> tuple[list[str], str]:
    if not text:
        raise _Unclear("Name a zone too; `/zone help` shows how.")
    mentions = desk.finder.find(text)
    first = next(iter(mentions), None)
    if first is None or text[: first.start].lower().strip() not in ("", "the", "all", "all of"):
        nearest = names(desk.finder.nearest(re.split(r" (?:what if|history)", text)[0]))
        hint = f"The nearest are {nearest}." if nearest else "No snapshots have arrived yet."
        raise _Unclear(f"I know no zone called {quoted(text, 60)}. {hint}")
    zones: list[str] = []
    end = first.start
    for each in mentions:
        if zones and not _AND.fullmatch(text[end : each.start]):
            break
        if each.ambiguous:
            raise _Unclear(f"That could be {names(each.zones, 10)}. Name one, or put `all` first.")
        zones, end = [*zones, *each.zones], each.end
    return list(dict.fromkeys(zones)), text[end:].strip(" :,")


def _hold(desk: Desk, user: str, text: str) -> str:
    zones, reason = _zones_at_start(desk, text)
    if not reason:
        raise _Unclear("Nothing is on hold yet: add a reason, as in `/zone hold stadium gas leak`.")
    reason = blocks.clip(reason, blocks.MAX_REASON)
    held = [zone for zone in zones if holds.place_hold(desk, zone, reason, user)]
    if not held:
        return f"Already on hold: {names(zones)}."
    channel = desk.settings.channels[0]
    if len(held) == 1 and held != [CITYWIDE]:
        open_card(desk, held[0], channel, None, user)
    else:
        desk.send(f"hold:{new_id()}", channel, holds.hold_notice(desk, held, reason, user))
    return f"On hold: {names(held)}. Only a lead can lift it."


def _release(desk: Desk, user: str, text: str) -> str:
    zones, _ = _zones_at_start(desk, text)
    own = [hold for hold in desk.store.holds.in_force() if hold.zone in zones]
    if not own and desk.store.holds.on(CITYWIDE):
        return "The whole city is on hold: `/zone release citywide`."
    if not own:
        return f"No hold to lift: {names(zones)}."
    caveats = {holds.lift(desk, hold, user) for hold in own}
    return " ".join([f"Hold lifted: {names([hold.zone for hold in own])}.", *filter(None, caveats)])


def _snooze(desk: Desk, user: str, text: str) -> str:
    zones, rest = _zones_at_start(desk, text)
    parsed = snoozes.parse(rest)
    if parsed is None or CITYWIDE in zones:
        raise _Unclear(
            "Give a zone, up to 24 hours and a reason, as in `/zone snooze stadium 2h roadworks`."
        )
    seconds, reason = parsed
    for zone in zones:
        snoozes.snooze(desk, zone, seconds, blocks.clip(reason, blocks.MAX_REASON), user)
    until = desk.config.clock_time(desk.clock() + seconds)
    return f"Snoozed until {until}: {names(zones)}. I will still speak if it gets much worse."


def _unsnooze(desk: Desk, user: str, text: str) -> str:
    zones, _ = _zones_at_start(desk, text)
    sleeping = desk.store.snoozes.in_force(desk.clock())
    woken = [zone for zone in zones if zone in sleeping]
    for zone in woken:
        snoozes.end(desk, sleeping[zone], user)
    return f"Watching again: {names(woken)}." if woken else f"Not snoozed: {names(zones)}."


def _handover(desk: Desk, user: str, text: str) -> str:
    post_handover(desk, new_id())
    return f"Posted the handover in <#{desk.settings.channels[0]}>."


def _help(desk: Desk, user: str, text: str) -> str:
    return "\n".join(f"`{escape(f'/zone {form}'.strip())}` {what}" for form, what in USAGE.items())


VERBS: dict[str, Callable[[Desk, str, str], str]] = {
    "hold": _hold,
    "release": _release,
    "snooze": _snooze,
    "unsnooze": _unsnooze,
    "handover": _handover,
    "help": _help,
}
