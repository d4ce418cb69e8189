"""Skills: ways of doing a recurring job, which a person has approved."""

import re
from dataclasses import dataclass

from piccolo.columns import Text

from core.base.store.database import fetch
from core.base.store.rows import Row, link
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace

LONGEST_NAME = 40
LONGEST_DESCRIPTION = 200
LONGEST_STEPS = 2500


class Skill(Row):
    workspace = link(Workspace)
    name = Text()
    description = Text()
    steps = Text()
    approved_by = link(Person)

    rules = ("CREATE UNIQUE INDEX skill_name ON skill (workspace, name)",)


@dataclass(frozen=True)
class Proposal:
    name: str
    description: str
    steps: str


def proposal(name: str, description: str, steps: str) -> Proposal:
    made = Proposal(_slug(name), " ".join(well_formed(description).split()), well_formed(steps).strip())
    if not re.fullmatch(rf"[a-z0-9][a-z0-9-]{{0,{LONGEST_NAME - 1}}}", made.name):
        raise Refusal(
            f"A skill's name takes up to {LONGEST_NAME} letters a to z, digits and dashes: add-migration, say."
        )
    if not 0 < len(made.description) <= LONGEST_DESCRIPTION:
        raise Refusal(f"Say when to use the skill, in at most {LONGEST_DESCRIPTION} characters.")
    if not 0 < len(made.steps) <= LONGEST_STEPS:
        raise Refusal(f"A skill's steps take 1 to {LONGEST_STEPS:,} characters, so that they can be read on a phone.")
    return made


async def adopt(workspace_id: int, proposed: Proposal, person: Person) -> Skill:
    """It replaces one of the same name."""
    await fetch("DELETE FROM skill WHERE workspace = $1 AND name = $2", workspace_id, proposed.name)
    return await Skill.add(workspace=workspace_id, approved_by=person.id, **vars(proposed))


async def of(workspace_id: int) -> list[Skill]:
    return await Skill.query("SELECT * FROM skill WHERE workspace = $1 ORDER BY name", workspace_id)


async def find(workspace_id: int, name: str) -> Skill | None:
    return await Skill.first("SELECT * FROM skill WHERE workspace = $1 AND name = $2", workspace_id, _slug(name))


async def named(workspace_id: int, name: str) -> Skill:
    if skill := await find(workspace_id, name):
        return skill
    known = ", ".join(each.name for each in await of(workspace_id))
    raise Refusal(
        f"There is no skill called {name[:80]}: " + (f"there are {known}." if known else "/improve finds some.")
    )


def _slug(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.strip().lower().removeprefix("/"))
