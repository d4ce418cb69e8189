"""/digest."""

from core.base.store.rows import now
from core.control.actions.admin import preference_acts
from core.control.commands.command_call import Call
from core.control.reports import digest_reports


async def digest(call: Call) -> str:
    """`/digest` now, `/digest 08:30` daily, or `/digest off`."""
    if not call.rest:
        text = await digest_reports.digest(call.workspace.id, now())
        return text or "Nothing happened in the last 24 hours, and nothing waits."
    time = "" if call.rest.lower() == "off" else call.rest
    return (await preference_acts.set_digest(call.person, time)).sentence
