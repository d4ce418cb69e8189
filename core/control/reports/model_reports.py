"""The accounts, and what each agent runs on. No key leaves here."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from core.base.engines import account_check, account_sign_in, accounts
from core.base.engines.common.protocol import Account
from core.base.engines.providers.known_providers import provider_of
from core.base.engines.providers.model_server import list_models, shown_address
from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.settings import ENGINES, Settings
from core.team.agents import account_choice, agents
from core.team.agents.agents import Agent, Role
from core.team.limits import account_outages
from core.team.turns import conversations
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace

ADVICE_SECONDS = 5


@dataclass(frozen=True)
class AccountState:
    name: str
    engine: str
    provider: str
    address: str
    model: str
    sign_in: str
    """One of login, key and none."""
    terms: str
    window: int
    at_once: int
    fallback: str
    state: str
    """Ready, at its limit or signed out."""
    until: datetime | None
    agents: list[str]
    roles: list[str]


@dataclass(frozen=True)
class Running:
    account: str
    engine: str
    model: str
    effort: str
    """Empty, like the model, where the engine chooses."""
    compact_at: int
    tokens: int
    """Of its latest conversation."""
    window: int


async def listing(person: Person, workspace_id: int, settings: Settings, *, every: bool = False) -> list[AccountState]:
    """An engine's own account is left out while nobody is on it, unless `every` one is wanted."""
    await people.require(person, await Workspace.get(workspace_id), "viewer")
    return await states(workspace_id, settings, every=every)


async def states(workspace_id: int, settings: Settings, *, every: bool = False) -> list[AccountState]:
    roles, known = {role.id: role for role in await agents.roster(workspace_id)}, await account_outages.of(workspace_id)
    by_agent = {a.name: account_choice.name_for(settings, roles[a.role], a) for a in await agents.active(workspace_id)}
    found = [accounts.named(settings, name) for name in account_names(settings)]
    wanted = {*by_agent.values(), *(account_choice.name_for(settings, role) for role in roles.values())}
    wanted |= {each.fallback for each in found} | {settings.account or settings.engine}
    return [
        _state(each, known.get(each.name), by_agent, list(roles.values()))
        for each in found
        if every or each.name in wanted or each.name not in ENGINES
    ]


def account_names(settings: Settings) -> list[str]:
    return [*accounts.added(settings.home), *ENGINES]


async def running(settings: Settings, agent: Agent) -> Running:
    account = account_choice.chosen(settings, role := await Role.get(agent.role), agent)
    latest = next((each for each in reversed(await conversations.of(agent.id)) if not each.ended), None)
    sizes = (latest.tokens, latest.window_tokens) if latest else (0, 0)
    percent = agent.compact_at or conversations.USUAL_PERCENT
    return Running(account.name, account.engine, account.model, agent.effort or role.effort, percent, *sizes)


async def offered(settings: Settings, name: str) -> list[str]:
    """The models that the account's server lists."""
    account = accounts.named(settings, name)
    if not (server := account if account.url else account_check.at_its_maker(account)):
        raise Refusal(f"{account.name} has no list of models: give a name that its program takes.")
    return sorted(await outside(list_models, server))


async def advice(settings: Settings, agent: Agent) -> str:
    """What is wrong with its model, such as too small a window, if its server says so within moments."""
    return await outside(_warning_about, account_choice.chosen(settings, await Role.get(agent.role), agent))


async def _warning_about(account: Account) -> str:
    with suppress(TimeoutError):
        try:
            return (
                (await asyncio.wait_for(account_check.check_server(account), ADVICE_SECONDS)).warning
                if account.url
                else ""
            )
        except Refusal as refusal:
            return str(refusal)
    return ""


async def plan_warning(workspace_id: int, settings: Settings) -> str:
    """For whoever lets somebody else in."""
    known = await states(workspace_id, settings)
    used = {name for each in known if each.agents or each.roles for name in (each.name, each.fallback)}
    plans = [each for each in known if each.sign_in == "login" and each.name in used]
    named = ", ".join(f"{each.name} ({each.terms})" if each.terms else each.name for each in plans)
    return f"Agents here run on a login: {named}. {account_sign_in.PERSONAL_PLAN}" if plans else ""


def _state(
    account: Account, outage: account_outages.Outage | None, agents: dict[str, str], roles: list[Role]
) -> AccountState:
    outage = outage if outage and outage.lasts else None
    return AccountState(
        name=account.name,
        engine=account.engine,
        provider=provider_of(account),
        address=shown_address(account.url),
        model=account.model,
        sign_in="login" if account.is_login else "key" if account.key else "none",
        terms=account_sign_in.terms_of(account),
        window=account.window,
        at_once=account.at_once,
        fallback=account.fallback,
        state="ready" if not outage else "at its limit" if outage.until else "signed out",
        until=outage.until if outage else None,
        agents=[agent for agent, name in agents.items() if name == account.name],
        roles=[role.name for role in roles if (role.account or role.engine) == account.name],
    )
