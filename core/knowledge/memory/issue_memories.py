"""What an issue leaves behind when it closes."""

from dataclasses import dataclass

from core.base.system.text_length import one_line
from core.knowledge.memory import entries, learnings

LONGEST_DETAIL = 400


@dataclass(frozen=True)
class Closed:
    workspace: int
    id: int
    number: int
    source: int | None
    commit: str
    """Empty if nothing landed."""
    headline: str
    detail: str


async def write_back(issue: Closed) -> None:
    """In the transaction that closes it, so that work which starts at once already has its learnings."""
    text = f"{issue.headline}\n{one_line(issue.detail, LONGEST_DETAIL)}"
    await entries.add(issue.workspace, "journal", text)
    await learnings.write_back(issue.id, issue.source, issue.commit)
