"""Searches a workspace's knowledge, for a person or an agent."""

from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.knowledge.index import index_search
from core.knowledge.index.index_search import Found
from core.team.permissions.rights import as_agent
from core.team.turns.leases import Lease
from core.team.workspace import people, sources
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace

NO_HITS = "Nothing matches: try other words."


async def for_person(settings: Settings, person: Person, workspace: Workspace, text: str, limit: int) -> Found:
    await people.require(person, workspace, "viewer")
    return await outside(_search, settings, workspace.id, text, limit)


async def for_agent(settings: Settings, lease: Lease, text: str, limit: int) -> Found:
    async with as_agent(lease) as workspace:
        pass  # a search is too slow for a transaction
    return await _search(settings, workspace.id, text, limit)


async def _search(settings: Settings, workspace_id: int, text: str, limit: int) -> Found:
    if not await index_search.is_empty(workspace_id):
        return await index_search.search(settings, workspace_id, text, limit)
    if await sources.of(workspace_id):
        raise Refusal("Nothing is indexed yet. `pocketcrew up` indexes the committed files soon after it starts.")
    raise Refusal("There is nothing to search yet: an owner can add a source with `pocketcrew source add FOLDER`.")
