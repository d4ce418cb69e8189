"""The record of each run, and what it teaches about where the local model pays."""

from piccolo.columns import BigInt, DoublePrecision, Text

from core.base.store.rows import Row, link, optional
from core.team.agents.agents import Agent
from core.team.workspace.workspaces import Workspace
from core.work.forge.plans import MOST_FILES, MOST_LINES, Plan
from core.work.issues.issues import Issue

REMEMBERED, FEWEST, PROBE_EVERY = 10, 5, 10


class ForgeRun(Row):
    workspace = link(Workspace)
    issue = link(Issue)
    agent = link(Agent)
    model = Text()
    """The local one."""
    kind = Text()
    size = Text()
    outcome = Text()
    """ "local"; "escalating" until the premium model has tried, then "escalated" or "failed"; or "direct"."""
    failed_at = Text()
    """The step at which the local attempt failed. "server" is no fault of the model's."""
    seconds = DoublePrecision()
    input_tokens = BigInt()
    output_tokens = BigInt()
    spared_tokens = BigInt()
    planning_tokens = BigInt()
    escalation_tokens = BigInt()
    spared_usd = optional(DoublePrecision)
    planning_usd = optional(DoublePrecision)
    escalation_usd = optional(DoublePrecision)
    """These six are estimates, of the premium model's tokens. None where its price is not known."""

    rules = (
        "CREATE INDEX forge_run_workspace ON forge_run (workspace, id)",
        "CREATE INDEX forge_run_issue ON forge_run (issue)",
        "ALTER TABLE forge_run ADD CONSTRAINT known_outcome "
        "CHECK (outcome IN ('local', 'escalating', 'escalated', 'failed', 'direct'))",
    )


LIKE = """
    SELECT * FROM forge_run WHERE workspace = $1 AND model = $2 AND kind = $3 AND size = $4 AND failed_at <> 'server'
    ORDER BY id DESC LIMIT $5"""


async def latest_on(issue_id: int) -> ForgeRun | None:
    return await ForgeRun.first("SELECT * FROM forge_run WHERE issue = $1 ORDER BY id DESC LIMIT 1", issue_id)


async def outcomes_like(workspace_id: int, model: str, kind: str, size: str) -> list[str]:
    """The latest first."""
    return [
        run.outcome for run in await ForgeRun.query(LIKE, workspace_id, model, kind, size, REMEMBERED * PROBE_EVERY)
    ]


def mostly_fails(outcomes: list[str]) -> bool:
    tried = [each for each in outcomes if each != "direct"][:REMEMBERED]
    return len(tried) >= FEWEST and tried.count("local") * 2 < len(tried)


async def reason_to_skip(workspace_id: int, model: str, plan: Plan) -> str:
    """Where it mostly fails, one change in ten is still tried, so that bad luck is not for ever."""
    if plan.is_too_large:
        return f"it is over {MOST_FILES} files or {MOST_LINES} lines"
    outcomes = await outcomes_like(workspace_id, model, plan.kind, plan.size)
    is_due = outcomes[: PROBE_EVERY - 1] == ["direct"] * (PROBE_EVERY - 1) or outcomes[:1] == ["local"]
    return (
        f"the local model mostly fails at its kind ({plan.kind}, {plan.size})"
        if mostly_fails(outcomes) and not is_due
        else ""
    )
