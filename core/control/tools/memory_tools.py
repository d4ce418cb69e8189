"""The tools with which agents add to the team's memory."""

from core.control.actions.knowledge import memory_acts
from core.control.tools.tool import ToolUse
from core.knowledge.memory.entries import Kind


async def record_decision(use: ToolUse, decision: str) -> str:
    """Log a choice that binds later work, with its reason, in a sentence or two."""
    async with use.context.lease.writing():
        return await use.keep(
            f"Logged as {(await memory_acts.decide_as_agent(use.context.lease, use.context.issue, decision)).title}."
        )


async def update_state(
    use: ToolUse, phase: str | None = None, objectives: str | None = None, note: str | None = None
) -> str:
    """Replace the project's phase or objectives, or add a `note` to its journal."""
    async with use.context.lease.writing():
        given: dict[Kind, str | None] = {"phase": phase, "objectives": objectives, "journal": note}
        return await use.keep((await memory_acts.update_state(use.context.lease, given)).sentence)
