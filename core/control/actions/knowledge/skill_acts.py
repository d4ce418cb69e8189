"""Having a skill carried out: one of a repository's own, or one that the team has adopted."""

from pathlib import Path

from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.messages import person_messages
from core.knowledge import skills
from core.team.workspace import people, sources
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace
from core.work.repositories import folders, mirrors, repo_skills
from core.work.repositories.repo_skills import Skill

NO_SKILLS = "There are no skills."


async def offered(person: Person, workspace: Workspace, home: Path) -> list[Skill]:
    await people.require(person, workspace, "viewer")
    found = [Skill(each.name, each.description, each.steps) for each in await skills.of(workspace.id)]
    for source in await sources.of(workspace.id):
        if source.branch:
            await outside(mirrors.refresh_reading_copy, home, source)
        for each in repo_skills.in_folder(folders.reading_copy(home, source)):
            found.append(Skill(each.name, each.description, each.steps, f"{each.path} in {source.name}"))
    return found


async def run(
    person: Person, workspace: Workspace, thread: Thread, home: Path, name: str, details: str
) -> ActResult[Skill]:
    """It goes to the CEO as the person's own request."""
    known = await offered(person, workspace, home)
    skill = next((each for each in known if each.name == name.lower().removeprefix("/")), None)
    if skill is None:
        raise Refusal(f"There is no skill called {name[:80]}. /skill lists them.")
    request = [
        f"Have the skill {skill.name} carried out{f' ({skill.path})' if skill.path else ''}. {details}".strip(),
        "If it changes or runs anything, give a builder an issue with these steps:",
        skill.steps.replace("$ARGUMENTS", details),
    ]
    await person_messages.say(person, thread, "\n\n".join(request))
    return ActResult(skill, f"The team is on {skill.name}.")
