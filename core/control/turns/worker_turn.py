"""What differs in a turn on a worker: its checkout comes from the main machine, and some tools run there."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from core.base.jobs import errands
from core.base.sandbox.machine import Machine
from core.base.system.refusal import Refusal
from core.control.tools import ignored_work, submit_tools
from core.control.tools.tool import Tool, ToolUse, TurnContext
from core.team.messages import mail
from core.team.turns.leases import Lease
from core.work.checkouts import review_checkouts, worker_clones, worker_loans
from core.work.checkouts.clones import Clone
from core.work.issues.issues import Issue
from core.work.proof import checks
from core.work.repositories import worker_mirrors

log = logging.getLogger(__name__)

AT_MAIN = ("submit_work", "search_knowledge", "export_issues", "link_github", "propose_team", "try_commands")
"""They need the user's checkout, logins or signing key, or the search index, or only make a file for the chat."""
OF_THE_USERS_CHECKOUT = ("git_status", "git_diff", "read_change")
COMMIT = re.compile(r"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")


@dataclass(frozen=True)
class ToolAtMain(Tool):
    async def run(self, use: ToolUse, given: Mapping[str, Any] | str) -> str:
        left_out = ""
        if self.name == "submit_work" and (clone := await _borrowed(use.context)):
            left_out = await ignored_work.settle(
                use.context, self.read(given)["include"] or []
            )  # only this copy has them
            await clone.require_clean_submodules()
            await worker_clones.store(clone, use.context.lease, anyway=True)
        call = {"tool": self.name, "key": use.key, "given": given}
        result = str(await at_main("tool", use.context, **call))
        if self.name == "submit_work" and not left_out and result != submit_tools.SUBMITTED_ALREADY:
            use.last_words = ""
        return result + left_out


def tools_for(context: TurnContext, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    if not context.machine.worker:
        return tools
    there = AT_MAIN + (OF_THE_USERS_CHECKOUT if context.kind in ("manager", "scout") else ())
    return {name: ToolAtMain(tool.function) if name in there else tool for name, tool in tools.items()}


async def at_main(errand: str, context: TurnContext, **arguments: Any) -> Any:
    """Paths in the answer are as they are here."""
    return await errands.ask(errand, turn=context.lease.turn.id, home=str(context.machine.settings.home), **arguments)


async def fetch_checkout(machine: Machine, lease: Lease) -> None:
    """Before a turn on any machine, since another may have had its issue last."""
    kind, home = lease.role.kind, machine.settings.home
    if not lease.agent.issue or kind not in ("builder", "reviewer"):
        return
    issue = await Issue.get(lease.agent.issue)
    if not (issue.source and (issue.base if kind == "builder" else issue.commit)):
        return
    clone = await Clone.of(machine, issue)
    if not machine.worker:
        if kind == "builder":
            await worker_loans.reclaim(clone)
        elif issue.step in ("approval", "merging", "publishing", "published"):
            await review_checkouts.renew_if_gone(clone)
        return
    named = COMMIT.findall(" ".join(each.body for each in await mail.waiting(lease.agent.id) if not each.from_agent))
    await worker_mirrors.bring(home, clone.source, [*filter(None, [issue.base, issue.commit]), *named[:20]])
    if kind == "reviewer":
        await review_checkouts.renew(clone)
    elif not (outcome := await worker_clones.borrow(clone, lease)).ok:
        report = checks.failure(machine, f"`{clone.source.setup}`", outcome).report
        async with lease.writing():
            note = f"In your clone, the set-up command {report}"
            await mail.send(lease.agent, "note", note, wakes=False, issue=issue.id)


async def store_work(context: TurnContext, *, anyway: bool = False) -> None:
    """At each step of a builder on a worker. One that cannot be stored is told so when it submits."""
    if clone := await _borrowed(context):
        try:
            await worker_clones.store(clone, context.lease, anyway=anyway)
        except Refusal as refusal:
            log.info("The work of %s was not stored: %s", context.lease.agent.name, refusal)


async def _borrowed(context: TurnContext) -> Clone | None:
    if context.kind == "builder" and context.issue and context.issue.base and context.machine.worker:
        return await Clone.of(context.machine, context.issue)
    return None
