"""`/zone hold` and `/zone release`. What is sure is done at once, and the rest is asked about."""

import re
from collections.abc import Sequence

from agent.reading.findings import CITYWIDE
from bot.approvals import holds
from bot.cards import blocks
from bot.cards.blocks import Message, quoted
from bot.cards.holds import more_on_a_hold, which_to_hold, which_to_lift
from bot.cards.overview import names
from bot.city.city import City
from bot.city.leads import Person
from bot.city.refusals import Refusal
from bot.commands.places import split_places
from storage.holds import Hold
from storage.outbox import Priority
from storage.rows import new_id
from storage.store import Store

NO_REASON = "no reason given"
_MOST_DOUBTS = 3
_EXCEPTION = re.compile(r"(?:except|but|apart from|other than)\b", re.IGNORECASE)
_CONDITION = re.compile(
    r"\?|\d|\b(?:once|when|if|after|until|unless|tomorrow|tonight|later|soon|noon|midnight"
    r"|except|but|not|still)\b",
    re.IGNORECASE,
)


def hold_command(city: City, person: Person, text: str) -> Message:
    where = split_places(text, city.finder, strict=True, in_full=True)
    reason = blocks.clip(where.rest, blocks.MAX_REASON) or NO_REASON
    said = hold(city, where.zones, reason, person.id)
    said = said or f"*I have held nothing.* {_held_now(city.store)}"
    if not (where.zones or where.doubts):
        said += " Name a zone too, as in `/zone hold stadium gas leak`."
    if CITYWIDE in where.zones and _EXCEPTION.match(reason):
        said += " ⚠️ A citywide hold has no exceptions."
    parts = [blocks.section(said)]
    for doubt in where.doubts[:_MOST_DOUBTS]:
        question = f"⚠️ I am not sure of {quoted(doubt.words, 60)}, so I have not held it."
        question += " Should I?" if doubt.zones else " No zone has a name like that."
        parts += which_to_hold(city.name, question, doubt.zones, reason, doubt.all_fit)
    if more := [doubt.words for doubt in where.doubts[_MOST_DOUBTS:]]:
        parts.append(blocks.section(f"Not held either: {names(more)}."))
    return blocks.message(said, parts)


def hold(city: City, zones: Sequence[str], reason: str, user: str) -> str:
    placed = holds.place_holds(city, zones, reason, user, tell=(city.channel, None))
    held = [each.zone for each in placed]
    said = [f"On hold: {names(held)}. Only a lead can lift it."] if held else []
    if already := [zone for zone in zones if zone not in held]:
        said.append(f"Already on hold: {names(already)}.")
        known = {each.reason for each in city.store.holds.in_force() if each.zone in already}
        if not held and reason not in (NO_REASON, *known):
            news = more_on_a_hold(already, reason, user, city.leads.mentions(but_not=user))
            with city.work(Priority.SAFETY):
                city.send(f"hold:{new_id()}", city.channel, news)
            said.append("I have passed your words on to the leads.")
    return " ".join(said)


def release_command(city: City, person: Person, text: str) -> Message:
    """Unlike a hold, a release in any doubt is not done at all."""
    city.leads.check(person)
    where = split_places(text, city.finder, strict=True)
    in_force = city.store.holds.in_force()
    # "All clear at the stadium" starts with a word for the whole city.
    only_citywide = [each.place for each in city.finder.find(text)] == [CITYWIDE]
    loose = CITYWIDE in where.zones and where.rest and not only_citywide
    if not where.zones or loose or _CONDITION.search(where.rest) or "?" in text:
        why = (
            f"I am not sure what {quoted(text, 80)} means, and I lift only at once." if text else ""
        )
        return which_to_lift(f"*Nothing was lifted.* {why} {_held_now(city.store)}", in_force)
    own = [each for each in in_force if each.zone in where.zones]
    if not own and city.store.holds.on(CITYWIDE):
        raise Refusal("The whole city is on hold: `/zone release citywide`.")
    if not own:
        return which_to_lift(
            f"No hold to lift: {names(where.zones)}. {_held_now(city.store)}", in_force
        )
    with city.work(Priority.CLICK):
        holds.lift(city, [city.store.holds[each.id] for each in own], person.id)
    said = f"Hold lifted: {names([each.zone for each in own])}. {still_held(city.store, own) or ''}"
    left_out = "".join(f" I left out {quoted(each.words, 60)}." for each in where.doubts)
    doubted = {zone for each in where.doubts for zone in each.zones}
    offered = [each for each in in_force if each.zone in doubted and each not in own]
    return which_to_lift(said.strip() + left_out, offered)


def still_held(store: Store, lifted: Sequence[Hold]) -> str | None:
    left = [each.zone for each in store.holds.in_force()]
    if CITYWIDE in left:
        return "Its own hold is lifted, but the whole city is still on hold."
    if left and any(each.citywide for each in lifted):
        return f"Still on a hold of their own: {names(left, 10)}."
    return None


def _held_now(store: Store) -> str:
    held = [each.zone for each in store.holds.in_force()]
    return f"On hold now: {names(held, 10)}." if held else "No zone is on hold."
