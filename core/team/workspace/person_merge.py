"""Makes one person of two rows, once they are known to be the same human."""

from core.base.store.database import fetch, transaction

LOCK_WORKSPACES = "SELECT FROM workspace ORDER BY id FOR NO KEY UPDATE"
LINKS_TO = """
    SELECT conrelid::regclass::text, quote_ident(attname) FROM pg_constraint
    JOIN pg_attribute ON (attrelid, attnum) = (conrelid, conkey[1])
    WHERE confrelid = $1::text::regclass AND attname <> 'decided_by' -- a decision is never rewritten"""
BOTH_THREADS = """
    SELECT gone.id, kept.id FROM thread gone JOIN thread kept USING (workspace)
    WHERE gone.person = $1 AND kept.person = $2"""
FILL_CLOCK = """
    UPDATE person AS kept SET
        zone = coalesce(nullif(kept.zone, ''), gone.zone),
        quiet_from = coalesce(nullif(kept.quiet_from, ''), gone.quiet_from),
        quiet_until = coalesce(nullif(kept.quiet_until, ''), gone.quiet_until),
        digest_at = coalesce(nullif(kept.digest_at, '09:00'), gone.digest_at)
    FROM person gone WHERE gone.id = $1 AND kept.id = $2"""
FILL_VOICE = """
    UPDATE voice_choice AS kept SET
        mode = coalesce(nullif(kept.mode, 'off'), gone.mode),
        on_device = kept.on_device OR gone.on_device,
        online_name = coalesce(nullif(kept.online_name, ''), gone.online_name),
        language = CASE WHEN gone.language_fixed AND NOT kept.language_fixed THEN gone.language ELSE kept.language END,
        language_fixed = kept.language_fixed OR gone.language_fixed,
        offered = kept.offered OR gone.offered
    FROM voice_choice gone WHERE gone.person = $1 AND kept.person = $2"""
DROP_SECOND_VOICE = "DELETE FROM voice_choice WHERE person = $1 AND EXISTS (SELECT FROM voice_choice WHERE person = $2)"
MOVE_BOOKMARKS = """
    WITH gone AS (DELETE FROM bookmark WHERE person = $1 RETURNING workspace, letter)
    INSERT INTO bookmark (workspace, person, letter) SELECT workspace, $2, letter FROM gone
    ON CONFLICT (workspace, person) DO UPDATE SET letter = greatest(bookmark.letter, excluded.letter)"""
MOVE_EVENTS = "UPDATE event SET person = $2 WHERE person = $1"


async def merge(gone: int, kept: int) -> None:
    """`kept` gets the other's keys, conversations and standing orders, and the settings that it has not made itself.

    It gains no role. The other's row and threads stay, empty, since a running turn may still write to them.
    """
    async with transaction():
        await fetch(LOCK_WORKSPACES)
        for gone_thread, kept_thread in await fetch(BOTH_THREADS, gone, kept):
            await _move_links("thread", gone_thread, kept_thread)
            await fetch("UPDATE thread SET person = NULL WHERE id = $1", gone_thread)
        for sql in (FILL_CLOCK, FILL_VOICE, DROP_SECOND_VOICE, MOVE_BOOKMARKS, MOVE_EVENTS):
            await fetch(sql, gone, kept)
        await fetch("DELETE FROM membership WHERE person = $1", gone)
        await fetch("UPDATE person SET operator = false, paired = false WHERE id = $1", gone)
        await _move_links("person", gone, kept)


async def _move_links(table: str, old: int, new: int) -> None:
    """Postgres lists the columns, so that a table that is added later cannot be forgotten."""
    for linking_table, column in await fetch(LINKS_TO, table):
        await fetch(f"UPDATE {linking_table} SET {column} = $2 WHERE {column} = $1", old, new)
