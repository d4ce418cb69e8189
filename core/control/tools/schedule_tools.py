"""Tools for what is to happen later: a watchdog, a heartbeat, a goal."""

from functools import partial
from typing import Annotated, Literal

from core.base.store.slow_parts import in_one_transaction
from core.base.system.refusal import Refusal
from core.control.actions.automation import schedule_acts, watchdog_acts
from core.control.actions.automation.schedule_acts import Order
from core.control.actions.automation.watchdog_acts import Watch
from core.control.actions.issues import goal_acts
from core.control.actions.issues.goal_acts import Aim
from core.control.reports import schedule_reports
from core.control.tools.arguments import LOOSELY, Numbers, OptionalNumber, OptionalText
from core.control.tools.tool import ToolUse
from core.team.workspace.threads import Thread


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
        await watchdog_acts.remove(context.lease, context.workspace, int(target))
        return await use.keep("Removed.")


async def _set_watchdog(use: ToolUse, wanted: Watch) -> str:
    dog = await watchdog_acts.set_for_agent(use.context.machine, use.context.lease, wanted)
    news = f"Watchdog {dog.id} waits for {dog.waits_for}" if dog else "That takes an owner's yes, and they have a card"
    return await use.keep(f"{news}. Do not poll: end your turn, and it will wake you.")


async def propose_schedule(
    use: ToolUse, cron: str, task: str, who: OptionalText = None, always: bool | None = None
) -> str:
    """Propose doing `task` on a five-field `cron`, in the person's time zone, by you or the agent or role `who`. It is
    skipped when nothing changed, unless `always`. The task "improve" proposes skills."""
    is_improving = task.strip().lower() in ("improve", "/improve", "self-improvement")
    order = Order(
        "improve" if is_improving else "heartbeat",
        cron,
        task if not is_improving else "",
        who or "",
        always=bool(always),
    )
    async with use.context.lease.writing():
        await schedule_acts.propose(use.context.lease, order)
        return await use.keep("The person has a card with the next three times. End your turn without repeating it.")


async def set_goal(
    use: ToolUse,
    goal: OptionalNumber = None,
    title: OptionalText = None,
    criteria: OptionalText = None,
    issues: Numbers = None,
    autopilot: Annotated[Literal["on", "off"] | None, LOOSELY] = None,
    met: bool | None = None,
) -> str:
    """Make a standing goal with success `criteria`, change number `goal`, or with no argument list them. `issues` are
    added to it. `autopilot`, if the person wants it, gives you them one by one. `met` asks the person to confirm."""
    context, lease = use.context, use.context.lease
    aim = Aim(title, criteria, issues or (), (), autopilot == "on" if autopilot else None, "met" if met else None)
    if goal is None and aim == Aim():
        return (
            "\n\n".join(each.summary for each in await schedule_reports.goals_of(context.workspace))
            or "There are no goals."
        )
    async with lease.writing():
        thread = await Thread.get(lease.turn.thread)
        changed = await (
            goal_acts.change(lease, context.workspace, goal, aim) if goal else goal_acts.add(lease, thread, aim)
        )
        card = "\n\nThe person has a card on which to confirm that it is met." if met else ""
        return await use.keep((await schedule_reports.goal_facts(changed)).summary + card)
