"""Where a note is about: by its words, by its thread, or by the answer to "which zone?"."""

from collections.abc import Sequence

from agent.reading.findings import CITYWIDE, UNNAMED, Place, Places, Reading
from agent.reading.places import Mention, places_of, without
from agent.reading.tokens import words
from bot.cards.picker import ALL_OF_THESE
from bot.city.city import City
from bot.city.refusals import Refusal
from bot.zones import note_states
from bot.zones.survey import survey
from storage.notes import Note, Pick

_SURE_TO_FIT = 70  # With more zones than a menu may hold, the worst come first.
_ASIDE_WORDS = 5  # A reply with more than these beside a zone's name is no answer.
_CORRECTING = frozenset(
    [
        "no",
        "nope",
        "sorry",
        "oops",
        "i",
        "meant",
        "mean",
        "its",
        "it",
        "was",
        "actually",
        "in",
        "at",
        "the",
    ]
)
_SETTLED = "That question has already been settled."


def locate(city: City, note: Note, mentions: Sequence[Mention], rules: Reading) -> Places:
    """The places named; failing that, the thread's zone. What stays unsettled is asked about."""
    places = places_of(mentions)
    around = _thread_zones(city, note)
    if not mentions and (len(around) == 1 or rules.findings or rules.dangers):
        places[UNNAMED] = around if len(around) == 1 else []
    for mention in mentions:
        fits = [zone for zone in around if zone in mention.zones]
        if mention.ambiguous and len(fits) == 1:
            places[mention.place] = fits
    return places | {place: pick.zones for place, pick in note.picks.items() if place in places}


def candidates(city: City, note: Note, place: Place) -> list[str]:
    """The likeliest first."""
    finder, store = city.finder, city.store
    if place != UNNAMED:
        return next((list(m.zones) for m in finder.find(note.text) if m.place == place), [])
    said = [note, *store.notes.in_thread(note.channel, note.thread_ts)]
    hinted = [zone for each in reversed(said) for zone in finder.sharing_a_word(each.text)]
    thread = store.outbox.thread_of(note.channel, note.thread_ts)
    nearby = [card.zone for card in store.cards.in_thread(thread)]
    worst = list(survey(city)) if len(finder.zones) > _SURE_TO_FIT else []
    return list(dict.fromkeys([*hinted, *nearby, *worst, *finder.zones]))


def pick_zone(city: City, note: Note, key: str | None, choice: str | None, user: str) -> None:
    """`key` is the question's message. With no `choice`, the question is dismissed."""
    topic = note.replies.get(key or "")
    place = Place(topic.about if topic and topic.kind == "question" else "")
    if note.deleted or note.places.get(place) != [] or place in note.picks:
        raise Refusal(_SETTLED)
    zones = candidates(city, note, place) if choice == ALL_OF_THESE else [choice] if choice else []
    _set_picks(city, note, note.picks | {place: Pick(zones=zones, by=user)})


def undo_pick(city: City, note: Note, key: str | None, zone: str) -> None:
    """From the card of `zone`, a dismissed question, or the note's summary."""
    topic = note.replies.get(key or "")
    undone = [
        place
        for place, pick in note.picks.items()
        if (place == topic.about if topic and topic.kind == "question" else pick.zones)
        and (not zone or zone in pick.zones)
    ]
    if note.deleted or not undone:
        raise Refusal("There is no pick left to undo there.")
    _set_picks(city, note, {place: p for place, p in note.picks.items() if place not in undone})


def answer_question(city: City, reply: Note, mentions: Sequence[Mention], reports: bool) -> bool:
    """Takes a reply that names a zone as the answer to its thread's question, or a new one."""
    if reply.thread_ts == reply.ts:
        return False
    asking = [each for each in _earlier_in_thread(city, reply) if _asked_places(each)]
    if not asking:
        return False
    still_open = [(n, p) for n in asking for p in _asked_places(n) if p not in n.picks]
    zones = list(dict.fromkeys(z for each in mentions if not each.ambiguous for z in each.zones))
    aside = [word for word in words(without(reply.text, mentions)) if word.isalnum()]
    if still_open and not zones:
        for note, _ in still_open:  # Its words may hint at the zones to offer first.
            city.store.notes.update(note, replies_due=True)
        return bool(mentions)
    if still_open and (reports or len(aside) <= _ASIDE_WORDS):
        fitting = (q for q in still_open if set(zones) & set(candidates(city, *q)))
        note, place = next(fitting, still_open[-1])
    elif zones and not reports and set(aside) <= _CORRECTING and len(asking[-1].picks) == 1:
        note, place = asking[-1], next(iter(asking[-1].picks))
    else:
        return False
    pick = Pick(zones=zones, by=reply.author, typed_in=reply.id, replaced=note.picks.get(place))
    _set_picks(city, note, note.picks | {place: pick})
    return True


def take_back_typed_picks(city: City, reply: Note) -> None:
    """The reply that gave an answer was edited or deleted."""
    if reply.thread_ts != reply.ts and (reply.deleted or reply.edited_at):
        for note in _earlier_in_thread(city, reply):
            left = {place: _without_reply(pick, reply) for place, pick in note.picks.items()}
            if left != note.picks:
                _set_picks(city, note, {place: pick for place, pick in left.items() if pick})


def _without_reply(pick: Pick | None, reply: Note) -> Pick | None:
    if pick is None:
        return None
    earlier = _without_reply(pick.replaced, reply)
    return earlier if pick.typed_in == reply.id else pick.model_copy(update={"replaced": earlier})


def _set_picks(city: City, note: Note, picks: dict[Place, Pick]) -> None:
    unsettled: Places = {place: [] for place in note.picks if place not in picks}
    note_states.changed(city.store, note, picks=picks, places=note.places | unsettled, urgent=True)


def _asked_places(note: Note) -> list[Place]:
    asked = [place for place, zones in note.places.items() if not zones or place in note.picks]
    return [] if note.deleted or note.state == "closed" else asked


def _earlier_in_thread(city: City, reply: Note) -> list[Note]:
    parent = city.store.notes.find(reply.channel, reply.thread_ts)
    replies = city.store.notes.in_thread(reply.channel, reply.thread_ts)
    return [each for each in (parent, *replies) if each and each.at < reply.at]


def _thread_zones(city: City, note: Note) -> list[str]:
    if note.thread_ts == note.ts:
        return []
    store = city.store
    parent = store.notes.find(note.channel, note.thread_ts)
    if parent and parent.zones:
        return parent.zones
    thread = store.outbox.thread_of(note.channel, note.thread_ts)
    zones = [card.zone for card in store.cards.in_thread(thread) if card.note_id != note.id]
    zones += [hold.zone for hold in store.holds.under(thread.key) if hold.zone != CITYWIDE]
    return list(dict.fromkeys(zones))
