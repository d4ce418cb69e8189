"""The copy of a conversation with Claude Code or Codex from which an issue goes on. Only its agents read it."""

from piccolo.columns import Text
from pydantic import TypeAdapter

from core.base.engines.user_sessions.transcript import Passage
from core.base.store.rows import Row, link
from core.work.issues import issues
from core.work.issues.issues import Issue

PASSAGES = TypeAdapter(list[Passage])


class AdoptedSession(Row):
    issue = link(Issue)
    program = Text()
    session = Text()
    passages = Text()
    """As JSON. Retention empties it."""

    rules = ("CREATE UNIQUE INDEX adopted_session_issue ON adopted_session (issue)",)


async def of(issue: Issue) -> AdoptedSession | None:
    return await AdoptedSession.first("SELECT * FROM adopted_session WHERE issue = $1", issue.id)


async def latest_issue(workspace_id: int, session_id: str) -> Issue | None:
    condition = "id IN (SELECT issue FROM adopted_session WHERE session = $3)"
    return next(iter(await issues.where(workspace_id, condition, session_id, newest=1)), None)
