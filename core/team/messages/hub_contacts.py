"""A workspace's place at a mail hub, the organisations that it knows there, and its mail with them."""

import re
from typing import Literal

from piccolo.columns import Array, BigInt, Boolean, Integer, Text, Timestamptz

from core.base.store.database import fetch
from core.base.store.presence_connection import signal
from core.base.store.rows import Row, link, optional
from core.base.system.refusal import Refusal
from core.team.agents.agents import Agent
from core.team.workspace.workspaces import Workspace

TOPIC = "outsiders"
PREFIX = re.compile(r"@?(hub|net):", re.IGNORECASE)

Trust = Literal["unknown", "allowed", "blocked"]
PROGRESS = ("waiting", "received", "fetched", "delivered", "read")
"""Of mail that goes out: here, at the hub, with the receiver's program, in their agent's mail, and seen by it."""


class HubLink(Row):
    """It outlives leaving, so that joining the same hub again gives the same address and contacts."""

    workspace = link(Workspace)
    url = Text()
    slug = Text()
    secret = Text()
    name = Text()
    blurb = Text()
    joined = Boolean()
    writers = Array(BigInt())
    """The agents that may write out."""
    problem = Text()

    rules = (
        "CREATE UNIQUE INDEX hub_link_url ON hub_link (workspace, url)",
        "CREATE UNIQUE INDEX hub_link_joined ON hub_link (workspace) WHERE joined",
    )


class Contact(Row):
    hub = link(HubLink)
    slug = Text()
    standing = Text(default="unknown")
    unattended = Integer()
    """The mails that agents have sent it since a person last took part."""

    rules = ("CREATE UNIQUE INDEX contact_once ON contact (hub, slug)",)


class OutsideMail(Row):
    contact = link(Contact)
    is_inbound = Boolean()
    key = Text()
    author = Text()
    """Of mail that goes out."""
    agent = link(Agent, null=True)
    body = Text()
    attachments = Text()
    """Names in the workspace's folder of files, one a line."""
    offered = Text()
    """JSON: the files that came with it, which stay at the hub until it is delivered."""
    state = Text(default="waiting")
    """One of `PROGRESS`; "held" for a person's word; or else "failed" or "dropped"."""
    reported = Text()
    """The last receipt that was sent for it."""
    problem = Text()
    due = optional(Timestamptz)
    """When it is next tried, or when it was delivered."""
    mail = optional(BigInt)

    rules = (
        "CREATE UNIQUE INDEX outside_mail_once ON outside_mail (contact, is_inbound, key)",
        "CREATE INDEX outside_mail_open ON outside_mail (contact, id) WHERE state IN ('waiting', 'held', 'delivered')",
    )


OF_HUB = "SELECT outside_mail.* FROM outside_mail JOIN contact ON contact.id = outside_mail.contact WHERE hub = $1"


async def hub_of(workspace_id: int) -> HubLink | None:
    return await HubLink.first("SELECT * FROM hub_link WHERE workspace = $1 AND joined", workspace_id)


async def require_hub(workspace_id: int) -> HubLink:
    if hub := await hub_of(workspace_id):
        return hub
    raise Refusal("This workspace is at no mail hub: `pocketcrew hub join ADDRESS` joins one.")


async def contacts(hub: HubLink) -> list[Contact]:
    return await Contact.query("SELECT * FROM contact WHERE hub = $1 ORDER BY slug", hub.id)


async def contact(hub: HubLink, slug: str) -> Contact:
    found = await Contact.first("SELECT * FROM contact WHERE hub = $1 AND slug = $2", hub.id, slug)
    return found or await Contact.add(hub=hub.id, slug=slug)


async def open_to(agent: Agent) -> list[str] | None:
    """The addresses that are allowed, if this agent may write out."""
    hub = await hub_of(agent.workspace)
    if hub is None or agent.id not in hub.writers:
        return None
    return [each.slug for each in await contacts(hub) if each.standing == "allowed"]


async def mail_where(hub: HubLink, condition: str, *arguments: object) -> list[OutsideMail]:
    return await OutsideMail.query(f"{OF_HUB} AND {condition} ORDER BY outside_mail.id", hub.id, *arguments)


async def latest(hub: HubLink, limit: int) -> list[OutsideMail]:
    return (await OutsideMail.query(f"{OF_HUB} ORDER BY outside_mail.id DESC LIMIT $2", hub.id, limit))[::-1]


async def move(party: Contact, states: list[str], to: str) -> None:
    await fetch("UPDATE outside_mail SET state = $3 WHERE contact = $1 AND state = ANY($2)", party.id, states, to)


async def nudge(hub_id: int) -> None:
    await signal(TOPIC, hub_id)
