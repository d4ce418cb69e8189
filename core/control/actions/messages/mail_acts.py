"""Typed mail: to a name, a role or a team, and from agents to people."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.actions import authority
from core.control.actions.act_result import ActResult
from core.control.actions.lifecycle import issue_trust, stuck_issues
from core.team.agents import agents, audiences, chart
from core.team.agents.agents import Agent
from core.team.agents.chart import Chart
from core.team.messages import asks, mail, people_inbox
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.messages.mail import Mail, Typed
from core.team.messages.people_inbox import Letter
from core.team.permissions.rights import as_agent, as_person
from core.team.turns.leases import Lease
from core.team.workspace import attachment_files, events, people
from core.team.workspace.people import Person
from core.work.issues import issues, record
from core.work.issues.issues import Issue

LONGEST_ON_CARD = 3000
MOST_LETTERS = 20
NO_LINE = (
    "You can write to your superior, your siblings and those beneath you, and not to yourself. "
    "For anyone else, ask your superior to pass it on or to grant you an audience."
)
_TEAM = re.compile(r"team|all|everyone|team:-?(.+)|(.+?)(?:['’]s)?-team")
REPLY = Option("reply", "Reply", "Answered")


@dataclass(frozen=True)
class Post:
    to: str
    body: str
    kind: Typed = "message"
    notice: bool = False
    """Whether it waits for the recipient's next turn, as a status always does."""
    urgent: bool = False
    reply_to: int | None = None
    issue: int | None = None
    """Its number."""
    attachments: Sequence[Path] = ()

    @property
    def wakes(self) -> bool:
        return self.urgent or not (self.notice or self.kind == "status")


def addressed(team: Chart, to: str, sender: Agent | None) -> tuple[list[Agent], bool]:
    """Whom `to` means, and whether it is a group: a name, `role:NAME` or a role, `team` or `team:NAME`."""
    wanted = agents.slug(to)
    if agent := team.find(wanted):
        return [agent], False
    if match := _TEAM.fullmatch(wanted):
        own = sender if sender and team.role(sender).kind == "manager" else sender and team.agents[sender.superior]
        return team.subtree(team.named(name) if (name := match[1] or match[2]) else own or team.ceo), True
    name = wanted.removeprefix("role:").lstrip("-")
    roles = [role.id for role in team.roles.values() if agents.slug(role.name) in (name, name.removesuffix("s"))]
    return [agent for agent in team.agents.values() if agent.role in roles] or [team.named(to)], True


async def send(lease: Lease, post: Post) -> ActResult[list[str]]:
    """Urgent mail also goes to a person, from anywhere in the chart."""
    if not post.body.strip() or len(post.body) > mail.LONGEST_BODY:
        raise Refusal(f"Mail takes 1 to {mail.LONGEST_BODY:,} characters: attach a file for more.")
    async with as_agent(lease) as workspace:
        team = await chart.load(workspace.id)
        sender = team.agents[lease.agent.id]
        person = None if team.find(post.to) else await _person_called(workspace.id, post.to)
        if person or agents.slug(post.to) in audiences.PEOPLE:
            if not (post.urgent or await may_reach_people(lease, team)):
                raise Refusal("You have no line to a person: write to your superior, who passes on what is needed.")
            await _to_people(lease, post, person)
            return sent_to([person.name if person else "the person"])
        found, is_group = addressed(team, post.to, sender)
        recipients = [each for each in found if await _may_write(team, sender, each)]
        if not recipients:
            raise Refusal(NO_LINE)
        for recipient in recipients:
            await _to_agent(lease, team, recipient, post, is_group=is_group)
        if post.urgent:
            await _to_people(lease, post, None)
        return sent_to([each.name for each in recipients] + (["the person"] if post.urgent else []))


def sent_to(names: list[str]) -> ActResult[list[str]]:
    return ActResult(names, f"Sent to {', '.join(names)}.")


async def may_reach_people(lease: Lease, team: Chart) -> bool:
    """One that a person is talking to may always answer."""
    return await audiences.has_line(team, team.agents[lease.agent.id], None) or bool(
        await authority.people_heard(lease)
    )


async def exchange_for(lease: Lease, mail_id: int) -> list[Mail]:
    """What an agent may read of a thread of mail: what it, or someone beneath it, wrote or got."""
    team = await chart.load(lease.agent.workspace)
    whole = await mail.exchange(await mail.numbered(lease.agent.workspace, mail_id))
    own = [m for m in whole if any(team.leads(lease.agent, party) for party in (m.recipient, m.from_agent))]
    if not own:
        raise Refusal(f"There is no mail {mail_id}.")
    return own


async def read_inbox(person: Person, workspace_id: int, *, read_too: bool = False) -> list[Letter]:
    """The oldest unread letters, which are then read; or else the latest."""
    async with as_person(person, workspace_id, "viewer"):
        if read_too:
            return await people_inbox.latest(workspace_id, person, MOST_LETTERS)
        if found := await people_inbox.unread(workspace_id, person, MOST_LETTERS):
            await people_inbox.mark_read(person, found[-1])
        return found


async def mark_read(person: Person, workspace_id: int, letter_id: int) -> ActResult[None]:
    """Up to that letter."""
    for letter in await people_inbox.latest(workspace_id, person, MOST_LETTERS):
        if letter.id == letter_id:
            await people_inbox.mark_read(person, letter)
            return ActResult(None, "Marked as read.")
    raise Refusal(f"Letter {letter_id} is not among your latest.")


async def urgent_decided(ask: Ask, person: Person) -> None:
    letter = await Letter.get(int(ask.subject.partition(" ")[2]))
    agent = await Agent.get(letter.sender)
    if ask.words:
        body = f"About the urgent mail from {agent.name} ({clip(letter.body, 300)}):\n\n{ask.words}"
        reader = await agents.ceo(ask.workspace) if agent.retired else agent
        await issue_trust.note_mail(person, reader)
        await mail.send(reader, "answer", body, sender=person, person=person.id, thread=ask.thread)


async def _may_write(team: Chart, sender: Agent, recipient: Agent) -> bool:
    return await audiences.has_line(team, sender, recipient) or bool(await mail.question_from(recipient.id, sender.id))


async def _to_agent(lease: Lease, team: Chart, recipient: Agent, post: Post, *, is_group: bool) -> None:
    sender = team.agents[lease.agent.id]
    about = await issues.numbered(sender.workspace, post.issue) if post.issue else None
    earlier = await mail.numbered(sender.workspace, post.reply_to) if post.reply_to else None
    if earlier and sender.id not in (earlier.recipient, earlier.from_agent):
        raise Refusal(f"There is no mail {post.reply_to}.")
    await issue_trust.note_mail(lease, recipient, about)
    if about and about.assignee == recipient.id and not about.is_started:
        await record.add(about, post.body + attachment_files.mention(post.attachments), sender.name, "comment")
        return
    asked = await mail.question_from(recipient.id, sender.id) if post.wakes else None
    scope = about.id if about and about.is_worked_on_by(recipient.id) else asked.from_issue if asked else None
    issue = await Issue.get(issue_id) if (issue_id := scope or recipient.issue) else None
    wakes = (
        post.wakes and not recipient.pending and await _gets_through(lease, issue, is_direct=not (is_group or asked))
    )
    is_errand = post.kind in ("message", "task") and not (is_group or asked or issue) and recipient.permanent
    await mail.send(
        recipient,
        "answer" if asked and post.kind == "message" else post.kind,
        f"(About {about.label})\n{post.body}"[: mail.LONGEST_BODY] if about else post.body,
        sender=sender,
        thread=lease.turn.thread,
        wakes=wakes,
        attachments=post.attachments,
        issue=scope,
        reply_to=earlier,
        awaited=wakes and (post.kind == "question" or (is_errand and recipient.id != sender.superior)),
    )


async def _gets_through(lease: Lease, issue: Issue | None, *, is_direct: bool) -> bool:
    """Directions for a stuck issue restart it, on a person's word. An answer or a circular waits until it goes on."""
    if not (issue and issue.is_stuck):
        return True
    if is_direct:
        await authority.require_a_person(lease, issue)
        await stuck_issues.try_again(issue, f"{lease.agent.name} has sent new directions")
    return is_direct


async def _person_called(workspace_id: int, name: str) -> Person | None:
    members = await people.members_of(workspace_id)
    return next((person for person, _ in members if agents.slug(person.name) == agents.slug(name)), None)


async def _to_people(lease: Lease, post: Post, person: Person | None) -> None:
    agent, thread = lease.agent, lease.turn.thread
    letter = await Letter.add(
        workspace=agent.workspace,
        sender=agent.id,
        person=person and person.id,
        kind=post.kind,
        body=post.body,
        attachments="\n".join(map(str, post.attachments)),
        urgent=post.urgent,
    )
    if post.urgent:
        await _raise_urgent(lease, letter)
    elif not post.notice:
        await events.emit(thread, "reply", post.body, author=agent.name, person=letter.person)
    for path in post.attachments if post.urgent or not post.notice else ():
        await events.emit(thread, "file", author=agent.name, path=str(path), person=letter.person)


async def _raise_urgent(lease: Lease, letter: Letter) -> None:
    """A card, so that it makes a sound at night and waits in Needs Attention. An agent has one at a time."""
    agent = lease.agent
    if any(
        ask.kind == "urgent" and ask.subject.startswith(f"{agent.id} ") for ask in await asks.open_in(agent.workspace)
    ):
        raise Refusal("The person has not read your last urgent mail yet. Send this one without `urgent`.")
    options = (Option("seen", "Got it", "Seen"),)
    card = Card(f"Urgent, from {agent.name}", options, clip(letter.body, LONGEST_ON_CARD), on_reply=REPLY)
    subject = f"{agent.id} {letter.id}"
    await asks.raise_ask(agent.workspace, lease.turn.thread, "urgent", card, subject=subject, urgent=True)
