"""The CEO's tool for proposing a heartbeat."""

from core.control.actions.automation import schedule_acts
from core.control.tools.arguments import OptionalText
from core.control.tools.tool import ToolUse
from core.team.automation.schedules import ScheduleFields


async def propose_schedule(
    use: ToolUse, cron: str, task: str, who: OptionalText = None, always: bool | None = None
) -> str:
    """Propose doing `task` on a five-field `cron`, in the person's time zone, by you or the agent or role `who`. It is
    skipped when nothing changed, unless `always`. The task "improve" proposes skills."""
    is_improving = task.strip().lower() in ("improve", "/improve", "self-improvement")
    wanted = ScheduleFields(
        "improve" if is_improving else "heartbeat",
        cron,
        task if not is_improving else "",
        who or "",
        always=bool(always),
    )
    async with use.context.lease.writing():
        await schedule_acts.propose(use.context.lease, wanted)
        return await use.keep("The person has a card with the next three times. End your turn without repeating it.")
