"""Takes waiting mail to the hub. Its id makes a second try harmless."""

import asyncio
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.hub import wire
from core.base.hub.wire import Away, Receipt, Sending
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.team.agents.agents import Agent
from core.team.messages import hub_contacts, mail
from core.team.messages.hub_contacts import PROGRESS, Contact, HubLink, OutsideMail
from core.team.workspace import attachment_files, events, threads
from core.team.workspace.workspaces import changing

if TYPE_CHECKING:
    from core.base.hub.client import Client

UNLISTED_FOR = timedelta(days=1)
"""A hub that has been set up anew lists an organisation only once that has called again."""
RETRY_AFTER = timedelta(minutes=1)
CONTINUED = f"\n\n[The whole text is in {wire.WHOLE_TEXT}.]"


async def send_waiting(home: Path, hub: HubLink, calls: "Client") -> None:
    """In order, to each receiver."""
    if not (waiting := await hub_contacts.mail_where(hub, "NOT is_inbound AND state = 'waiting'")):
        return
    listed, stalled = {each.slug for each in (await calls.roster()).roster}, set()
    for letter in waiting:
        slug = (await Contact.get(letter.contact)).slug
        try:
            if slug in stalled or (letter.due and letter.due > now()):
                stalled.add(slug)
            elif slug in listed:
                await _send(home, hub, calls, letter, slug)
            elif now() - letter.created > UNLISTED_FOR:
                raise Refusal("The hub has not listed that address for a day.")
            else:
                await letter.change(problem="The hub does not list that address at present.")
        except Away as away:
            stalled.add(slug)
            await letter.change(problem=str(away), due=now() + RETRY_AFTER)
        except Refusal as refusal:
            await _give_up(hub, letter, slug, str(refusal))


async def note(hub: HubLink, receipt: Receipt) -> None:
    """It never goes back."""
    for letter in await hub_contacts.mail_where(hub, "NOT is_inbound AND key = $2", receipt.id):
        if receipt.state in PROGRESS and letter.state in PROGRESS[: PROGRESS.index(receipt.state)]:
            await letter.change(state=receipt.state, problem="")


async def _send(home: Path, hub: HubLink, calls: "Client", letter: OutsideMail, slug: str) -> None:
    body, ids = letter.body, []
    if len(body) > wire.LONGEST_EVERYWHERE:
        ids.append(await calls.upload(wire.WHOLE_TEXT, body.encode()))
        body = body[: wire.LONGEST_EVERYWHERE - len(CONTINUED)] + CONTINUED
    for path in (attachment_files.named(home, hub.workspace, name) for name in letter.attachments.splitlines()):
        ids.append(await calls.upload(path.name, await asyncio.to_thread(path.read_bytes)))
    if (await OutsideMail.get(letter.id)).state != "waiting":
        return
    sent_at = wire.stamp(letter.created)
    await calls.send(
        Sending(id=letter.key, sender=hub.slug, to=slug, body=body, kind="message", sent_at=sent_at, attachments=ids)
    )
    async with changing(hub.workspace):
        await note(hub, Receipt(id=letter.key, state="received"))
        if letter.agent:
            news = f"{letter.author} wrote to {slug}: {one_line(letter.body, 200)}"
            names = "".join(f"\n[{Path(name).name}]" for name in letter.attachments.splitlines())
            await events.emit(await threads.home(hub.workspace), "progress", news + names)


async def _give_up(hub: HubLink, letter: OutsideMail, slug: str, why: str) -> None:
    """The hub's own words are for the person alone."""
    news = f"The mail to {slug} (“{one_line(letter.body, 60)}”) was not sent."
    async with changing(hub.workspace):
        await letter.change(state="failed", problem=why)
        await events.emit(await threads.home(hub.workspace), "notice", f"{news} {why}")
        if letter.agent:
            await mail.send(await Agent.get(letter.agent), "note", news, wakes=False)
