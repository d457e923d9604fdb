"""What a new or changed note is: chatter, a typed verdict, or news of some zones."""

from agent.reading.findings import CITYWIDE, UNNAMED, Places, Reading, too_long
from agent.reading.places import Mention, places_of
from agent.reading.rules import is_small_talk, read_by_rules
from bot.cards.overview import names
from bot.decisions.deciding import live_among, recheck
from bot.decisions.fixes import withdraw_outdated_fixes
from bot.decisions.holds import hold_for
from bot.decisions.leads import Person
from bot.decisions.survey import imbalanced, imbalanced_as_observed, survey_of
from bot.desk import Desk, Priority
from bot.notes import reading, replies
from bot.notes.typed import apply_verdict, parse_verdict
from bot.slack.private import Asker, tell
from storage.database import StorageError
from storage.notes import Note

_SLACK_MESSAGE_LIMIT = 40_000
_INTRODUCTION = (
    "Name a zone and what is happening there, such as “Stadium: game cancelled, crash on the "
    "main road”, and I will work out the best action. `/zone help` lists the rest."
)


def triage_next(desk: Desk) -> bool:
    waiting = desk.store.notes.oldest("new")
    if waiting is None:
        return False
    typed = parse_verdict(waiting.text)
    refusal = desk.leads.refusal(Person(waiting.author, waiting.guest)) if typed else None
    try:
        with desk.work(Priority.CLICK if typed else Priority.NOTE):
            note = desk.store.notes[waiting.id]
            if note.text == waiting.text:  # Or it was just edited, and comes round again.
                _triage(desk, note, refusal)
    except StorageError:
        raise
    except Exception:
        reading.give_up(desk, waiting.id)
    return True


def _triage(desk: Desk, note: Note, refusal: str | None) -> None:
    store, before = desk.store, note.zones
    store.statements.withdraw(note.id)
    thread = store.outbox.thread_of(note.channel, note.thread_ts)
    verdict = parse_verdict(note.text)
    if note.deleted:
        _close(desk, note, None)
        if note.ts == note.thread_ts:  # A reply to a deleted parent lands in the channel itself.
            store.outbox.cancel_unposted(thread)
    elif note.channel not in desk.settings.channels:
        channels = ", ".join(f"<#{channel}>" for channel in desk.settings.channels)
        _close(desk, note, f"I read notes in {channels}. `/zone` works anywhere.")
    elif verdict and (cards := store.cards.in_thread(thread)) and not _alarms(desk, note):
        _close(desk, note, None)
        if answer := refusal or apply_verdict(desk, note, verdict, cards):
            tell(desk, Asker(note.author, note.channel, note.thread_ts), answer)
    elif note.guest and verdict:
        _close(desk, note, None)
    else:
        _take_news(desk, note, thread)
    if before:
        own = {card.id for card in store.cards.of_note(note.id)}
        others = [live for live in live_among(desk, before) if live.card_id not in own]
        recheck(desk, others, always=True)


def _alarms(desk: Desk, note: Note) -> bool:
    """A verdict whose reason is danger to people is an emergency first, whoever typed it."""
    return not note.guest and bool(replies.rules_reading(desk, note).dangers)


def _take_news(desk: Desk, note: Note, thread: str) -> None:
    text, finder = note.text[:_SLACK_MESSAGE_LIMIT], desk.finder
    mentions = finder.find(text)
    rules = read_by_rules(text, mentions, finder.vocabulary)
    note.places = _locate(desk, note, mentions, rules, thread)
    hold_for(desk, note, rules)

    reports = bool(rules.findings or rules.dangers)
    named = any(not m.ambiguous and m.place != CITYWIDE for m in mentions)
    note.implicit = not (reports or named or note.mentions_bot)
    refusal = too_long(note.text)
    expired = note.at <= desk.notes_in_force_since and not rules.dangers
    if refusal and not rules.dangers:
        _close(desk, note, f"⚠️ {refusal} Nothing was read; please post the news itself.")
    elif expired and desk.store.cards.of_note(note.id):
        desk.store.notes.file(note, "closed")  # An edit this late leaves its cards as they ended.
    elif expired:
        late = f"This note about {names(note.zones) or 'a zone'} reached me too late to act on."
        _close(desk, note, None if note.implicit else f"{late} If it still holds, post it again.")
    elif note.implicit and (not note.zones or is_small_talk(text, finder.vocabulary)):
        _close(desk, note, None)
    elif not (reports or note.places):
        _close(desk, note, _INTRODUCTION)
    else:
        withdraw_outdated_fixes(desk, note, rules)
        desk.store.readings.keep(note, rules, desk.clock())
        _route(desk, note, refusal)


def _route(desk: Desk, note: Note, refusal: str | None) -> None:
    tipped = imbalanced(survey_of(desk, note.zones))
    if refusal:
        desk.store.notes.file(note, "failed", refusal[0].lower() + refusal[1:-1])
    elif tipped or any(imbalanced_as_observed(desk, zone) for zone in note.zones):
        # A zone that only earlier notes have balanced must hear the note that reverses them.
        reading.wake_kept(desk, tipped, but_not=note)
        reading.read_now(desk, note)
        return
    else:
        reading.keep(desk, note)
    replies.answer(desk, note)


def _locate(desk: Desk, note: Note, mentions: list[Mention], rules: Reading, thread: str) -> Places:
    """The places named; failing that, the thread's zone. What stays unsettled is asked about."""
    places = places_of(mentions)
    around = _thread_zones(desk, note, thread)
    if not mentions and (len(around) == 1 or rules.findings or rules.dangers):
        places[UNNAMED] = around if len(around) == 1 else []
    for mention in mentions:
        fits = [zone for zone in around if zone in mention.zones]
        if mention.ambiguous and len(fits) == 1:
            places[mention.place] = fits
    return {place: note.picks.get(place, zones) for place, zones in places.items()}


def _thread_zones(desk: Desk, note: Note, thread: str) -> list[str]:
    if note.thread_ts == note.ts:
        return []
    parent = desk.store.notes.find(note.channel, note.thread_ts)
    if parent and parent.zones:
        return parent.zones
    cards = desk.store.cards.in_thread(thread)
    return list(dict.fromkeys(card.zone for card in cards if card.note_id != note.id))


def _close(desk: Desk, note: Note, notice: str | None) -> None:
    desk.store.notes.file(note, "closed")
    replies.answer_with(desk, note, notice)
