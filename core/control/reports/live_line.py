"""The line of an issue's live card: its step, what is being done now, and the cost and time so far."""

from dataclasses import dataclass
from datetime import datetime

from core.base.store.database import fetch_value
from core.base.store.rows import now
from core.base.system.text_length import one_line
from core.team.agents.agents import Agent
from core.team.messages import asks
from core.team.turns import leases
from core.team.workspace.workspaces import Workspace
from core.work.delivery import issue_price, merges, pulls
from core.work.issues import issues
from core.work.issues.issues import Issue

LONGEST_REASON = 120
STEPS_OF_AGENTS = ("building", "reviewing", "researching")
LAST_MOVE = "SELECT created FROM event WHERE thread = $1 AND kind = 'issue' AND issue = $2 ORDER BY id DESC LIMIT 1"


@dataclass(frozen=True)
class LiveLine:
    text: str
    is_moving: bool = False
    """Whether it will change with time alone."""


async def of(issue: Issue) -> LiveLine:
    step = issues.progress(issue)
    if not (issue.step or issue.builder):
        return LiveLine(step)
    turns = [] if issue.is_closed else await leases.running_on(issue.id)
    is_halted = issue.is_closed or issue.status == "blocked" or bool(issue.broken_base)
    hindrance = "" if turns or is_halted else await _hindrance(issue)
    is_at_code = issue.step in issue_price.STEPS_OF_CODE and not (is_halted or hindrance)
    since: list[datetime | None] = [turn.active for turn in turns]  # the ledger has their time until then
    if is_at_code and not turns:
        since = [await fetch_value(LAST_MOVE, issue.thread, issue.id)]
    seconds = sum(max((now() - moment).total_seconds(), 0) for moment in since if moment is not None)
    doing = hindrance
    if turns and (issue.step in STEPS_OF_AGENTS or issue.follow_up):
        doing = f"{(await Agent.get(turns[-1].agent)).name} is {turns[-1].activity or 'thinking'}"
    pull = await pulls.of(issue) if issue.step == "published" else None
    parts = [step, doing, await issue_price.so_far(issue, seconds), pull.url if pull else ""]
    return LiveLine(" · ".join(filter(None, parts)), is_moving=bool(turns) or is_at_code)


async def _hindrance(issue: Issue) -> str:
    """Why nobody is at work on it."""
    if any(ask.kind != "merge" for ask in await asks.open_about(issue.workspace, issue.id)):
        return "a card waits for an answer"
    merge = await merges.pending_for(issue) if issue.step == "merging" and not issue.follow_up else None
    if merge and merge.waiting_for:
        return f"held up: {one_line(merge.waiting_for, LONGEST_REASON)}"
    is_for_agents = issue.step in STEPS_OF_AGENTS or issue.waits_for_follow_up
    if is_for_agents and any(each.paused_by for each in await issues.staff_of(issue)):
        return "paused"
    is_for_code = issue.step in (*issue_price.STEPS_OF_CODE, "merging")
    return "paused" if (is_for_agents or is_for_code) and (await Workspace.get(issue.workspace)).paused else ""
