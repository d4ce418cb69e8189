"""Mail from other organisations: stored before the hub hears that it came, and given to the CEO as untrusted."""

import json
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.hub import wire
from core.base.hub.wire import Attachment, Away, Envelope, Rejected
from core.base.store.database import fetch, fetch_value
from core.base.store.rows import now
from core.base.system.text_length import clip, one_line
from core.control.actions.messages import hub_mail_acts, hub_member_acts
from core.team.agents import agents
from core.team.messages import hub_contacts, mail
from core.team.messages.hub_contacts import Contact, HubLink, OutsideMail
from core.team.workspace import attachment_files, events, threads, untrusted
from core.team.workspace.workspaces import changing

if TYPE_CHECKING:
    from core.base.hub.client import Client

MOST_AN_HOUR, MOST_A_DAY = 20, 100
MOST_WAITING, MOST_FROM_STRANGERS = 200, 500
MOST_OPEN_ASKS = 3
LONGEST_KEY = 255
WAITING = "is_inbound AND state = 'waiting'"
BACKLOG = f"""
    SELECT count(*) FILTER (WHERE slug = $2), count(*) FILTER (WHERE standing = 'unknown')
    FROM outside_mail JOIN contact ON contact.id = outside_mail.contact WHERE hub = $1 AND {WAITING}"""
MAY_DELIVER = f"""
    SELECT count(*) FILTER (WHERE due > $2::timestamptz - interval '1 hour') < {MOST_AN_HOUR}
        AND count(*) < {MOST_A_DAY}
    FROM outside_mail WHERE contact = $1 AND is_inbound AND due > $2::timestamptz - interval '1 day'"""
FIRST_OF_EACH = """outside_mail.id IN (
    SELECT min(id) FROM outside_mail WHERE state IN ('waiting', 'held') GROUP BY contact, state)"""
NOW_READ = """
    UPDATE outside_mail SET state = 'read' FROM contact WHERE contact.id = outside_mail.contact AND hub = $1
        AND is_inbound AND state = 'delivered'
        AND NOT EXISTS (SELECT FROM mail WHERE id = outside_mail.mail AND NOT handled)"""


async def store(hub: HubLink, envelope: Envelope) -> None:
    """Inside the workspace's transaction. What is blocked, malformed or past the limits is not kept."""
    if not wire.SLUG.fullmatch(envelope.sender) or len(envelope.id) > LONGEST_KEY:
        return
    known = {each.slug: each.standing for each in await hub_contacts.contacts(hub)}.get(envelope.sender, "unknown")
    ((own, strangers),) = await fetch(BACKLOG, hub.id, envelope.sender)
    room = min(MOST_WAITING - own, MOST_FROM_STRANGERS - strangers if known == "unknown" else MOST_WAITING)
    is_repeat = await hub_contacts.mail_where(
        hub, "is_inbound AND slug = $2 AND key = $3", envelope.sender, envelope.id
    )
    if known == "blocked" or room <= 0 or is_repeat:
        return
    await OutsideMail.add(
        contact=(await hub_contacts.contact(hub, envelope.sender)).id,
        is_inbound=True,
        key=envelope.id,
        body=clip(envelope.body, wire.LONGEST_BODY),
        offered=json.dumps([each.model_dump() for each in envelope.files]),
    )
    if room == 1:
        who = envelope.sender if own + 1 == MOST_WAITING else "addresses that you have not allowed"
        await events.emit(
            await threads.home(hub.workspace), "notice", f"So much mail from {who} waits that more is dropped."
        )


async def ask_what_waits(hub: HubLink) -> None:
    """A few cards at a time, since anyone at the hub can make up addresses."""
    if firsts := await hub_contacts.mail_where(hub, f"(standing = 'unknown' OR state = 'held') AND {FIRST_OF_EACH}"):
        async with changing(hub.workspace):
            asked = {ask.subject for ask in await hub_member_acts.open_asks(hub)}
            for letter in [await OutsideMail.get(each.id) for each in firsts]:
                party = await Contact.get(letter.contact)
                is_due = letter.state == "held" or (letter.state, party.standing) == ("waiting", "unknown")
                if is_due and len(asked) < MOST_OPEN_ASKS and (await HubLink.get(hub.id)).joined:
                    await hub_mail_acts.ask_about(hub, party, letter)
                    asked.add(hub_member_acts.subject_for(party))


async def deliver(home: Path, hub: HubLink, calls: "Client") -> None:
    """In order. What is past its sender's rate, or has a file that cannot be had just now, waits for a later round."""
    stalled = set()
    for letter in await hub_contacts.mail_where(hub, f"{WAITING} AND standing = 'allowed'"):
        try:
            if letter.contact not in stalled and await fetch_value(MAY_DELIVER, letter.contact, now()):
                await _deliver(home, hub, calls, letter)
                continue
        except Away as away:
            await letter.change(problem=str(away))
        stalled.add(letter.contact)


async def send_receipts(hub: HubLink, calls: "Client") -> None:
    await fetch(NOW_READ, hub.id)
    if due := await hub_contacts.mail_where(hub, "is_inbound AND state IN ('delivered', 'read') AND state <> reported"):
        await calls.report([(each.key, state) for each in due for state in dict.fromkeys(("delivered", each.state))])
        for each in due:
            await each.change(reported=each.state)


async def _deliver(home: Path, hub: HubLink, calls: "Client", letter: OutsideMail) -> None:
    paths: list[Path] = []
    is_delivered = False
    try:
        offered = wire.offered_in(letter.offered)
        missing = [await _fetch(home, hub, calls, each, paths) for each in offered]
        if len(letter.body) > wire.LONGEST_EVERYWHERE and not any(each.is_body for each in offered):
            paths.append(attachment_files.new_path(home, hub.workspace, wire.WHOLE_TEXT))
            paths[-1].write_text(letter.body, encoding="utf-8")
        async with changing(hub.workspace):
            if is_delivered := (await OutsideMail.get(letter.id)).state == "waiting":
                await _hand_to_ceo(hub, letter, paths, " ".join(filter(None, missing)))
    finally:
        for path in () if is_delivered else paths:
            shutil.rmtree(path.parent, ignore_errors=True)


async def _fetch(home: Path, hub: HubLink, calls: "Client", offered: Attachment, paths: list[Path]) -> str:
    """Adds it to `paths`, or says why it cannot be had."""
    paths.append(path := attachment_files.new_path(home, hub.workspace, offered.name))
    try:
        if offered.bytes > attachment_files.LARGEST_SENT:
            raise Rejected(413, "")
        await calls.download(offered, path, attachment_files.LARGEST_SENT)
    except Rejected as rejected:
        shutil.rmtree(paths.pop().parent)
        why = (
            f"is over {attachment_files.LARGEST_SENT // 10**6} MB"
            if rejected.status == 413
            else "is no longer at the hub"
        )
        return f"The file {path.name} {why}, and did not come."
    return ""


async def _hand_to_ceo(hub: HubLink, letter: OutsideMail, paths: list[Path], missing: str) -> None:
    """No person is behind this mail, so whatever work it begins gets a card before it lands."""
    ceo, slug = await agents.ceo(hub.workspace), (await Contact.get(letter.contact)).slug
    answering = (
        f'If it needs an answer, send_mail to "hub:{slug}". Mere thanks need none.'
        if ceo.id in hub.writers
        else "You cannot answer it: tell the person what it says."
    )
    said = untrusted.marked(f"{clip(letter.body, wire.LONGEST_EVERYWHERE)}\n{missing}".strip(), wire.LONGEST_BODY)
    warning = untrusted.WARNING + (" The same holds for its files." if paths else "")
    body = f"Mail from {slug}, another organisation, through the hub. {answering} {warning}\n{said}"
    sent = await mail.send(ceo, "outside", body, thread=await threads.home(hub.workspace), attachments=paths)
    names = "\n".join(map(attachment_files.name_of, paths))
    await letter.change(state="delivered", due=now(), mail=sent.id, attachments=names, problem=missing)
    news = f"Mail from {slug}: {one_line(letter.body, 200)}" + "".join(f"\n[{path.name}]" for path in paths)
    await events.emit(sent.thread, "progress", f"{news}\n{missing}".strip())
