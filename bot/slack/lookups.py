"""The answers to `/zone`'s questions."""

from dataclasses import replace

from agent import wording
from agent.reading.findings import UNNAMED
from agent.reading.rules import read_by_rules
from bot.cards import blocks, overview
from bot.cards.blocks import Click, Message, escape, person, quoted
from bot.cards.board import audit_line
from bot.cards.buttons import proposal_buttons
from bot.cards.view import CardView
from bot.cards.zone import zone_card
from bot.decisions.deciding import Run, evaluate, live_among, needs_approval, recheck
from bot.decisions.showing import link_to, with_zone_state
from bot.decisions.survey import imbalanced, survey_of
from bot.desk import Desk
from bot.notes.reading import wake_kept
from bot.watch.board import feed_age, zone_lines

_NOTES_SHOWN = 5
_HISTORY_SHOWN = 20


def worst_zones(desk: Desk, zones: list[str]) -> Message:
    standing = survey_of(desk, zones)
    lines = zone_lines(desk, imbalanced(standing))
    title = f"{len(lines):,} of {wording.count(len(standing), 'zone')} imbalanced"
    parts = [blocks.header(title if standing else "No zone has a recent snapshot")]
    if lines:
        parts += [overview.zone_list("", lines, 15), *overview.opener(lines)]
    if held := [hold.zone for hold in desk.store.holds.in_force()]:
        parts.append(blocks.section(f"🛑 On hold: {overview.names(held, 10)}"))
    return blocks.message(title, [*parts, blocks.context(feed_age(desk))])


def zone_now(desk: Desk, zone: str) -> Message:
    wake_kept(desk, imbalanced(survey_of(desk, [zone])))
    recheck(desk, live_among(desk, [zone]))
    run = evaluate(desk, zone)
    answer = zone_card(with_zone_state(desk, _view(desk, zone, run)), desk.config)
    parts = answer["blocks"]
    if notes := desk.store.notes.about(zone, desk.notes_in_force_since, _NOTES_SHOWN):
        when = desk.config.clock_time
        lines = [f"{when(note.at)} {quoted(note.text, 150)}" for note in reversed(notes)]
        parts.append(blocks.listing("*Notes in force*", lines))
    if snooze := desk.store.snoozes.in_force(desk.clock()).get(zone):
        until = desk.config.clock_time(snooze.until)
        why = f"by {person(snooze.author)}: {quoted(snooze.reason)}"
        parts.append(blocks.context(f"💤 Snoozed until {until} {why}"))
    live = desk.store.decisions.live_in(zone)
    if live and live.decision:
        proposal = blocks.link(link_to(desk, live.card_id), "This proposal")
        parts.append(blocks.context(f"{proposal} is waiting for a shift lead."))
        parts += blocks.actions(proposal_buttons(live.id, live.decision))
    elif run.decision and needs_approval(desk, run.decision):
        parts += blocks.actions([blocks.button("Propose to the leads", Click.OPEN_ZONE, zone)])
    return answer


def what_if(desk: Desk, zone: str, supposed: str) -> Message:
    reading = read_by_rules(supposed, [], desk.finder.vocabulary)
    if not reading.findings:
        return blocks.notice(
            f"I found no rain, event or traffic in {quoted(supposed)}. Try `what if it rains`, "
            "`what if the event is cancelled` or `what if traffic is heavy`."
        )
    # Dated after anything that Slack's clock could have stamped.
    statements = reading.statements(zone, {UNNAMED: [zone]}, desk.clock() + 3600)
    view = _view(desk, zone, evaluate(desk, zone, statements))
    answer = zone_card(replace(view, hold=desk.store.holds.on(zone)), desk.config, "What if")
    answer["blocks"].append(blocks.context("A what-if: nothing was stored or proposed."))
    return answer


def history(desk: Desk, zone: str) -> Message:
    entries = desk.store.audit.latest(zone, _HISTORY_SHOWN)
    lines = [audit_line(entry, desk.config) for entry in entries] or ["Nothing has happened yet."]
    title = f"*{escape(zone)}*, newest first"
    return blocks.message(title, [blocks.listing(title, lines, _HISTORY_SHOWN, 2800)])


def _view(desk: Desk, zone: str, run: Run) -> CardView:
    return CardView(zone, desk.clock(), run.decision, run.snapshot_at, run.explanation)
