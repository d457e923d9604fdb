"""The migration from 0.1.0, where a proposal belonged to a message, to one that has a zone."""

import json

from sqlite_utils import Database

SCHEMA = """
CREATE TABLE agenda (
    zone TEXT PRIMARY KEY, seen_at REAL NOT NULL, due_at REAL NOT NULL, priority INTEGER NOT NULL);
ALTER TABLE notes ADD urgent INTEGER NOT NULL DEFAULT 0;
ALTER TABLE notes ADD heard INTEGER NOT NULL DEFAULT 1;
ALTER TABLE notes ADD read_for TEXT NOT NULL DEFAULT '[]';
ALTER TABLE notes ADD replies_due INTEGER NOT NULL DEFAULT 0;
ALTER TABLE notes ADD unplaced_danger TEXT;
CREATE INDEX notes_by_thread ON notes (channel, thread_ts) WHERE thread_ts != ts;
CREATE INDEX notes_with_replies_due ON notes (at) WHERE replies_due;
CREATE INDEX notes_with_unplaced_danger ON notes (at) WHERE unplaced_danger NOTNULL;
ALTER TABLE statements ADD fix_id TEXT;
CREATE INDEX statements_by_fix ON statements (fix_id) WHERE fix_id NOTNULL;
DROP INDEX statements_by_zone;
CREATE INDEX statements_by_zone ON statements (zone, expires_at);
ALTER TABLE fixes ADD card_id TEXT;
ALTER TABLE fixes ADD note_said TEXT NOT NULL DEFAULT '{}';
CREATE INDEX fixes_by_card ON fixes (card_id);
ALTER TABLE cards ADD gone INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cards ADD news_at REAL;
ALTER TABLE cards ADD asked_at REAL;
ALTER TABLE cards ADD until REAL NOT NULL DEFAULT 0;
ALTER TABLE cards ADD watched INTEGER NOT NULL DEFAULT 0;
DROP INDEX cards_by_zone;
CREATE INDEX cards_by_claim ON cards (zone, until);
CREATE INDEX cards_watched ON cards (zone) WHERE watched;
ALTER TABLE decisions ADD checked_at REAL NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD facts TEXT;
ALTER TABLE decisions ADD answered INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD called INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD reminded INTEGER NOT NULL DEFAULT 0;
CREATE INDEX decisions_by_zone ON decisions (zone, at);
ALTER TABLE actions ADD overrode TEXT;
ALTER TABLE actions ADD no_result TEXT;
ALTER TABLE actions ADD extensions TEXT NOT NULL DEFAULT '[]';
DROP INDEX actions_unreported;
CREATE INDEX actions_without_result ON actions (zone) WHERE outcome IS NULL;
ALTER TABLE holds ADD notice TEXT;
CREATE INDEX holds_by_zone ON holds (zone);
CREATE INDEX holds_by_note ON holds (note_id);
ALTER TABLE outbox ADD answers_at REAL;
ALTER TABLE alerts ADD worst TEXT NOT NULL DEFAULT '[]';
ALTER TABLE alerts ADD outdated INTEGER NOT NULL DEFAULT 0;
CREATE INDEX snoozes_by_zone ON snoozes (zone)
"""

# A note's card keeps its claim while its statements last. The card of a waiting proposal has the
# best claim in its zone, so that the upgrade moves none.
ROWS = """
UPDATE notes SET state = 'queued' WHERE state = 'woken';
UPDATE notes SET read_for = (
    SELECT json_group_array(zone) FROM note_zones WHERE note_id = notes.id) WHERE state = 'read';
UPDATE notes SET heard = 0 WHERE guest AND state = 'closed' AND replies = '{}';
UPDATE holds SET notice = (
    SELECT key FROM outbox WHERE key LIKE 'hold:%' AND queued_at BETWEEN holds.at AND holds.at + 10
    AND instr(body, holds.reason) ORDER BY queued_at) WHERE lifted_at IS NULL;
UPDATE fixes SET note_said = (
    SELECT json_group_object(json_extract(value, '$.flag'), json_extract(value, '$.value'))
    FROM json_each((SELECT reading FROM readings WHERE note_id = fixes.note_id AND reader = 'rules'
        AND at <= fixes.at ORDER BY rowid DESC), '$.findings'));
UPDATE fixes SET card_id = (
    SELECT id FROM cards WHERE note_id = fixes.note_id AND zone = fixes.zone ORDER BY rowid DESC);
UPDATE cards SET (news_at, until) = (
    SELECT max(at), coalesce(max(expires_at), 0) FROM statements
    WHERE note_id IN (cards.note_id, 'fix:' || cards.note_id) AND zone IN (cards.zone, '*'))
    WHERE NOT withdrawn AND note_id NOTNULL;
UPDATE statements SET note_id = NULL, fix_id = (
    SELECT id FROM fixes WHERE zone = statements.zone AND at <= statements.expires_at
    AND 'fix:' || coalesce(note_id, 'None') = statements.note_id
    AND instr(changed, statements.flag) ORDER BY at DESC) WHERE note_id LIKE 'fix:%';
UPDATE statements SET statement = json_set(
    statement, '$.author', (SELECT author FROM fixes WHERE id = fix_id)) WHERE fix_id NOTNULL;
UPDATE cards SET (asked_at, until, news_at) = (
    SELECT at, max(until, expires_at), (
        SELECT max(news_at) + 0.001 FROM cards rival WHERE zone = cards.zone AND until > live.at)
    FROM decisions live WHERE card_id = cards.id AND status = 'live')
    WHERE id IN (SELECT card_id FROM decisions WHERE status = 'live');
UPDATE decisions SET checked_at = at, called = status = 'live',
    answered = status IN ('approved', 'rejected', 'expired'),
    reminded = (SELECT reminded FROM cards WHERE id = card_id);
ALTER TABLE cards DROP reminded;
UPDATE actions SET gap = coalesce((
    SELECT json_extract(numbers, '$.rider_request_count') - json_extract(numbers, '$.driver_count')
    FROM audit WHERE zone = actions.zone AND event = 'approved' AND at <= actions.starts_at
    ORDER BY at DESC), gap) WHERE outcome IS NULL;
UPDATE cards SET until = max(until, at + 1) WHERE NOT withdrawn AND rowid IN (
    SELECT max(cards.rowid) FROM cards JOIN holds ON holds.zone = cards.zone
    WHERE lifted_at IS NULL AND cards.at >= holds.at - 1 GROUP BY cards.zone);
UPDATE cards SET watched = 1 WHERE id IN (SELECT card_id FROM actions WHERE outcome IS NULL)
    OR id IN (SELECT card_id FROM decisions WHERE status = 'live')
    OR id IN (SELECT card_id FROM actions WHERE id IN (
        SELECT action_id FROM deliveries WHERE state = 'pending'))
    OR NOT withdrawn AND EXISTS (SELECT 1 FROM holds WHERE lifted_at IS NULL
        AND zone IN (cards.zone, '*') AND cards.at >= holds.at - 1)
    OR until > (SELECT max(at) FROM cards);
UPDATE cards SET key = 'card:' || id WHERE withdrawn AND watched;
UPDATE cards SET gone = 1 WHERE withdrawn AND NOT watched;
INSERT INTO agenda SELECT DISTINCT zone, 0, 0, 2 FROM cards WHERE watched
"""

_KINDS = {
    "card": "card",
    "ask": "question",
    "summary": "summary",
    "notice": "notice",
    "": "nothing",
}
_DANGER = """SELECT json_extract(value, '$.evidence') FROM readings, json_each(reading, '$.dangers')
    WHERE note_id = ? AND json_extract(value, '$.place') = ? ORDER BY readings.rowid DESC"""


def convert_notes(db: Database) -> None:
    """Replies were phrases such as "card Airport", and picks bare lists of zones."""
    for note_id, replies, picks, places in db.execute(
        "SELECT id, replies, picks, places FROM notes"
    ).fetchall():
        topics, danger = {}, None
        for key, phrase in json.loads(replies).items():
            word, _, about = phrase.partition(" ")
            topics[key] = {"kind": _KINDS[word], "about": about}
            if word == "ask" and (found := db.execute(_DANGER, [note_id, about]).fetchone()):
                danger = found[0]
        chosen = {place: {"zones": zones} for place, zones in json.loads(picks).items()}
        values = (
            json.dumps(each, ensure_ascii=False) for each in (topics, chosen, json.loads(places))
        )
        db.execute(
            "UPDATE notes SET replies = ?, picks = ?, places = ?, unplaced_danger = ? WHERE id = ?",
            [*values, danger, note_id],
        )
