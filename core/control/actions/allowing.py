"""Taking back an "Always allow this"."""

import textwrap

from core.base.system.refusal import Refusal
from core.team import rules
from core.team.people import Person
from core.team.permissions import as_person


async def forget_rule(person: Person, workspace_id: int, rule_id: int) -> str:
    async with as_person(person, workspace_id, "owner") as workspace:
        rule = next((each for each in await rules.of(workspace_id) if each.id == rule_id), None)
        if rule is None:
            raise Refusal(f"{workspace.name} has no rule {rule_id}. It may have been forgotten already.")
        await rule.remove()
    return f"No longer always allowed: {textwrap.shorten(rule.command, 200, placeholder='…')}"
