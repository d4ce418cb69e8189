"""How each account stands, and who is on it. No key leaves here."""

from dataclasses import dataclass
from datetime import datetime

from core.base.engines import account_sign_in, accounts
from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.protocol import Account
from core.base.engines.providers.known_providers import provider_of
from core.base.engines.providers.model_server import shown_address
from core.base.system.settings import ENGINES, Settings
from core.team.agents import account_choice, agents
from core.team.agents.agents import Role
from core.team.limits import account_outages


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
    """Ready, at its limit, signed out, not installed or not set up."""
    until: datetime | None
    agents: list[str]
    roles: list[str]


async def states(workspace_id: int, settings: Settings, *, every: bool = False) -> list[AccountState]:
    roles, known = {role.id: role for role in await agents.roster(workspace_id)}, await account_outages.of(workspace_id)
    by_agent = {a.name: account_choice.name_for(settings, roles[a.role], a) for a in await agents.active(workspace_id)}
    found = [accounts.named(settings, name) for name in account_names(settings)]
    wanted = {*by_agent.values(), *(account_choice.name_for(settings, role) for role in roles.values())}
    wanted |= {role.stronger_account for role in roles.values()}
    wanted |= {each.fallback for each in found} | {settings.account or settings.engine}
    return [
        _state(settings, each, known.get(each.name), by_agent, list(roles.values()))
        for each in found
        if every or each.name in wanted or each.name not in ENGINES
    ]


def account_names(settings: Settings) -> list[str]:
    return [*accounts.added(settings.home), *ENGINES]


async def plan_warning(workspace_id: int, settings: Settings) -> str:
    """For whoever lets somebody else in."""
    known = await states(workspace_id, settings)
    used = {name for each in known if each.agents or each.roles for name in (each.name, each.fallback)}
    plans = [each for each in known if each.sign_in == "login" and each.name in used]
    named = ", ".join(f"{each.name} ({each.terms})" if each.terms else each.name for each in plans)
    return f"Agents here run on a login: {named}. {account_sign_in.PERSONAL_PLAN}" if plans else ""


def _unless_out(settings: Settings, account: Account) -> str:
    if capabilities_of(account.engine).runs_a_program:
        return "ready" if account_sign_in.is_installed(settings, account.engine) else "not installed"
    return "ready" if account.model else "not set up"


def _state(
    settings: Settings,
    account: Account,
    outage: account_outages.Outage | None,
    agents: dict[str, str],
    roles: list[Role],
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
        state=_unless_out(settings, account) if not outage else "at its limit" if outage.until else "signed out",
        until=outage.until if outage else None,
        agents=[agent for agent, name in agents.items() if name == account.name],
        roles=[role.name for role in roles if account.name in (role.account or role.engine, role.stronger_account)],
    )
