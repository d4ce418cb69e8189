"""From an address on a code host to our source and issues, also after the repository has been renamed there."""

from contextlib import suppress

from core.base.code_hosts import addresses, host_list
from core.base.code_hosts.addresses import Pasted
from core.base.code_hosts.host_list import Location, NoToken
from core.base.code_hosts.protocol import Item
from core.base.code_hosts.rest_client import Rejected
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.team.workspace import sources
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.delivery import pulls
from core.work.issues import issues


async def source_of(settings: Settings, workspace_id: int, pasted: Pasted) -> Source:
    wanted = _location_of(settings, pasted)
    if not wanted:
        raise Refusal(f"{pasted.place} is not on {host_list.how_to_know_more(settings)}")
    there = [
        (source, location)
        for source in await sources.of(workspace_id)
        if (location := await pulls.location_of(settings, source)) and location.server.site == wanted.server.site
    ]
    for source, location in there:
        if location.is_like(wanted):
            return source
    for source, location in there:  # its remote may have an earlier name
        with suppress(Rejected, NoToken):
            async with host_list.connected(location) as host:
                if Location(location.server, await host.repository()).is_like(wanted):
                    return source
    raise Refusal(f"No source of this workspace is {pasted.place}: an owner can add it.")


async def relink(settings: Settings, source: Source, item: Item) -> bool:
    """Give its address to the issues that have an earlier one of the same item. Whether there were any."""
    ending = "/".join(item.url.split("/")[-2:])
    alike = await issues.where(
        source.workspace, "source = $3 AND link LIKE $4 AND link <> $5", source.id, f"%/{ending}", item.url
    )
    same = [issue for issue in alike if await _address_now(settings, issue.link, item) == item.url]
    for issue in same:
        async with changing(source.workspace):
            await issue.change(link=item.url)
    return bool(same)


async def _address_now(settings: Settings, link: str, item: Item) -> str:
    if location := _location_of(settings, addresses.item_in(link)):
        with suppress(Rejected, NoToken):
            async with host_list.connected(location) as host:
                return (await host.item(item.number, is_pull=item.is_pull)).url
    return link


def _location_of(settings: Settings, pasted: Pasted) -> Location | None:
    return host_list.locate(settings, f"https://{pasted.place}")
