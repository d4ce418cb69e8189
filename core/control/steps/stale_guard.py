"""A step's slow work happens outside the lock, and so counts only if the issue has not moved on."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from core.team.workspace.workspaces import changing
from core.work.issues.issues import Issue


class MovedOn(Exception):
    pass


@asynccontextmanager
async def unless_moved(seen: Issue) -> AsyncIterator[Issue]:
    async with changing(seen.workspace):
        issue = await Issue.get(seen.id)
        if (issue.step, issue.status, issue.commit) != (seen.step, seen.status, seen.commit):
            raise MovedOn
        yield issue
