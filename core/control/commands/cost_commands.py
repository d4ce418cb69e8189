"""/cost."""

import re

from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.control.commands.command_call import Call
from core.control.reports import cost_reports
from core.team.workspace.people import Person


async def cost(call: Call) -> str:
    """`/cost`, `/cost by issue` and `/cost model 30`."""
    match = re.fullmatch(
        r"(?:by\s+)?(?:(agent|issue|model|day)s?)?\s*(?:([0-9]{1,4})\s*(?:d|days?)?)?", call.rest.lower()
    )
    if not match:
        raise Refusal("After /cost may come agent, issue, model or day, and a number of days.")
    by: cost_reports.By = next((each for each in cost_reports.GROUPINGS if each == match[1]), "agent")
    return await cost_reports.cost(call.workspace.id, now(), by, int(match[2] or 7))


async def groupings(person: Person, workspace_id: int) -> list[str]:
    return list(cost_reports.GROUPINGS)
