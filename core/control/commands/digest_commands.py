"""/digest."""

from core.base.store.rows import now
from core.control.actions.admin import preference_acts
from core.control.commands.command_call import Call
from core.control.reports import digest_reports
from core.team.workspace import quiet_hours


async def digest(call: Call) -> str:
    """`/digest` now, `/digest 08:30` daily, or `/digest off`."""
    if not call.rest:
        return (
            await digest_reports.digest(call.workspace.id, now())
            or "Nothing happened in the last 24 hours, and nothing waits."
        )
    time = "" if call.rest.lower() == "off" else quiet_hours.read_time(call.rest)
    await call.person.change(digest_at=time, digested=now())
    return (
        f"Your digest comes at {time}, on days with something to tell. {preference_acts.clock_in_words(call.person)}"
        if time
        else "No daily digest."
    )
