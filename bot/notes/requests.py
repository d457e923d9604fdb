"""A lead's own terms, or a question. Each has one answer in its thread."""

from agent.reading.findings import CITYWIDE, Reading
from agent.reading.places import ZoneFinder
from bot.answers import asked as answers
from bot.approvals import terms as own_terms
from bot.cards import blocks, summary
from bot.cards.blocks import Message
from bot.cards.quotes import quote_message
from bot.cards.refusals import refusal_text
from bot.city.city import City
from bot.city.refusals import NotALead, Refusal
from bot.commands.asking import Asked, parse_asking
from bot.commands.questions import parse_question
from bot.commands.terms import Terms, may_be_terms, parse_terms
from bot.notes.placing import thread_zones
from bot.notes.typed import tell_author
from storage.notes import Note
from storage.outbox import Thread
from storage.quotes import Quote

Request = Asked | Terms
_LONGEST = 300


def find_request(city: City, note: Note) -> Request | None:
    """A hint of danger is always left to the readers."""
    addressed = note.mentions_bot or note.is_reply
    if note.deleted or note.relayed or note.urgent or note.text[_LONGEST:]:
        return None
    if not (addressed or may_be_terms(note.text)):
        return None
    now = city.config.local(city.clock())
    asked, terms = (
        parse_asking(note.text, city.finder, now),
        parse_terms(note.text, city.finder, now),
    )
    if asked or not terms.says_something:
        return asked if addressed else None
    # Any two of these show that terms were meant.
    signs = (note.mentions_bot or terms.approves, terms.unit is not None, not terms.unread)
    return terms if sum(signs) > 1 else None


def take_request(
    city: City, note: Note, request: Request | None, not_a_lead: NotALead | None, rules: Reading
) -> bool:
    """True when there is nothing more to the message."""
    store, changed = city.store, bool(note.deleted or note.edited_at)
    if changed and store.quotes.confirmed_of(note.id):
        if isinstance(request, Terms):
            tell_author(
                city, note, "Those terms are confirmed already. Post new ones to change them."
            )
        return isinstance(request, Terms)
    if changed:
        store.quotes.cancel_those_of(note.id)
        if store.outbox.has(_key(note.id)):
            _say(city, note, summary.withdrawal(note))
    try:
        if isinstance(request, Terms):
            return _take_terms(city, note, request, not_a_lead)
        return request is not None and note.heard and _answer(city, note, request, rules)
    except Refusal as refusal:
        tell_author(city, note, refusal_text(refusal, city.config))
        for_the_model = city.has_model and isinstance(request, Terms) and request.unread
        return not (rules.findings or for_the_model)


def show_quote(city: City, quote: Quote, url: str | None = None) -> None:
    if note := city.store.notes.get(quote.note_id):
        _say(city, note, quote_message(quote, url))


def one_zone(terms: Terms, around: list[str], finder: ZoneFinder) -> str:
    """The one that they name, or else the one that is `around`."""
    if terms.unread:
        unread = blocks.clip(" ".join(terms.unread), 60)
        if not terms.mentions and (near := finder.sharing_a_word(unread)):
            raise Refusal(f"Nothing was priced: “{unread}” could be {', '.join(near[:6])}.")
        raise Refusal(
            f"Nothing was priced: I did not understand “{unread}”. Give only the terms, as in "
            "`approve 1.3x for 30 min` or `$3 bonus in Downtown for an hour`."
        )
    zones = _zones(terms, around)
    if len(zones) != 1 or CITYWIDE in zones:
        some = f" That could be {', '.join(zones[:6])}." if zones[1:] else ""
        raise Refusal(f"Nothing was priced: name one zone.{some}")
    return zones[0]


def _take_terms(city: City, note: Note, terms: Terms, not_a_lead: NotALead | None) -> bool:
    around = thread_zones(city.store, note)
    if not note.mentions_bot and (not _zones(terms, around) or (not_a_lead and not terms.approves)):
        return False
    if not_a_lead:
        raise not_a_lead
    zone, where = one_zone(terms, around, city.finder), (note.channel, _thread(city, note))
    show_quote(city, own_terms.quote(city, zone, terms, where, note.id))
    return True


def _answer(city: City, note: Note, asked: Asked, rules: Reading) -> bool:
    cards = city.store.cards.in_thread(_thread(city, note))
    supposes = asked.kind == "what if" and _has_a_flag(city, asked)
    if not (note.mentions_bot or (cards and (asked.plain or supposes))):
        return False
    news = asked.more or (bool(rules.findings) and not supposes)
    if news and not asked.plain:  # The card that it gets is the answer.
        return False
    around = [card.zone for card in cards if card.note_id != note.id] or thread_zones(
        city.store, note
    )
    _say(city, note, answers.answer(city, asked, _zones(asked.terms, around), cards))
    return not news


def _has_a_flag(city: City, asked: Asked) -> bool:
    supposed = parse_question(asked.words, city.finder).supposed
    return bool(supposed and supposed.reading.findings)


def _zones(terms: Terms, around: list[str]) -> list[str]:
    named = [zone for each in terms.mentions for zone in each.zones]
    unclear = any(each.ambiguous for each in terms.mentions)
    fitting = [zone for zone in named if zone in around] if unclear else []
    return list(dict.fromkeys(fitting or named or around))


def _thread(city: City, note: Note) -> Thread:
    return city.store.outbox.thread_of(note.channel, note.thread_ts)


def _say(city: City, note: Note, body: Message) -> None:
    city.send(_key(note.id), note.channel, body, _thread(city, note))


def _key(note_id: str) -> str:
    return f"answer:{note_id}"
