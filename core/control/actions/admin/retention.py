"""Deletes old events and transcripts. Issues, asks, turns and the ledger that budgets sum are never deleted."""

from datetime import timedelta

from core.base.store.database import fetch
from core.base.store.rows import now
from core.base.system.settings import Settings
from core.team.turns import conversations
from core.team.turns.conversations import Conversation
from core.team.workspace import workspaces

BATCH = 2000

# $1 is the moment before which things are old.
LIVE_ISSUE = "EXISTS (SELECT FROM issue WHERE issue.id = {} AND coalesce(closed, 'infinity') >= $1)"
FINISHED = f"""
    SELECT conversation.* FROM conversation JOIN agent ON agent.id = conversation.agent
    WHERE ended IS NULL AND used < $1 AND workspace = $2 AND (retired OR desk <> 0)
        AND NOT {LIVE_ISSUE.format("coalesce(nullif(desk, 0), agent.issue)")}
        AND NOT EXISTS (SELECT FROM turn WHERE turn.agent = agent.id AND turn.ended IS NULL)"""
# An agent's last turn is kept if it was cut off, since the next goes on from its calls.
OLD_TURN = f"""
    turn.ended < $1 AND NOT {LIVE_ISSUE.format("turn.issue")} AND NOT EXISTS (
        SELECT FROM conversation WHERE conversation.agent = turn.agent AND first_turn <= turn.id
            AND desk IN (0, turn.issue) AND (conversation.ended IS NULL OR used >= $1)
    ) AND NOT EXISTS (SELECT FROM mail WHERE recipient = turn.agent AND NOT handled AND kind = 'continuation')"""
OLD_EVENT = f"""
    created < $1 AND NOT {LIVE_ISSUE.format("old.issue")}
    AND NOT EXISTS (SELECT FROM ask WHERE ask.id = old.ask AND state = 'open')"""
OLD_MAIL = f"""
    created < $1 AND handled AND NOT awaited AND NOT {LIVE_ISSUE.format("old.issue")}
    AND (old.turn IS NULL OR EXISTS (SELECT FROM turn WHERE turn.id = old.turn AND {OLD_TURN}))
    AND NOT EXISTS (SELECT FROM firing WHERE firing.mail = old.id)
    AND NOT EXISTS (SELECT FROM watchdog WHERE watchdog.mail = old.id)"""
OLD_FIRING = """
    created < $1 AND mail IS NOT NULL AND EXISTS (SELECT FROM mail WHERE mail.id = old.mail AND handled)
    AND id < (SELECT max(id) FROM firing WHERE schedule = old.schedule)"""
OF_AN_OLD_TURN = f"EXISTS (SELECT FROM turn WHERE turn.id = old.turn AND {OLD_TURN})"
OLD_ENTRY = """
    superseded AND created < $1 AND NOT EXISTS (SELECT FROM conversation WHERE id = ended_with AND used >= $1)"""
BLANK_ANSWERS = f"""
    UPDATE turn SET answer = '' WHERE id IN (SELECT id FROM turn WHERE answer <> '' AND {OLD_TURN} LIMIT {BATCH})
    RETURNING id"""
BLANK_SUMMARIES = (
    "UPDATE conversation SET summary = '' WHERE ended IS NOT NULL AND used < $1 AND summary <> '' RETURNING id"
)
BLANK_SESSIONS = f"""
    UPDATE adopted_session SET passages = '' WHERE passages <> '' AND NOT {LIVE_ISSUE.format("adopted_session.issue")}
    RETURNING id"""


async def forget_old(settings: Settings) -> None:
    """In short transactions, so that nobody waits behind it."""
    if not settings.retention_days:
        return
    before = now() - timedelta(days=settings.retention_days)
    for workspace in await workspaces.every():
        async with workspaces.changing(workspace.id):
            for conversation in await Conversation.query(FINISHED, before, workspace.id):
                await conversations.end(conversation, "expired")
    # With no chat, nothing ever claims an event.
    is_sent = "claimed" if settings.has_chat else "true"
    old = {
        "event": f"{is_sent} AND {OLD_EVENT}",
        "deed": OF_AN_OLD_TURN,
        "call": OF_AN_OLD_TURN,
        "firing": OLD_FIRING,
        "mail": OLD_MAIL,
        "memory_entry": OLD_ENTRY,
    }
    for sql in (
        *(_deleting(table, rule) for table, rule in old.items()),
        BLANK_ANSWERS,
        BLANK_SUMMARIES,
        BLANK_SESSIONS,
    ):
        while await fetch(sql, before):
            pass


def _deleting(table: str, condition: str) -> str:
    chosen = f"SELECT id FROM {table} AS old WHERE {condition} LIMIT {BATCH}"
    return f"DELETE FROM {table} WHERE id = ANY(ARRAY({chosen})) RETURNING id"
