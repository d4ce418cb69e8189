"""A scout's tool for proposing a skill."""

from core.control.actions.knowledge import skill_proposals
from core.control.tools.tool import ToolUse


async def propose_skill(use: ToolUse, name: str, description: str, steps: str) -> str:
    """Only if your task asks for skills: offer one for a person to approve. `description` says when to use it."""
    async with use.context.lease.writing():
        await skill_proposals.propose_skill(use.context.lease, name, description, steps)
        return await use.keep("The person has its card. Do not wait for the answer.")
