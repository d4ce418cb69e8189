"""Joining a mail hub, and what the owner allows there."""

import asyncio
import getpass
import re
import secrets
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from core.base.hub import wire
from core.base.hub.wire import Listed, Profile, Rejected
from core.base.store.slow_parts import after_commit, outside
from core.base.system import network
from core.base.system.logs import keep_out
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.team.agents import agents
from core.team.messages import asks, hub_contacts
from core.team.messages.asks import Ask
from core.team.messages.hub_contacts import Contact, HubLink, Trust
from core.team.permissions.rights import as_person
from core.team.workspace import people
from core.team.workspace.people import NotAllowed, Person
from core.team.workspace.workspaces import Workspace

if TYPE_CHECKING:
    from core.base.hub.client import Client

_ADDRESS = re.compile(
    r"(?:(https?)://)?([a-z0-9][a-z0-9.-]*|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?((?:/[\w.~-]+)*)/*", re.I | re.A
)


def client(hub: HubLink) -> "Client":
    from core.base.hub.client import Client

    if not hub.secret:
        raise Refusal(f"The backup had no secret for {hub.slug}: `pocketcrew hub join {hub.url}` makes a new address.")
    keep_out(hub.secret)
    profile = Profile(slug=hub.slug, org_name=hub.name, username=hub.slug.split(".")[1], blurb=hub.blurb)
    return Client(hub.url, profile, hub.secret)


async def join(
    person: Person, workspace: Workspace, address: str, name: str = "", about: str = ""
) -> ActResult[HubLink]:
    """It takes an operator, since this machine will call that address."""
    await people.require(person, workspace, "owner")
    if not person.operator:
        raise NotAllowed("Only whoever runs this installation can join a hub.")
    url = _url(address)
    if (present := await hub_contacts.hub_of(workspace.id)) and present.url != url:
        raise Refusal(f"{workspace.name} is at the hub {present.url}, and can be at one only: leave that first.")
    if "://" not in address and await outside(asyncio.to_thread, network.is_on_the_internet, url):
        raise Refusal(
            "That hub is on the internet, where anyone on the way could read your mail and take your address. "
            f"Give its https:// address, or write {url} in full to do without encryption."
        )
    hub = await outside(_registered, workspace, url, name, about)
    async with as_person(person, workspace.id, "owner"):
        hub.joined, hub.problem = True, ""
        await hub.save()
        await hub_contacts.nudge(hub.id)
    return ActResult(hub, f"Joined {hub.url} as {hub.slug}. You are asked about each new sender.")


async def _registered(workspace: Workspace, url: str, name: str, about: str) -> HubLink:
    """The link as the hub now knows it. It is not stored yet."""
    sql = "SELECT * FROM hub_link WHERE workspace = $1 AND url = $2"
    hub = await HubLink.first(sql, workspace.id, url) or HubLink(workspace=workspace.id, url=url)
    hub.name, hub.blurb = one_line(name, 48) or hub.name or workspace.name, one_line(about, 200) or hub.blurb
    if not hub.secret:
        hub.secret = secrets.token_hex(16)
        hub.slug = f"{_part(hub.name, 'team')}.{_part(_user(), 'user')}.{wire.fingerprint(hub.secret)[:6]}"
    await _register(hub)
    return hub


async def leave(person: Person, workspace_id: int) -> ActResult[HubLink]:
    """A hub that is away is left all the same. Mail that waits here goes on if it is joined again."""
    async with as_person(person, workspace_id, "owner"):
        hub = await hub_contacts.require_hub(workspace_id)
        await hub.change(joined=False)
        await asks.withdraw(await open_asks(hub), f"{person.name} left the hub.")
    await after_commit(partial(_unregister, hub))
    return ActResult(hub, f"Left {hub.url}.")


async def _unregister(hub: HubLink) -> None:
    with suppress(Refusal):
        async with client(hub) as calls:
            await calls.unregister()


async def roster(hub: HubLink) -> list[Listed]:
    async with client(hub) as calls:
        listed = (await calls.roster()).roster
    return [each for each in listed if each.slug != hub.slug and wire.SLUG.fullmatch(each.slug)]


async def address_of(hub: HubLink, given: str, *, ask_hub: bool = True) -> str:
    """A whole address, or its first part if that names one. A stranger cannot take over the name of a known one."""
    wanted = hub_contacts.PREFIX.sub("", given.strip(), 1).strip().lower()
    known = await hub_contacts.contacts(hub)
    found = _matching([each.slug for each in known if each.standing == "allowed" or each.slug == wanted], wanted)
    if not found and ask_hub:
        found = _matching([each.slug for each in known] + [each.slug for each in await outside(roster, hub)], wanted)
    if len(found) > 1:
        raise Refusal(f"{wanted} could be any of {', '.join(found[:10])}: give the whole address.")
    if not found:
        raise Refusal(f"Nobody at the hub is called {wanted[:130]}.")
    return found[0]


async def set_standing(person: Person, workspace: Workspace, given: str, standing: Trust) -> ActResult[Contact]:
    await people.require(person, workspace, "owner")
    hub = await hub_contacts.require_hub(workspace.id)
    slug = await address_of(hub, given)
    async with as_person(person, workspace.id, "owner"):
        party = await hub_contacts.contact(hub, slug)
        await settle(hub, party, standing, person)
    return ActResult(party, f"{party.slug} is {party.standing}.")


async def settle(hub: HubLink, party: Contact, standing: Trust, person: Person) -> None:
    """Inside the workspace's transaction."""
    await party.change(standing=standing, unattended=0)
    await hub_contacts.move(
        party, *((["held"], "waiting") if standing == "allowed" else (["held", "waiting"], "dropped"))
    )
    moot = [ask for ask in await open_asks(hub) if ask.subject == subject_for(party)]
    await asks.withdraw(moot, f"{person.name} has {standing} {party.slug}.")
    await hub_contacts.nudge(hub.id)


async def set_writer(person: Person, workspace_id: int, name: str, *, may: bool) -> ActResult[None]:
    async with as_person(person, workspace_id, "owner"):
        hub, agent = await hub_contacts.require_hub(workspace_id), await agents.named(workspace_id, name)
        await hub.change(writers=[each for each in hub.writers if each != agent.id] + ([agent.id] if may else []))
    return ActResult(None, f"{agent.name} may {'now' if may else 'no longer'} write to other organisations.")


async def open_asks(hub: HubLink) -> list[Ask]:
    return [ask for ask in await asks.open_in(hub.workspace) if ask.kind in ("outsider", "exchange")]


def subject_for(party: Contact) -> str:
    return f"{party.id} {party.slug}"


async def _register(hub: HubLink) -> None:
    try:
        async with client(hub) as calls:
            await calls.register()
    except Rejected as rejected:
        advice = (
            " A hub that is built into pocketcrew has an address that ends in /hub." if rejected.status != 403 else ""
        )
        raise Refusal(f"{rejected}{advice}") from None


def _matching(slugs: list[str], wanted: str) -> list[str]:
    return [wanted] if wanted in slugs else sorted({slug for slug in slugs if slug.partition(".")[0] == wanted})


def _url(address: str) -> str:
    """As in Orgtree, a bare host means http and the hub's usual port."""
    if not (match := _ADDRESS.fullmatch(address.strip())) or int(match[3] or 0) >= 2**16:
        raise Refusal("That is not a hub's address: write it like hub.example.com:7370 or https://hub.example.com.")
    scheme = (match[1] or "http").lower()
    port = match[3] or (wire.USUAL_PORT if scheme == "http" else "")
    return f"{scheme}://{match[2].lower()}{f':{port}' if port else ''}{match[4]}"


def _part(text: str, otherwise: str) -> str:
    return re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")[:40] or otherwise


def _user() -> str:
    with suppress(KeyError, OSError):  # as in a container, whose user may have no name
        return getpass.getuser()
    return ""
