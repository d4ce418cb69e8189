"""The operator's own recent conversations with Claude Code and Codex."""

from dataclasses import dataclass
from datetime import datetime

from core.base.store.rows import now
from core.base.system.text import well_formed
from core.base.system.text_length import counted, one_line
from core.control.actions.delivery import session_acts
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.work.delivery import adopted_sessions
from core.work.issues import issues

LONGEST_WORDS = 100
NONE = "You have had no conversation with Claude Code or Codex in the folders of this workspace's sources."


@dataclass(frozen=True)
class SessionRow:
    id: str
    program: str
    source: str
    first_words: str
    changed: datetime
    issue: int | None
    """The latest that was made of it."""
    progress: str
    is_in_hand: bool

    @property
    def short_id(self) -> str:
        """Its end, since Codex's ids begin with the time."""
        return self.id[-8:]

    @property
    def as_text(self) -> str:
        made = [f"#{self.issue}, {self.progress}"] if self.issue else []
        facts = " · ".join([_age(self.changed), self.program, self.source, self.short_id, *made])
        return f"“{self.first_words}”\n{facts}"


async def recent(person: Person, sources: list[Source], most: int) -> list[SessionRow]:
    rows = []
    for found in await session_acts.recent(person, sources, most):
        session, source = found.session, found.checkout.source
        words = well_formed(one_line(session.first_words, LONGEST_WORDS))
        issue = await adopted_sessions.latest_issue(source.workspace, session.id)
        made = (issue.number, issues.progress(issue), not issue.is_closed) if issue else (None, "", False)
        rows.append(SessionRow(session.id, session.program, source.name, words, session.changed, *made))
    return rows


def _age(moment: datetime) -> str:
    minutes = int((now() - moment).total_seconds() // 60)
    for unit, length in (("day", 24 * 60), ("hour", 60), ("minute", 1)):
        if minutes >= length:
            return f"{counted(minutes // length, unit)} ago"
    return "just now"
