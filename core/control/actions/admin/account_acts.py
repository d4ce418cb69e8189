"""Adding, changing and removing accounts. They belong to the machine, so only those who run it may."""

from dataclasses import asdict, dataclass, field, replace

from core.base.engines import accounts
from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.protocol import Account
from core.base.store.database import fetch_value
from core.base.system.refusal import Refusal
from core.base.system.settings import ENGINES, Settings
from core.control.actions.act_result import ActResult
from core.control.actions.agents import role_acts
from core.team.limits import account_outages, failure_retries
from core.team.workspace import workspaces
from core.team.workspace.people import Person

IN_USE = """
    SELECT count(*) FROM (
        SELECT FROM role WHERE $1 IN (account, stronger_account)
        UNION ALL SELECT FROM agent WHERE account = $1 AND NOT retired
    ) AS users"""


@dataclass(frozen=True)
class AccountEdit:
    """What is None stays as it is. A fallback of "none" removes it."""

    url: str | None = None
    key: str | None = field(default=None, repr=False)
    model: str | None = None
    window: int | None = None
    at_once: int | None = None
    fallback: str | None = None


async def add(person: Person, settings: Settings, account: Account) -> Account:
    """An outside engine's gets a login folder of its own."""
    await require_free(person, settings, account.name)
    account = _checked(settings, account)
    if capabilities_of(account.engine).runs_a_program:
        account = replace(account, folder=accounts.login_folder(settings.home, account.name))
    accounts.save(settings.home, account)
    await _let_try(account.name)
    return account


async def require_free(person: Person, settings: Settings, name: str) -> None:
    await _require_operator(person)
    if accounts.find(settings, name):
        raise Refusal(f"There is an account {name} already: choose another name, or use `pocketcrew account set`.")


async def change(person: Person, settings: Settings, name: str, edit: AccountEdit) -> ActResult[Account]:
    """Work that waited for the account is tried again."""
    await _require_operator(person)
    account = accounts.as_kept(settings, accounts.named(settings, name).name)
    values = {name: value for name, value in asdict(edit).items() if value is not None}
    if not (account and values):
        raise Refusal("Say what to change.")
    if account.name in ENGINES and values.keys() & {"url", "key", "model"}:
        raise Refusal(f"The address, key and model of {account.name} are settings: `pocketcrew setup` changes them.")
    if edit.url is not None and edit.key is None and edit.url.rstrip("/") != account.url:
        values["key"] = ""  # a key is not sent to a server that it was not given for
    account = _checked(settings, replace(account, **values))
    accounts.save(settings.home, account)
    await _let_try(account.name, lifts_a_limit=edit.key is not None)
    return ActResult(account, f"That holds for {account.name} from the next turn.")


async def signed_in(person: Person, settings: Settings, name: str) -> None:
    await _require_operator(person)
    await _let_try(accounts.named(settings, name).name, lifts_a_limit=True)


async def remove(person: Person, settings: Settings, name: str) -> ActResult[None]:
    """With its key or login."""
    await _require_operator(person)
    if (name := accounts.named(settings, name).name) in ENGINES:
        raise Refusal(f"{name} is that engine's own account, which is always there.")
    if name == settings.account or await fetch_value(IN_USE, name):
        raise Refusal(
            f"{name} is in use: first give its agents and roles another (`pocketcrew account list` has them)."
        )
    for other in (accounts.as_kept(settings, each) for each in (*accounts.added(settings.home), *ENGINES)):
        if other and other.fallback == name:
            accounts.save(settings.home, replace(other, fallback=""))
    accounts.remove(settings.home, name)
    for workspace in await workspaces.every():
        async with workspaces.changing(workspace.id):
            await account_outages.lift(workspace.id, name)
            await account_outages.end(workspace.id, name, "the account was removed.")
    return ActResult(None, f"Removed the account {name}.")


def _checked(settings: Settings, account: Account) -> Account:
    fallback = (
        "" if account.fallback.strip().lower() in ("", "none") else accounts.named(settings, account.fallback).name
    )
    if fallback == account.name:
        raise Refusal("An account cannot be its own fallback.")
    tidied = replace(account, url=account.url.strip().rstrip("/"), key=account.key.strip(), fallback=fallback)
    if tidied.url and not tidied.model.strip() and tidied.name not in ENGINES:
        raise Refusal("An account at a server needs a model.")
    return accounts.valid(replace(tidied, model=role_acts.valid_model(account.model)))


async def _let_try(name: str, *, lifts_a_limit: bool = False) -> None:
    for workspace in await workspaces.every():
        async with workspaces.changing(workspace.id):
            if lifts_a_limit:
                await account_outages.lift(workspace.id, name)
            await failure_retries.thaw_all(workspace.id)


async def _require_operator(person: Person) -> None:
    if not (await Person.get(person.id)).operator:
        raise Refusal("Only those who run this pocketcrew can change its accounts.")
