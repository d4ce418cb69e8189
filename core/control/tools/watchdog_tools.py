"""The tool with which an agent waits for something, at no cost."""

from functools import partial
from typing import Annotated, Literal

from core.base.store.slow_parts import in_one_transaction
from core.base.system.refusal import Refusal
from core.control.actions.automation import watchdog_acts
from core.control.actions.automation.watchdog_acts import Watch
from core.control.tools.arguments import LOOSELY, OptionalText
from core.control.tools.tool import ToolUse


async def watch(
    use: ToolUse,
    kind: Annotated[Literal["file", "log", "process", "command", "event", "remove"], LOOSELY],
    target: str,
    pattern: OptionalText = None,
    silent_minutes: float | None = None,
    note: OptionalText = None,
    repeat: bool | None = None,
) -> str:
    """Wait at no cost, and be woken once with your `note`: when a file changes, a log or a command's output matches
    `pattern`, a process ends, or on the event commit, filed, merged, closed or stuck ("merged 3"). With
    `silent_minutes`, when that does not happen."""
    context = use.context
    if kind != "remove":
        wanted = Watch(kind, target, pattern or "", silent_minutes or 0, note or "", bool(repeat))
        return await in_one_transaction(partial(_set_watchdog, use, wanted))
    if not target.strip().isdecimal() or len(target) > 18:
        raise Refusal("To remove a watchdog, give its number as `target`.")
    async with context.lease.writing():
        return await use.keep((await watchdog_acts.remove(context.lease, context.workspace, int(target))).sentence)


async def _set_watchdog(use: ToolUse, wanted: Watch) -> str:
    done = await watchdog_acts.set_for_agent(use.context.machine, use.context.lease, wanted)
    return await use.keep(f"{done.sentence} Do not poll: end your turn, and it will wake you.")
