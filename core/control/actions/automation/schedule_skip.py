"""Whether anything has changed since a heartbeat's last run. Only what has a cause outside all heartbeats counts."""

import asyncio
import json
from contextlib import suppress

from core.base.sandbox import watchdog_probes
from core.base.store.database import fetch, fetch_value
from core.base.system.refusal import Refusal
from core.team.automation.schedules import Schedule
from core.team.workspace import sources
from core.work.repositories import mirrors

MOST_COMMITS = 200
# An issue has an outside cause if a person, an import or a routine filed it, or an agent while answering a person.
BY_PEOPLE = """
    WITH theirs AS (
        SELECT issue.* FROM issue LEFT JOIN turn ON turn.id = issue.turn
        WHERE workspace = $1 AND greatest(issue.created, closed, troubled) > $2
            AND (turn.id IS NULL OR turn.person IS NOT NULL)
            AND NOT EXISTS (SELECT FROM firing WHERE firing.issue = issue.id AND kind = 'heartbeat')
    )
    SELECT EXISTS (
        SELECT FROM theirs WHERE NOT EXISTS (
            SELECT FROM turn JOIN mail ON mail.turn = turn.id AND mail.kind = 'heartbeat'
            WHERE turn.active > $2 AND turn.person IS NULL AND theirs.created <= $2
                AND turn.agent IN (SELECT id FROM agent WHERE workspace = $1)
                AND greatest(closed, troubled) BETWEEN turn.created AND turn.active
        )
    ) OR EXISTS (
        SELECT FROM mail JOIN agent ON agent.id = recipient
        WHERE workspace = $1 AND mail.created > $2 AND sender <> '' AND from_agent IS NULL
    )"""
LANDED = "SELECT landed FROM issue WHERE source = $1 AND landed = ANY($2)"
LANDED_SINCE = "SELECT FROM issue WHERE source = $1 AND landed <> '' AND closed > $2 LIMIT 1"


async def heads(workspace_id: int) -> str:
    """The tip of each source's target branch."""
    found = {}
    for source in await sources.of(workspace_id):
        with suppress(Refusal):  # a folder that is away for now
            if source.branch:
                found[source.id] = await mirrors.users_repository(source).resolve(f"refs/heads/{source.branch}")
    return json.dumps(found)


async def marks(workspace_id: int) -> str:
    """The `heads`, and for each plain folder a digest of its files' names, sizes and times."""
    found = json.loads(await heads(workspace_id))
    for source in await sources.of(workspace_id):
        with suppress(Refusal):  # too large to follow
            if not source.branch:
                found[str(source.id)] = (await asyncio.to_thread(watchdog_probes.file, source.folder, None)).state
    return json.dumps(found)


async def has_changed(schedule: Schedule, present_heads: str) -> bool:
    if await fetch_value(BY_PEOPLE, schedule.workspace, schedule.seen):
        return True
    before, after = json.loads(schedule.heads), json.loads(present_heads)
    for source in await sources.of(schedule.workspace):
        old, new = before.get(str(source.id)), after.get(str(source.id))
        if new and new != old and (not old or await _is_by_others(schedule, source, old, new)):
            return True
    return False


async def _is_by_others(schedule: Schedule, source: sources.Source, old: str, new: str) -> bool:
    if source.branch:
        return await _has_others_commits(source, old, new)
    return not await fetch(LANDED_SINCE, source.id, schedule.checked)


async def _has_others_commits(source: sources.Source, old: str, new: str) -> bool:
    """Our own merges count, or not, as their issues do. A branch that was rewritten has changed."""
    try:
        listed = await mirrors.users_repository(source).run("rev-list", f"--max-count={MOST_COMMITS}", f"{old}..{new}")
    except Refusal:
        return True
    commits = listed.split()
    return not commits or bool(set(commits) - {row[0] for row in await fetch(LANDED, source.id, commits)})
