"""The Adjust dialog, and the buttons under terms that were typed."""

from bot.approvals import terms as own_terms
from bot.approvals.verdicts import not_live
from bot.cards import modals
from bot.cards.blocks import Block
from bot.cards.refusals import refusal_text
from bot.city.refusals import Refusal, Repriced
from bot.commands.durations import split_duration
from bot.commands.terms import Terms, split_level
from bot.notes.requests import show_quote
from bot.slack.press import Press
from bot.zones.showing import link_to


def adjust(p: Press) -> Block:
    """Opens the dialog; or, once it is submitted, puts the price in its place."""
    city, proposal = p.city, p.row(p.city.store.decisions)
    if proposal.decision is None or not (p.view or proposal.status == "live"):
        raise not_live(city, proposal)
    if not p.view:
        length = f"{city.config.timing.action_minutes:g}"
        form = modals.TermsForm(proposal.decision.pick.policy, "", length)
        return modals.adjust_modal(proposal.id, proposal.decision, form)
    form, card = modals.submitted_terms(p.view), city.store.cards[proposal.card_id]
    try:
        quote = own_terms.quote(city, card.zone, _terms(p, form), (card.channel, card.thread))
    except Refusal as refusal:
        problem = refusal_text(refusal, city.config)
        return modals.adjust_modal(proposal.id, proposal.decision, form, problem)
    return modals.confirm_modal(quote)


def confirm(p: Press) -> str | Block | None:
    quote = p.row(p.city.store.quotes)
    try:
        card = own_terms.confirm(p.city, quote, p.user)
    except Repriced as refusal:
        if quote.note_id is None:
            return modals.confirm_modal(quote, str(refusal))
        show_quote(p.city, quote)
        raise
    show_quote(p.city, quote, link_to(p.city, card))
    return None


def cancel(p: Press) -> str | None:
    quote = p.row(p.city.store.quotes)
    own_terms.cancel(p.city, quote, p.user)
    show_quote(p.city, quote)
    return None if quote.note_id else "Cancelled. Nothing was started."


def _terms(p: Press, form: modals.TermsForm) -> Terms:
    now = p.city.clock()
    level, unit, rest = split_level(form.level)
    if rest.strip():
        raise Refusal("Give the level as one number, such as `1.3`, `$3` or `10%`.")
    length = f"{form.length} min" if form.length.isdecimal() else form.length
    until, rest = split_duration(length, p.city.config.local(now)) or (None, length)
    if rest or until is None:
        raise Refusal("Give the length in minutes, such as `30`.")
    return Terms([form.policy], level, unit, until, [], True, [])
