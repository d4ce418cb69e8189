"""What was said, what failed and what was corrected in the last week, short enough for a small model to read."""

from datetime import timedelta

from core.base.store.database import fetch
from core.base.store.rows import now
from core.base.system.text_length import clip
from core.knowledge.memory import recall
from core.knowledge.memory.recall import Section

WEEK = timedelta(days=7)
TOKENS = 5000
MOST_ROWS = 200
LONGEST_ROW = 600

_MAIL = "FROM mail JOIN agent ON agent.id = recipient WHERE workspace = $1 AND mail.created > $2"
_LABEL = "'#' || issue.number || ' ' || issue.title || ': '"
SETBACKS = f"""
    SELECT mail.created, {_LABEL} || body FROM mail JOIN issue ON issue.id = mail.issue
    WHERE workspace = $1 AND mail.created > $2 AND kind = 'review_result'
    UNION ALL SELECT ask.created, {_LABEL} || 'Stuck. ' || (card_data::json ->> 'text')
    FROM ask JOIN issue ON issue.id = ask.issue WHERE ask.workspace = $1 AND ask.created > $2 AND kind = 'stuck'
    UNION ALL SELECT closed, {_LABEL} || 'Cancelled. ' || reason FROM issue
    WHERE workspace = $1 AND closed > $2 AND status = 'cancelled' AND (builder IS NOT NULL OR turn IS NOT NULL)"""
_IS_EDIT = """origin <> '' AND EXISTS (
    SELECT FROM mail AS earlier
    WHERE earlier.origin <> '' AND (earlier.origin, earlier.recipient) = (mail.origin, mail.recipient)
        AND earlier.id < mail.id)"""
CORRECTIONS = f"""
    SELECT mail.created, sender || ' to ' || agent.name || ': ' || body {_MAIL}
    AND person IS NOT NULL AND kind = 'message' AND (superior IS NOT NULL OR {_IS_EDIT})
    UNION ALL SELECT created, outcome || ' (' || kind || ': ' || subject || ')' FROM ask
    WHERE workspace = $1 AND created > $2 AND state = 'decided' AND kind <> 'merge'
        AND (words <> '' OR choice IN ('deny', 'decline'))
    UNION ALL SELECT updated, author || ' wrote this ' || kind || ': ' || text FROM memory
    WHERE workspace = $1 AND updated > $2 AND by_person"""
REVIEWS = f"""
    SELECT coalesce(closed, now()), {_LABEL} || review FROM issue
    WHERE workspace = $1 AND coalesce(closed, now()) > $2 AND review <> ''"""
CONVERSATION = f"""
    SELECT mail.created, sender || ': ' || body {_MAIL} AND person IS NOT NULL AND kind = 'message' AND superior IS NULL
    UNION ALL SELECT event.created, coalesce(nullif(author, ''), 'pocketcrew') || ': ' || text
    FROM event JOIN thread ON thread.id = event.thread
    WHERE workspace = $1 AND event.created > $2 AND kind IN ('reply', 'trouble')"""
PARTS = {
    "Failures, and changes that were sent back": (SETBACKS, 3),
    "Corrections by people": (CORRECTIONS, 3),
    "Comments with approvals": (REVIEWS, 1),
    "Conversations": (CONVERSATION, 3),
}


async def last_week(workspace_id: int) -> str:
    sections = []
    for heading, (sql, share) in PARTS.items():
        rows = await fetch(f"{sql} ORDER BY 1 DESC LIMIT {MOST_ROWS}", workspace_id, now() - WEEK)
        lines = [f"{time:%a %H:%M} {clip(text, LONGEST_ROW)}" for time, text in rows]
        sections.append(Section(f"{heading}, newest first", lines, share))
    return recall.fit(sections, TOKENS)
