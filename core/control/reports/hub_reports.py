"""A workspace's place at its mail hub, for reading."""

from pathlib import Path
from typing import Any

from core.base.hub.wire import Listed
from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.base.system.text_lists import and_more
from core.control.actions.messages import hub_mail_acts, hub_member_acts
from core.team.agents import agents
from core.team.messages import hub_contacts
from core.team.messages.hub_contacts import Contact, HubLink, OutsideMail
from core.team.workspace import attachment_files

NO_OTHERS = "Nobody else is listed."
IN_WORDS = {
    "held": "waits for your word",
    "received": "at the hub",
    "fetched": "with them",
}


async def status(hub: HubLink) -> dict[str, Any]:
    """With everyone whom the hub lists or the owner has ruled on. The hub may be away."""
    try:
        listed, problem = {each.slug: each for each in await outside(hub_member_acts.roster, hub)}, ""
    except Refusal as refusal:
        listed, problem = {}, str(refusal)
    standings = {each.slug: each.standing for each in await hub_contacts.contacts(hub)}
    slugs = sorted(listed.keys() | standings.keys(), key=lambda slug: (standings.get(slug, "unknown"), slug))
    return {
        "hub": hub.url,
        "address": hub.slug,
        "writers": [agent.name for agent in await agents.active(hub.workspace) if agent.id in hub.writers],
        "problem": problem,
        "others": [_other(slug, listed.get(slug, Listed()), standings.get(slug, "unknown")) for slug in slugs],
    }


def status_as_text(facts: dict[str, Any], most: int) -> str:
    others = [
        f"{each['address']}: {each['standing']}, {'online' if each['online'] else 'away'}"
        + (f" ({each['about']})" if each["about"] else "")
        for each in facts["others"][:most]
    ]
    more = [and_more(len(facts["others"]) - most)] if len(facts["others"]) > most else []
    head = [f"You are {facts['address']} at {facts['hub']}.", facts["problem"]]
    head.append(f"Agents that may write out: {', '.join(facts['writers']) or 'none'}.")
    return "\n".join([*filter(None, head), "", *(others or [NO_OTHERS]), *more])


async def row(home: Path, hub: HubLink, letter: OutsideMail) -> dict[str, Any]:
    slug, folder = (await Contact.get(letter.contact)).slug, attachment_files.folder_of(home, hub.workspace)
    ends = {"from": slug, "to": hub.slug} if letter.is_inbound else {"from": letter.author, "to": slug}
    kept = [str(folder / name) for name in letter.attachments.splitlines()]
    return (
        {"id": letter.key, "time": letter.created.isoformat(), "inbound": letter.is_inbound, **ends}
        | {"state": letter.state, "problem": letter.problem, "body": letter.body}
        | {"attachments": kept, "file_names": hub_mail_acts.file_names(letter)}
    )


def mail_as_text(rows: list[dict[str, Any]], longest: int, *, with_paths: bool) -> str:
    parts = []
    for each in rows:
        who = f"From {each['from']}" if each["inbound"] else f"To {each['to']}, from {each['from']}"
        named = (with_paths and each["attachments"]) or each["file_names"]
        lines = [f"{who} ({IN_WORDS.get(each['state'], each['state'])})", one_line(each["body"], longest)]
        parts.append(
            "\n".join(filter(None, [*lines, *(f"[{one_line(name, 500)}]" for name in named), each["problem"]]))
        )
    return "\n\n".join(parts) or "There is no mail with other organisations yet."


def _other(slug: str, listed: Listed, standing: str) -> dict[str, object]:
    shown = {"name": one_line(listed.org_name, 60), "about": one_line(listed.blurb, 100), "online": listed.online}
    return {"address": slug, "standing": standing, **shown}
