"""The roster of roles, and the agents who fill them."""

from typing import Literal

from piccolo.columns import BigInt, Boolean, Integer, Text, Timestamptz

from core.base.store.rows import Row, link, optional
from core.base.system.refusal import Refusal
from core.team.threads import Thread
from core.team.workspaces import Workspace, name_from

Kind = Literal["manager", "builder", "reviewer", "scout"]
STARTER_ROLES: dict[str, Kind] = {"ceo": "manager", "builder": "builder", "reviewer": "reviewer", "scout": "scout"}


class Role(Row):
    workspace = link(Workspace)
    name = Text()
    kind = Text()
    engine = Text()
    model = Text()
    """Empty, like `engine`, for what the settings say."""

    rules = (
        "CREATE UNIQUE INDEX role_name ON role (workspace, lower(name))",
        "ALTER TABLE role ADD CONSTRAINT known_kind CHECK (kind IN ('manager', 'builder', 'reviewer', 'scout'))",
    )


class Agent(Row):
    workspace = link(Workspace)
    name = Text()
    role = link(Role)
    superior = link("self", null=True)  # type: ignore[var-annotated]
    issue = optional(BigInt)
    thread = link(Thread)
    """Where its asks go: the thread in which its work was asked for."""
    model = Text()
    """In place of its role's."""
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
    )


async def hire_starter_team(workspace_id: int, home_thread: int) -> None:
    roles = {name: await Role.add(workspace=workspace_id, name=name, kind=kind) for name, kind in STARTER_ROLES.items()}
    await Agent.add(workspace=workspace_id, name="ceo", role=roles["ceo"].id, thread=home_thread)


async def add_agent(role: Role, superior: Agent, *, label: int, issue: int | None, thread: int) -> Agent:
    stem = f"{role.name}-{label}"
    alike = await Agent.query(
        "SELECT * FROM agent WHERE workspace = $1 AND starts_with(name, $2)", role.workspace, stem
    )
    name = name_from(stem, [agent.name for agent in alike])
    return await Agent.add(
        workspace=role.workspace, name=name, role=role.id, superior=superior.id, issue=issue, thread=thread
    )


async def roster(workspace_id: int) -> list[Role]:
    return await Role.query("SELECT * FROM role WHERE workspace = $1 ORDER BY id", workspace_id)


async def ceo(workspace_id: int) -> Agent:
    (agent,) = await Agent.query(
        "SELECT * FROM agent WHERE workspace = $1 AND superior IS NULL AND NOT retired", workspace_id
    )
    return agent


async def active(workspace_id: int) -> list[Agent]:
    return await Agent.query("SELECT * FROM agent WHERE workspace = $1 AND NOT retired ORDER BY id", workspace_id)


async def failing(workspace_id: int) -> list[Agent]:
    return await Agent.query("SELECT * FROM agent WHERE workspace = $1 AND failure <> '' AND NOT retired", workspace_id)


async def every(workspace_id: int) -> list[Agent]:
    return await Agent.query("SELECT * FROM agent WHERE workspace = $1 ORDER BY id", workspace_id)


async def on_issue(issue_id: int) -> list[Agent]:
    return await Agent.query("SELECT * FROM agent WHERE issue = $1 AND NOT retired ORDER BY id", issue_id)


async def find(workspace_id: int, name: str) -> Agent | None:
    wanted = name.strip().removeprefix("@").casefold()
    return next((agent for agent in await active(workspace_id) if agent.name.casefold() == wanted), None)


async def named(workspace_id: int, name: str) -> Agent:
    if agent := await find(workspace_id, name):
        return agent
    names = ", ".join(agent.name for agent in (await active(workspace_id))[:30])
    raise Refusal(f"Nobody called {name[:80]} is on the team: it has {names}.")


def may_write_to(sender: Agent, recipient: Agent) -> bool:
    """An agent writes to its superior, its siblings and those directly beneath it."""
    related = recipient.id == sender.superior or recipient.superior in (sender.id, sender.superior)
    return related and recipient.id != sender.id
