"""People and agents writing to one another."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.lifecycle import issue_trust, stuck_issues
from core.control.actions.messages import mail_acts
from core.control.actions.messages.mail_acts import Post
from core.team.agents import agents, chart
from core.team.agents.agents import Agent
from core.team.limits import failure_retries
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.messages.mail import Mail, Typed
from core.team.permissions.rights import as_person
from core.team.turns import leases
from core.team.workspace import events, people
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace
from core.work.issues import issues, record
from core.work.issues.issues import Issue

CORRECTION = "(A correction: the earlier message has been edited, and now reads as follows.)\n"


async def say(
    person: Person,
    thread: Thread,
    text: str,
    *,
    to: str = "",
    attachments: Sequence[Path] = (),
    origin: str = "",
    about: int | None = None,
    kind: Typed = "message",
    reply_to: Mail | None = None,
    card: int | None = None,
) -> Mail:
    """A person's message, to be answered in `thread`. It goes to the CEO unless `to` names someone on the team.

    `about` is the id of the issue in whose context it was said, for an agent that has several. `card` is that of the
    merge card to which it replies, which it leaves standing.
    """
    if not text.strip() and not attachments:
        raise Refusal("The message is empty: write what you want done.")
    async with as_person(person, thread.workspace, "member") as workspace:
        agent = (await agents.find(workspace.id, to) if to else None) or await agents.ceo(workspace.id)
        await failure_retries.thaw_all(workspace.id)
        issue_id = about if about and (await Issue.get(about)).is_worked_on_by(agent.id) else agent.issue
        if issue_id:
            await _note_direction(workspace, await Issue.get(issue_id), person, f"To {agent.name}: {text}")
        sent = await mail.send(
            agent,
            kind,
            text,
            sender=person,
            attachments=attachments,
            origin=origin,
            thread=thread.id,
            person=person.id,
            issue=issue_id,
            reply_to=reply_to,
            ask=card if card and (await Ask.get(card)).state == "open" else None,
        )
        await _tell_if_held(workspace, agent, thread, issue_id)
    return sent


async def post(person: Person, thread: Thread, written: Post) -> ActResult[list[str]]:
    """A person's mail to a name, a role or a team."""
    async with as_person(person, thread.workspace, "member") as workspace:
        recipients, is_group = mail_acts.addressed(await chart.load(workspace.id), written.to, None)
        issue = await issues.numbered(workspace.id, written.issue) if written.issue else None
        earlier = await mail.numbered(workspace.id, written.reply_to) if written.reply_to else None
        body = f"(About {issue.label})\n{written.body}" if issue else written.body
        shared: dict[str, Any] = {"attachments": written.attachments, "reply_to": earlier}
        for agent in recipients:
            is_held = is_group and agent.issue and (await Issue.get(agent.issue)).is_stuck
            if (written.wakes and not is_held) or not body.strip():
                await say(
                    person, thread, body, to=agent.name, about=issue.id if issue else None, kind=written.kind, **shared
                )
            else:
                await issue_trust.note_mail(person, agent, issue)
                await mail.send(agent, written.kind, body, sender=person, thread=thread.id, wakes=False, **shared)
    return mail_acts.sent_to([agent.name for agent in recipients])


async def correct(person: Person, thread: Thread, text: str, *, origin: str) -> None:
    """An edited message replaces its mail if no model can have seen that, and is otherwise a correction."""
    async with as_person(person, thread.workspace, "member"):
        earlier = await mail.last_from(origin)
        if earlier is None or earlier.thread != thread.id:
            await say(person, thread, CORRECTION + text, origin=origin)
        elif earlier.handled or await leases.running(earlier.recipient):
            to, about = (await Agent.get(earlier.recipient)).name, earlier.issue
            await say(person, thread, CORRECTION + text, to=to, origin=origin, about=about, card=earlier.ask)
        else:
            await earlier.change(body=CORRECTION + text if earlier.body.startswith(CORRECTION) else text)


async def ask_aside(person: Person, thread: Thread, question: str, records: str, attachments: Sequence[Path]) -> None:
    """A side question goes to a scout of its own, so that nobody at work is disturbed."""
    body = f"A side question, to answer briefly from the records and files: {question}\n\nThe records:\n\n{records}"
    await send_scout(person, thread, body, attachments)


async def send_scout(
    person: Person, thread: Thread, body: str, attachments: Sequence[Path] = (), *, ask: int | None = None
) -> None:
    """`ask` is the one whose answer has sent it."""
    async with as_person(person, thread.workspace, "member") as workspace:
        role = next(role for role in await agents.roster(workspace.id) if role.kind == "scout")
        ceo, label = await agents.ceo(workspace.id), await agents.next_label(role)
        scout = await agents.add_agent(role, ceo, label=label, issue=None, thread=thread.id)
        await mail.send(scout, "task", body, sender=person, person=person.id, attachments=attachments, ask=ask)
        await _tell_if_held(workspace, scout, thread)


async def _tell_if_held(workspace: Workspace, agent: Agent, thread: Thread, issue_id: int | None = None) -> None:
    if workspace.paused:
        await events.emit(thread.id, "progress", f"{workspace.name} is paused. This is kept until you resume.")
    elif agent.paused_by or agent.pending:
        state = "is paused" if agent.paused_by else "has not started yet"
        await events.emit(thread.id, "progress", f"{agent.name} {state}. This is kept for it.")
    elif agent.issue and await asks.open_for(agent, "permission"):
        await events.emit(thread.id, "progress", f"{agent.name} reads this once its card has been answered.")
    elif issue_id and (turn := await leases.running(agent.id)) and turn.issue not in (None, issue_id):
        other = (await Issue.get(turn.issue)).number
        await events.emit(thread.id, "progress", f"{agent.name} is at work on #{other}, and reads this after that.")


async def _note_direction(workspace: Workspace, issue: Issue, person: Person, text: str) -> None:
    """The reviewer has to know of it too."""
    await record.add(issue, text, person.name)
    await issue_trust.note_steering(person, issue)
    if issue.is_stuck:
        await people.require(person, workspace, "approver")
        await stuck_issues.try_again(issue, f"{person.name} has sent new directions")
