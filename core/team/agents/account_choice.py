"""Which account, and so which engine, an agent runs on, and with which model."""

from dataclasses import replace

from core.base.engines import accounts
from core.base.engines.common.protocol import Account
from core.base.system.settings import Settings
from core.team.agents.agents import Agent, Role


def name_for(settings: Settings, role: Role, agent: Agent | None = None) -> str:
    return str((agent and agent.account) or role.account or role.engine or settings.account or settings.engine)


def chosen(settings: Settings, role: Role, agent: Agent, *, is_escalated: bool = False) -> Account:
    if is_escalated:
        stronger = accounts.named(settings, role.stronger_account or name_for(settings, role))
        return replace(stronger, model=role.stronger_model or stronger.model)
    return in_role(settings, role, agent.model, agent.account)


def in_role(settings: Settings, role: Role, own_model: str = "", own_account: str = "") -> Account:
    """With its model in place. A role's model is not carried to another account, which may not have it."""
    usual = name_for(settings, role)
    account = accounts.named(settings, own_account or usual)
    return replace(account, model=own_model or (role.model if account.name == usual else "") or account.model)


def fallback_for(settings: Settings, account: Account) -> Account | None:
    """The agent keeps its model where the fallback is a second account of the same service."""
    if (other := accounts.find(settings, account.fallback)) is None:
        return None
    is_alike = (other.engine, other.url) == (account.engine, account.url)
    return replace(other, model=account.model or other.model) if is_alike else other
