"""The roster of roles, and the agents who fill them."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, TypeVar

from piccolo.columns import Array, BigInt, Boolean, Integer, Numeric, Text, Timestamptz

from core.base.store.database import fetch
from core.base.store.rows import Row, link, optional
from core.base.system.refusal import Refusal
from core.team.agents.default_roles import SHIPPED
from core.team.agents.workers import Worker
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace, name_from

FORGE_MODES = {"tool": "When it chooses", "first": "For every change", "off": "Never"}
"""When a builder has the local model write its edits."""
CEO_SEAT, CEO_GRANT = Decimal(2), Decimal(1000)


class Role(Row):
    workspace = link(Workspace)
    name = Text()
    kind = Text()
    engine = Text()
    account = Text()
    """In place of that engine's own."""
    model = Text()
    """Empty, like `engine`, for what the settings say."""
    stronger_account = Text()
    stronger_model = Text()
    """What takes over when the first model fails: see `escalations.py`. Either may be named alone."""
    effort = Text()
    """Empty for the model's own."""
    forge = Text()
    """One of `FORGE_MODES`; empty for the first."""
    machine = Text()
    """The label or name of the machines that its agents run on; empty for any."""
    instructions = optional(Text)
    """None until a person edits them, so that the shipped ones improve with pocketcrew."""
    is_removed = Boolean()
    """Off the roster. The row stays for the records of its retired agents."""

    rules = (
        "CREATE UNIQUE INDEX role_name ON role (workspace, lower(name)) WHERE NOT is_removed",
        "ALTER TABLE role ADD CONSTRAINT known_kind CHECK (kind IN ('manager', 'builder', 'reviewer', 'scout'))",
    )

    @property
    def brief(self) -> str:
        if self.instructions is None:
            return SHIPPED[self.name].instructions if self.name in SHIPPED else ""
        return str(self.instructions)


class Agent(Row):
    workspace = link(Workspace)
    name = Text()
    former_names = Array(Text())
    role = link(Role)
    superior = link("self", null=True)  # type: ignore[var-annotated]
    permanent = Boolean()
    """Hired, rather than spawned for one task."""
    task = Text()
    """What it was spawned for."""
    issue = optional(BigInt)
    """The one that it was spawned for. Of a hired agent's issues, the one that it last turned to."""
    thread = link(Thread)
    """Where its asks go: the thread in which its work was asked for."""
    account = Text()
    model = Text()
    effort = Text()
    """Each in place of its role's."""
    machine = Text()
    """Likewise."""
    placed = Boolean()
    """Whether it has a machine, on which it then stays."""
    worker = link(Worker, null=True)
    """None for the main machine."""
    compact_at = Integer()
    """The percentage of the window past which a cold conversation is begun afresh; 0 for the usual one."""
    mode = Text()
    """Narrows how freely its commands run, and those of all beneath it."""
    charter = Text()
    team_charter = Text()
    """What all beneath it inherit."""
    seat = Numeric(digits=(12, 2))
    credits = Numeric(digits=(12, 2))
    """Its grant, from which it staffs its team."""
    pending = Boolean()
    """Spawned, and not yet started: its issue is held, or its seat does not fit. It has no stake until then."""
    paused_by = Text()
    """Empty, "person" or "agent"."""
    retired = Boolean()
    failure = Text()
    failures = Integer()
    retry_at = optional(Timestamptz)
    """With a failure and no time, it waits for a person."""

    rules = (
        "CREATE UNIQUE INDEX agent_name ON agent (workspace, lower(name))",
        "CREATE UNIQUE INDEX agent_one_ceo ON agent (workspace) WHERE superior IS NULL AND NOT retired",
        "CREATE INDEX agent_failing ON agent (workspace) WHERE failure <> ''",
        "CREATE INDEX agent_issue ON agent (issue) WHERE NOT retired",
        "CREATE INDEX agent_superior ON agent (superior) WHERE NOT retired",
        "ALTER TABLE agent ADD CONSTRAINT no_debt CHECK (seat >= 0 AND credits >= 0)",
        """CREATE FUNCTION hold_the_chart() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
           IF EXISTS (SELECT FROM agent AS head WHERE head.id IN (NEW.id, NEW.superior) AND head.credits < (
               SELECT sum(seat + credits) FROM agent WHERE superior = head.id AND NOT retired AND NOT pending
           )) THEN RAISE 'a grant does not cover its stakes' USING ERRCODE = 'check_violation'; END IF;
           IF NEW.id IN (WITH RECURSIVE above (id) AS (
               SELECT superior FROM agent WHERE id = NEW.id UNION SELECT superior FROM agent JOIN above USING (id)
           ) SELECT id FROM above) THEN RAISE 'an agent is above itself' USING ERRCODE = 'check_violation'; END IF;
           RETURN NULL; END $$""",
        """CREATE CONSTRAINT TRIGGER chart_holds AFTER INSERT OR UPDATE OF superior, seat, credits, pending, retired
           ON agent DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hold_the_chart()""",
    )


Named = TypeVar("Named", Agent, Role)

# The walk is by levels, and ends as soon as it has enough.
HIRED_BENEATH = """
    WITH RECURSIVE beneath (id, name, role, path) AS (
        SELECT id, name, role, ARRAY[id] FROM agent WHERE id = $1
        UNION ALL SELECT child.*, path || child.id FROM beneath, LATERAL (
            SELECT id, name, role FROM agent WHERE superior = beneath.id AND permanent AND NOT retired
            ORDER BY id LIMIT $2
        ) AS child
    ) SELECT name, (SELECT name FROM role WHERE id = nearest.role)
    FROM (SELECT * FROM beneath LIMIT $2 OFFSET 1) AS nearest ORDER BY path"""


async def hire_starter_team(workspace_id: int, home_thread: int) -> None:
    roles = {name: await Role.add(workspace=workspace_id, name=name, kind=role.kind) for name, role in SHIPPED.items()}
    await Agent.add(
        workspace=workspace_id,
        name="ceo",
        role=roles["ceo"].id,
        thread=home_thread,
        permanent=True,
        seat=CEO_SEAT,
        credits=CEO_GRANT,
    )


async def add_agent(
    role: Role, superior: Agent, *, label: int | None, issue: int | None, thread: int, **values: Any
) -> Agent:
    """It is named after its role, unless `values` has a name. With no seat there, it takes no credits."""
    stem = slug(role.name) + (f"-{label}" if label else "")
    alike = await Agent.query(
        "SELECT * FROM agent WHERE workspace = $1 AND starts_with(lower(name), $2)", role.workspace, stem
    )
    values = {"name": name_from(stem, [agent.name for agent in alike])} | values
    return await Agent.add(
        workspace=role.workspace, role=role.id, superior=superior.id, issue=issue, thread=thread, **values
    )


async def next_label(role: Role) -> int:
    return int(await Agent.count().where(Agent.role == role.id)) + 1


def slug(name: str) -> str:
    """The same for "Tech Lead", "tech_lead" and "@tech-lead"."""
    return re.sub(r"[\s_-]+", "-", name.strip().removeprefix("@")).lower()


def called(among: Iterable[Named], name: str) -> Named | None:
    return next((each for each in among if slug(each.name) == slug(name)), None)


def once_called(among: Iterable[Agent], name: str) -> Agent | None:
    return next((each for each in among if slug(name) in map(slug, each.former_names)), None)


async def role_named(workspace_id: int, name: str) -> Role:
    roles = await roster(workspace_id)
    if role := called(roles, name):
        return role
    raise Refusal(f"The roster has no role {name[:80]}: it has {', '.join(role.name for role in roles)}.")


async def roster(workspace_id: int) -> list[Role]:
    return [role for role in await every_role(workspace_id) if not role.is_removed]


async def every_role(workspace_id: int) -> list[Role]:
    return await Role.query("SELECT * FROM role WHERE workspace = $1 ORDER BY id", workspace_id)


async def ceo(workspace_id: int) -> Agent:
    (agent,) = await Agent.query(
        "SELECT * FROM agent WHERE workspace = $1 AND superior IS NULL AND NOT retired", workspace_id
    )
    return agent


async def active(workspace_id: int) -> list[Agent]:
    return await Agent.query("SELECT * FROM agent WHERE workspace = $1 AND NOT retired ORDER BY id", workspace_id)


async def superiors(agent: Agent) -> list[Agent]:
    """The nearest first."""
    found: list[Agent] = []
    while agent.superior:
        found.append(agent := await Agent.get(agent.superior))
    return found


async def hired_beneath(agent_id: int, most: int) -> list[tuple[str, str]]:
    """The names and roles of the nearest, each before its own team. It takes no longer in a large workspace."""
    return [(row[0], row[1]) for row in await fetch(HIRED_BENEATH, agent_id, most)]


async def pending(workspace_id: int) -> list[Agent]:
    return await Agent.query(
        "SELECT * FROM agent WHERE workspace = $1 AND pending AND NOT retired ORDER BY id", workspace_id
    )


async def failing(workspace_id: int) -> list[Agent]:
    return await Agent.query("SELECT * FROM agent WHERE workspace = $1 AND failure <> '' AND NOT retired", workspace_id)


async def every(workspace_id: int) -> list[Agent]:
    return await Agent.query("SELECT * FROM agent WHERE workspace = $1 ORDER BY id", workspace_id)


async def find(workspace_id: int, name: str) -> Agent | None:
    return called(await active(workspace_id), name)


async def named(workspace_id: int, name: str) -> Agent:
    return pick(await active(workspace_id), name)


def pick(among: list[Agent], name: str) -> Agent:
    if agent := called(among, name):
        return agent
    if renamed := once_called(among, name):
        raise Refusal(f"{name} is now called {renamed.name}: use that name.")
    names = ", ".join(agent.name for agent in among[:30])
    raise Refusal(f"Nobody called {name[:80]} is on the team: it has {names}.")


def may_write_to(sender: Agent, recipient: Agent) -> bool:
    """Whether one is the other's superior or sibling. `audiences` knows the other lines."""
    related = recipient.id == sender.superior or recipient.superior in (sender.id, sender.superior)
    return related and recipient.id != sender.id
