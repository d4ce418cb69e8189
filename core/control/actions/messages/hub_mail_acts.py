"""Writing to other organisations, and the asks about them."""

import secrets
from datetime import timedelta
from pathlib import Path

from core.base.hub import wire
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.actions import authority
from core.control.actions.act_result import ActResult
from core.control.actions.messages import hub_member_acts
from core.team.messages import asks, hub_contacts
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.messages.hub_contacts import Contact, HubLink, OutsideMail
from core.team.permissions.rights import Actor, as_agent, as_person, behind
from core.team.turns.leases import Lease
from core.team.workspace import attachment_files, people, threads
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace

MOST_UNATTENDED = 10
MOST_AN_HOUR = 30
LONGEST_ON_CARD = 1000
ALLOW, BLOCK = Option("allow", "Allow", "Allowed"), Option("block", "Block", "Blocked")
GO_ON, STOP = Option("go_on", "Go on", "Continued"), Option("stop", "Stop", "Stopped")
NAMES_PROVE_NOTHING = "Anyone at the hub can take any name, so check the whole address."
WHAT_ALLOWING_MEANS = (
    "Allowing lets that address write to your CEO from now on, and lets the agents that you have chosen write to it. "
    f"{NAMES_PROVE_NOTHING}"
)


async def send_as_person(
    person: Person, workspace: Workspace, to: str, body: str, paths: list[Path]
) -> ActResult[OutsideMail]:
    """An owner who writes to a new address thereby allows its answer."""
    await people.require(person, workspace, "member")
    slug = await hub_member_acts.address_of(hub := await hub_contacts.require_hub(workspace.id), to)
    async with as_person(person, workspace.id, "member"):
        party = await hub_contacts.contact(hub, slug)
        if party.standing == "unknown":
            await people.require(person, workspace, "owner")
            await hub_member_acts.settle(hub, party, "allowed", person)
        await party.change(unattended=0)
        return ActResult(await _queue(person, party, body, paths, "waiting"), _on_its_way(party))


async def send_as_agent(lease: Lease, to: str, body: str, paths: list[Path]) -> ActResult[OutsideMail]:
    """No call leaves the machine here: `up` takes it to the hub."""
    async with as_agent(lease) as workspace:
        hub = await hub_contacts.hub_of(workspace.id)
        if hub is None or lease.agent.id not in hub.writers:
            raise Refusal("You may not write to other organisations: tell your superior or the person what to pass on.")
        lately = await hub_contacts.mail_where(
            hub, "agent IS NOT NULL AND outside_mail.created > $2", now() - timedelta(hours=1)
        )
        if len(lately) >= MOST_AN_HOUR:
            raise Refusal(f"The team has written out {MOST_AN_HOUR} times in an hour, which is the limit.")
        party = await hub_contacts.contact(hub, await _named_by_agent(hub, to))
        count = 0 if await authority.people_heard(lease) else party.unattended + 1
        is_held = party.standing == "unknown" or count > MOST_UNATTENDED
        letter = await _queue(lease, party, body, paths, "held" if is_held else "waiting")
        await party.change(unattended=count)
        if is_held:
            await ask_about(hub, party, letter)
            return ActResult(letter, f"It waits for the owner's word, and then goes to {party.slug}.")
        return ActResult(letter, _on_its_way(party))


async def ask_about(hub: HubLink, party: Contact, letter: OutsideMail) -> None:
    shown = clip(letter.body, LONGEST_ON_CARD) + "".join(f"\n[{name}]" for name in file_names(letter))
    kind: asks.Kind = "outsider" if party.standing == "unknown" else "exchange"
    if kind == "outsider":
        title = f"Mail from {party.slug}" if letter.is_inbound else f"{letter.author} wants to write to {party.slug}"
        card = Card(title, (ALLOW, BLOCK), WHAT_ALLOWING_MEANS, shown)
    else:
        text = f"Your agents have written there {MOST_UNATTENDED} times with no word from a person. This would be next:"
        card = Card(f"Go on writing to {party.slug}?", (GO_ON, STOP), text, shown)
    await asks.raise_ask(
        hub.workspace, await threads.home(hub.workspace), kind, card, subject=hub_member_acts.subject_for(party)
    )


async def decided(ask: Ask, person: Person) -> None:
    party = await Contact.get(int(ask.subject.partition(" ")[0]))
    if ask.choice == STOP.key:
        await hub_contacts.move(party, ["held"], "dropped")
    else:
        await hub_member_acts.settle(
            await HubLink.get(party.hub), party, "allowed" if ask.is_yes else "blocked", person
        )


def file_names(letter: OutsideMail) -> list[str]:
    kept = [Path(name).name for name in letter.attachments.splitlines()]
    return kept or [each.name for each in wire.offered_in(letter.offered)]


def _on_its_way(party: Contact) -> str:
    return f"It is on its way to {party.slug}."


async def _named_by_agent(hub: HubLink, to: str) -> str:
    """A new address has to be whole."""
    wanted = hub_contacts.PREFIX.sub("", to.strip(), 1).strip().lower()
    is_whole = "." in wanted and wire.SLUG.fullmatch(wanted)
    return wanted if is_whole else await hub_member_acts.address_of(hub, wanted, ask_hub=False)


async def _queue(actor: Actor, party: Contact, body: str, paths: list[Path], state: str) -> OutsideMail:
    if party.standing == "blocked":
        raise Refusal(f"An owner has blocked {party.slug}.")
    if not (body.strip() or paths) or len(body) > wire.LONGEST_BODY:
        raise Refusal(f"Mail to another organisation takes 1 to {wire.LONGEST_BODY:,} characters, or a file.")
    if len(paths) + (len(body) > wire.LONGEST_EVERYWHERE) > wire.MOST_FILES:
        raise Refusal(f"At most {wire.MOST_FILES} files go with one mail, and a long text counts as one.")
    await hub_contacts.nudge(party.hub)
    return await OutsideMail.add(
        contact=party.id,
        key=secrets.token_hex(16),
        author=behind(actor).name,
        agent=actor.agent.id if isinstance(actor, Lease) else None,
        body=body,
        attachments="\n".join(map(attachment_files.name_of, paths)),
        state=state,
    )
