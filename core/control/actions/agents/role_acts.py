"""An owner's edits to the roster, and to what seats cost."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from decimal import Decimal

from core.base.engines import accounts
from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.base.system.settings import ENGINES, Settings
from core.control.actions.act_result import ActResult
from core.control.actions.agents import agent_hire
from core.control.actions.authority import Boss, as_boss
from core.control.actions.lifecycle import dispatch
from core.team.agents import agents, credits, seats
from core.team.agents.agents import Agent, Role
from core.team.agents.default_roles import KINDS, SHIPPED
from core.team.automation import schedules
from core.team.limits import failure_retries
from core.team.workspace import workspaces
from core.team.workspace.people import Person
from core.work.issues.fields import valid_choice

LONGEST_MODEL_NAME = 200
MOST_ROLES = 200
NEEDED = ("ceo", "builder", "reviewer", "scout", "coordinator")
"""The roles from which code spawns agents."""
EFFORTS = ("low", "medium", "high")


@dataclass(frozen=True)
class RoleEdit:
    """What is None stays as it is. An engine, model or effort of "default" is the one in the settings."""

    kind: str | None = None
    engine: str | None = None
    model: str | None = None
    effort: str | None = None
    instructions: str | None = None
    account: str | None = None
    forge: str | None = None
    stronger_account: str | None = None
    stronger_model: str | None = None

    def checked(self) -> dict[str, str]:
        values = {name: value for name, value in asdict(self).items() if value is not None}
        for name, choices in {"kind": KINDS, "engine": (*ENGINES, "default"), "effort": (*EFFORTS, "default")}.items():
            if name in values:
                values[name] = valid_choice(values[name] or "default", choices, f"a role's {name}").replace(
                    "default", ""
                )
        if "forge" in values:
            values["forge"] = valid_choice(values["forge"] or "tool", tuple(agents.FORGE_MODES), "a role's Forge mode")
        for name in values.keys() & {"model", "stronger_model"}:
            values[name] = valid_model(values[name])
        if "instructions" in values:
            values["instructions"] = agent_hire.valid_charter(values["instructions"])
        return values


async def set_role(
    person: Person, workspace_id: int, name: str, edit: RoleEdit, settings: Settings | None = None
) -> ActResult[Role]:
    """A name that is not on the roster adds a role, which takes a kind."""
    async with as_boss(person, workspace_id, "owner", settings) as boss:
        role, values = await role_to_edit(boss, name, edit), edit.checked()
        if edit.account is not None or edit.engine is not None:  # an engine by itself means its own account
            values["account"] = accounts.valid_choice(settings, edit.account or "")
        if edit.stronger_account is not None:
            values["stronger_account"] = accounts.valid_choice(settings, edit.stronger_account)
        if role is None:
            added = await Role.add(workspace=workspace_id, name=workspaces.valid_name(name), **values)
            return ActResult(added, f"{added.name} is on the roster.")
        if not values:
            raise Refusal("Say what to change.")
        await role.change(**values)
        if values.keys() & {"model", "account"}:
            await reprice(boss, lambda agent: agent.role == role.id)
        await failure_retries.thaw_all(workspace_id)
        return ActResult(role, f"{role.name} is changed. That holds from its agents' next turns.")


async def remove_role(person: Person, workspace_id: int, name: str) -> ActResult[None]:
    async with as_boss(person, workspace_id, "owner") as boss:
        role = await agents.role_named(workspace_id, name)
        if role.name in NEEDED:
            raise Refusal(f"The team cannot work without the role {role.name}. You can change it.")
        if holders := [agent.name for agent in boss.chart.agents.values() if agent.role == role.id]:
            raise Refusal(f"Retire the agents of {role.name} first: {', '.join(holders[:20])}.")
        if users := [each.label for each in await schedules.of(workspace_id) if each.role == role.id]:
            raise Refusal(f"{users[0]} starts a {role.name}: change or remove that first.")
        await fetch("DELETE FROM tool_server WHERE role = $1", role.id)
        await role.change(is_removed=True, engine="", account="", stronger_account="", machine="")
    return ActResult(None, f"{role.name} is off the roster.")


async def role_to_edit(boss: Boss, name: str, edit: RoleEdit) -> Role | None:
    """None for a new one."""
    role = agents.called(boss.chart.roles.values(), name)
    kind = edit.checked().get("kind")
    if role is None and kind is None:
        raise Refusal(f"The roster has no role {name[:80]}. To add it, give its kind: {', '.join(KINDS)}.")
    if role is None and (
        agents.slug(workspaces.valid_name(name)) in agent_hire.RESERVED or len(boss.chart.roles) >= MOST_ROLES
    ):
        raise Refusal(f"That name is reserved, or the roster is full at {MOST_ROLES} roles.")
    if edit.forge and (kind or (role and role.kind)) != "builder":
        raise Refusal("Only a builder's role has a Forge mode, since no other edits files.")
    if role and kind not in (None, role.kind) and (role.name in SHIPPED or await agents.next_label(role) > 1):
        raise Refusal(f"{role.name} is a {role.kind}, and its agents' work depends on that: add a new role instead.")
    return role


async def set_seat(
    person: Person, workspace_id: int, model: str, price: Decimal, settings: Settings | None = None
) -> ActResult[None]:
    model = valid_model(model).lower() or "default"
    if price <= 0:
        raise Refusal("A seat costs at least 0.01 credits: they are what limits the size of the team.")
    async with as_boss(person, workspace_id, "owner", settings) as boss:
        await seats.set_price(workspace_id, model, price)
        await reprice(
            boss,
            lambda agent: seats.model_of(settings, boss.chart.role(agent), agent.model, agent.account).lower() == model,
        )
    return ActResult(None, f"A seat on {model} costs {credits.shown(price)} credits.")


async def reprice(boss: Boss, is_touched: Callable[[Agent], bool]) -> None:
    """Seats that cost more draw down the chain. A reviewer that code spawned has no seat, and gets none."""
    team = boss.chart
    touched = [agent for agent in team.agents.values() if agent.seat and is_touched(agent)]
    prices = {
        agent.id: await seats.cost(boss.settings, team.role(agent), agent.model, agent.account) for agent in touched
    }
    for agent in sorted(touched, key=lambda agent: prices[agent.id] - agent.seat):
        if agent.superior and not agent.pending:
            await team.make_room(team.agents[agent.superior], team.ceo, prices[agent.id] - agent.seat)
        await agent.change(seat=prices[agent.id])
    await dispatch.dispatch(boss.workspace.id)


def valid_model(model: str) -> str:
    if len(model) > LONGEST_MODEL_NAME or not model.isprintable():
        raise Refusal("That is not a model's name.")
    return "" if model.strip().lower() == "default" else model.strip()
