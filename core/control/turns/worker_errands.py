"""What the main machine does for turns and checks that run on workers."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from core.base.jobs.errands import Handler
from core.base.sandbox.machine import Machine
from core.base.system.refusal import Refusal
from core.control.tools import tool_registry
from core.control.tools.tool import ToolUse
from core.control.turns import search_hints, turn_context
from core.team.agents.agents import Agent, Role
from core.team.turns import call_ledger
from core.team.turns.leases import Lease, LeaseLost, Turn
from core.team.workspace import attachment_sync
from core.work.checkouts import commit_hooks, copied_files, worker_loans
from core.work.checkouts.clones import Clone
from core.work.issues.issues import Issue
from core.work.repositories import worker_mirrors


def handlers(machine: Machine) -> dict[str, Handler]:
    home = machine.settings.home

    async def tell_home(_: Path) -> str:
        return str(home)

    return {
        "home": tell_home,
        "commits": partial(worker_mirrors.pack, home),
        "copies": partial(copied_files.pack, home),
        "hooks": commit_hooks.pack,
        "file": partial(attachment_sync.send, home),
        "keep": partial(attachment_sync.keep, home),
        "clone": partial(_in_turn, _lend, machine),
        "tool": partial(_in_turn, _run_tool, machine),
        "leads": partial(_in_turn, _find_hints, machine),
    }


async def _in_turn(handler: Handler, machine: Machine, file: Path, turn: int, home: str = "", **arguments: Any) -> Any:
    """Under the lease of the worker's turn. A text comes back with the paths of the worker's state folder, `home`."""
    agent = await Agent.get((found := await Turn.get(turn)).agent)
    try:
        if found.ended:
            raise LeaseLost
        answer = await handler(machine, Lease(found, agent, await Role.get(agent.role)), file, **arguments)
    except LeaseLost:
        raise Refusal("Your turn has been ended.") from None
    return answer.replace(f"{machine.settings.home}/", f"{home}/") if home else answer


async def _lend(machine: Machine, lease: Lease, bundle: Path) -> str:
    return await worker_loans.lend(await Clone.of(machine, await Issue.get(lease.agent.issue)), lease, bundle)


async def _run_tool(machine: Machine, lease: Lease, _: Path, tool: str, key: str, given: Any) -> str:
    if (earlier := await call_ledger.find(lease.agent.id, key)) and earlier.result is not None:
        return str(earlier.result)
    context = await turn_context.context_for(machine, lease)
    offered = tool_registry.offered(
        context.kind,
        outside=True,
        aside=context.is_aside,
        is_ceo=lease.agent.superior is None,
        mends=bool(context.source_to_mend),
    )
    clone = await Clone.of(machine, context.issue) if context.issue and tool == "submit_work" else None
    async with worker_loans.up_to_date(clone) if clone else nullcontext():
        return await offered[tool].run(ToolUse(context, key, tool, _none_unread), given)


async def _find_hints(machine: Machine, lease: Lease, _: Path, query: str) -> str:
    return "\n".join(await search_hints.find(await turn_context.context_for(machine, lease), query))


async def _none_unread() -> set[str]:
    return set()
