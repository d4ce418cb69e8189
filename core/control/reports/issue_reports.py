"""How issues stand."""

from pathlib import Path

from core.base.store.slow_parts import outside
from core.base.system.patch_pieces import Pieces
from core.base.system.refusal import Refusal
from core.control.actions.issues import issue_progress
from core.team.agents import agents
from core.team.workspace.sources import Source
from core.work.delivery import changes
from core.work.issues import issues
from core.work.issues.issues import FOREMOST_FIRST, IS_OPEN, Issue

FOREMOST = f"SELECT * FROM issue WHERE workspace = $1 AND {IS_OPEN} ORDER BY {FOREMOST_FIRST} LIMIT $2"
NO_ISSUES = "There are no issues."
NONE_ALIKE = "No issue is like that."


async def foremost(workspace_id: int, limit: int) -> tuple[list[Issue], int]:
    """The open issues that matter most, by number, and how many more there are. Those in somebody's hands go first."""
    found = await Issue.query(FOREMOST, workspace_id, limit)
    left_out = await issues.count_open(workspace_id) - limit if len(found) == limit else 0
    return sorted(found, key=lambda issue: issue.number), left_out


async def diff_of(home: Path, issue: Issue) -> str:
    return await outside(changes.patch, home, await _source_of_change(issue), issue.commit)


async def whole_diff_of(home: Path, issue: Issue) -> Pieces:
    return changes.whole_patch(home, await _source_of_change(issue), issue.commit)


async def _source_of_change(issue: Issue) -> Source:
    if not issue.commit:
        raise Refusal(f"Nothing has been submitted for #{issue.number} yet.")
    return await Source.get(issue.source)


async def lines(listed: list[Issue]) -> list[str]:
    """For a manager."""
    names = {agent.id: agent.name for agent in await agents.active(listed[0].workspace)} if listed else {}
    return [
        f"{each.label} ({issues.progress(each)})"
        + (f", {each.priority}" if each.priority != "medium" else "")
        + (f", with {names[each.assignee]}" if each.assignee in names and not each.is_closed else "")
        for each in listed
    ]


async def outline(issues: list[Issue]) -> list[str]:
    """For a phone: each epic with its issues beneath it."""
    shown = {issue.id for issue in issues}

    async def branch(parent: int | None, depth: int) -> list[str]:
        found = []
        for issue in issues:
            if (issue.parent if issue.parent in shown else None) == parent:
                indent = "  " * (depth - 1) + "↳ " if depth else ""
                found.append(f"{indent}{_marks(issue)}{issue.label}: {await issue_progress.progress(issue)}")
                found += await branch(issue.id, depth + 1)
        return found

    return await branch(None, 0)


def _marks(issue: Issue) -> str:
    flag = "🚩 " if issue.flag else ""
    return flag if issue.is_closed else flag + {"high": "❗ ", "critical": "‼️ "}.get(issue.priority, "")
