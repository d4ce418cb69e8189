"""The accounts, and the models that each offers."""

from core.base.engines import account_check, accounts
from core.base.engines.providers.model_server import list_models
from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.team.limits import account_states
from core.team.limits.account_states import AccountState
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace


async def listing(person: Person, workspace_id: int, settings: Settings, *, every: bool = False) -> list[AccountState]:
    """An engine's own account is left out while nobody is on it, unless `every` one is wanted."""
    await people.require(person, await Workspace.get(workspace_id), "viewer")
    return await account_states.states(workspace_id, settings, every=every)


async def offered(settings: Settings, name: str) -> list[str]:
    """The models that the account's server lists."""
    account = accounts.named(settings, name)
    if not (server := account if account.url else account_check.at_its_maker(account)):
        raise Refusal(f"{account.name} has no list of models: give a name that its program takes.")
    return sorted(await outside(list_models, server))
