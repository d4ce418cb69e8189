"""The Forge as a builder's tools. They are offered only where there is a local model."""

import asyncio

from pydantic import BaseModel

from core.base.system.refusal import Refusal
from core.control.actions.delivery import forge_acts
from core.control.tools.tool import ToolUse, TurnContext
from core.team.agents import permission_modes
from core.work.forge import plans, runs


class Intent(BaseModel):
    path: str
    intent: str


async def forge(use: ToolUse, files: list[Intent], lines: int) -> str:
    """Have a free local model write a change in your clone. It sees only these files and each one's `intent`, so
    give exact names and behaviour in a few sentences, not code. `lines` is about how many will change in all. The
    change is kept only if the checks pass with it, so plan a whole step, tests included."""
    if not (local := use.context.local_model):
        raise Refusal("There is no local model. Use your own tools.")
    plan = await asyncio.to_thread(
        plans.read, use.context.views.cwd, [(each.path, each.intent) for each in files], lines
    )
    return await forge_acts.run(await _bench(use), local, plan)


async def forge_take_over(use: ToolUse, blocks: str) -> str:
    """Only when forge tells you to: your own edits of that change. Each block is a line with the path,
    `<<<<<<< SEARCH`, whole lines that the file has once (none for a new file), `=======`, the new lines, and
    `>>>>>>> REPLACE`."""
    return await forge_acts.take_over(await _bench(use), blocks)


async def require_its_try(context: TurnContext) -> None:
    """In the mode `first`, a builder edits by itself only once the Forge has had the issue."""
    if (
        context.local_model
        and context.lease.role.forge == "first"
        and context.issue
        and not await runs.latest_on(context.issue.id)
    ):
        raise Refusal("Your role gives each change to the local model first: call forge with your plan.")


async def _bench(use: ToolUse) -> forge_acts.Bench:
    context = use.context
    assert context.source, "a builder at an issue has one"
    machine = await permission_modes.machine_for(context.machine, context.lease.agent)
    return forge_acts.Bench(machine, context.lease, context.source, context.views, use.begin, use.keep)
