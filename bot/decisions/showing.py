"""Gathers a card's stored state, and queues the card."""

from dataclasses import replace

from bot.cards.view import CardView
from bot.cards.zone import zone_card
from bot.desk import Desk
from storage.decisions import Card
from storage.notes import Note

_UNREAD_COUNTED = 20


def show(desk: Desk, card: Card) -> None:
    if not card.withdrawn and (view := _view(desk, card)):
        desk.send(card.key, card.channel, zone_card(view, desk.config), card.thread)


def show_zone(desk: Desk, zone: str, *card_ids: str) -> None:
    """After a change to the zone itself: these cards, and the zone's newest."""
    newest = desk.store.cards.newest(zone, desk.notes_in_force_since)
    for card_id in dict.fromkeys([*card_ids, *([newest.id] if newest else [])]):
        show(desk, desk.store.cards[card_id])


def link_to(desk: Desk, card_id: str) -> str | None:
    card = desk.store.cards[card_id]
    return desk.link(card.key, card.thread)


def not_read(desk: Desk, note: Note | None, zone: str) -> str | None:
    """Why a note could not be read, unless someone has since set its zone's flags by hand."""
    if note is None or note.state != "failed" or desk.store.fixes.exists(note.id, zone):
        return None
    return note.problem


def with_zone_state(desk: Desk, view: CardView, card_id: str | None = None) -> CardView:
    store = desk.store
    action = store.actions.in_force(view.zone)
    if card_id and (own := store.actions.of_card(card_id)):
        action = own if view.status == "approved" else action or own
    elif view.status not in ("info", "live"):
        action = None
    hold = store.holds.on(view.zone)
    if hold and view.at < hold.at:  # An older card stays as it ended.
        hold = None
    if hold and not action:
        cut_short = store.actions.since(view.zone, hold.at - desk.note_seconds)[-1:]
        action = next((each for each in cut_short if (each.ended_at or 0) >= hold.at), None)
    unread = store.notes.unread(view.zone, desk.notes_in_force_since, _UNREAD_COUNTED)
    others = [
        note
        for note in unread
        if note != view.note
        and (note.state in ("queued", "woken") or not_read(desk, note, view.zone))
    ]
    return replace(
        view,
        hold=hold,
        action=action,
        deliveries=tuple(store.deliveries.of(action.id)) if action else (),
        others_unread=len(others) if view.status in ("info", "live") else 0,
    )


def _view(desk: Desk, card: Card) -> CardView | None:
    store = desk.store
    stored = store.decisions.on(card)
    if stored is None:
        return None
    note, decision = store.notes.get(card.note_id), stored.decision
    said_nothing = not store.holds.on(card.zone) and _said_nothing(desk, note, card.zone)
    severe = stored.status == "live" and decision and decision.imbalance.severity == "severe"
    calls_leads = (severe and not said_nothing) or _raised_the_hold(desk, card, note)
    successor = store.cards.newest(card.zone, 0) if stored.status == "replaced" else None
    view = CardView(
        zone=card.zone,
        at=stored.at,
        decision=decision,
        snapshot_at=stored.snapshot_at,
        explanation=stored.explanation,
        stored=stored,
        note=note,
        not_read=not_read(desk, note, card.zone),
        not_understood=said_nothing,
        writer=desk.reader if stored.wants_explanation and desk.model else None,
        ping=desk.leads.mentions(but_not=card.clicked_by) if calls_leads else "",
        successor=link_to(desk, successor.id) if successor and successor != card else None,
    )
    return with_zone_state(desk, view, card.id)


def _raised_the_hold(desk: Desk, card: Card, note: Note | None) -> bool:
    """Of a held zone's messages, only the one that brought the news calls the leads."""
    hold = desk.store.holds.on(card.zone)
    if hold is None or hold.note_id != card.note_id:
        return False
    return "summary" not in note.replies.values() if note else hold.author == card.clicked_by


def _said_nothing(desk: Desk, note: Note | None, zone: str) -> bool:
    if note is None or note.state != "read" or desk.store.fixes.exists(note.id, zone):
        return False
    stored = desk.store.readings.of(note, desk.reader)
    return stored is not None and not stored.reading.statements(zone, note.places, note.at)
