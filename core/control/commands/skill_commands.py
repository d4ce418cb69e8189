"""/skill and /improve."""

from core.base.system.text_length import one_line
from core.control.actions.knowledge import skill_acts, skill_proposals
from core.control.commands.command_call import Call


async def skill(call: Call) -> str:
    name, details = [*call.rest.split(maxsplit=1), "", ""][:2]
    if not name:
        known = await skill_acts.offered(call.person, call.workspace, call.settings.home)
        lines = [f"/skill {each.name}: {one_line(each.description, 120)}" for each in known]
        return (
            "\n".join(lines) or f"{skill_acts.NO_SKILLS} /improve finds some, and so do a repository's .claude/skills."
        )
    started = await skill_acts.run(call.person, call.workspace, call.thread, call.settings.home, name, details)
    return started.sentence


async def improve(call: Call) -> str:
    return (await skill_proposals.improve(call.person, call.thread)).sentence
