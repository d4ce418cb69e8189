"""Adding to an issue's record: comments, progress, attachments and flags."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.control.actions.lifecycle import issue_trust, stuck_issues
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.team.permissions.rights import Actor, as_actor, as_person, behind
from core.team.turns.leases import Lease
from core.team.workspace import events
from core.team.workspace.people import Person
from core.work.issues import issues, record
from core.work.issues.issues import Issue

LONGEST_NOTE = 100_000
LONGEST_FLAG = 500


@dataclass(frozen=True)
class Entry:
    comment: str = ""
    done: str = ""
    next: str = ""
    decision: str = ""
    attachments: Sequence[Path] = ()
    """In the workspace's folder of files."""
    flag: str = ""
    blocked: str = ""
    """Why the agent cannot go on with its own issue."""

    @property
    def notes(self) -> list[tuple[record.Kind, str]]:
        given: list[tuple[record.Kind, str]] = [
            ("comment", self.comment),
            ("done", self.done),
            ("next", self.next),
            ("decision", self.decision),
        ]
        given += [("attachment", str(path)) for path in self.attachments]
        return [(kind, text.strip()) for kind, text in given if text.strip()]


async def note(actor: Actor, workspace_id: int, number: int, entry: Entry) -> ActResult[Issue]:
    """A person's words wake whoever is at work on the issue, and answer its flag. An agent's wait to be read."""
    if not (entry.notes or entry.flag.strip() or entry.blocked.strip()):
        raise Refusal("There is nothing to add: write a comment.")
    if any(len(text) > LONGEST_NOTE for _, text in entry.notes):
        raise Refusal(f"A note takes at most {LONGEST_NOTE:,} characters: attach a file instead.")
    async with as_actor(actor, workspace_id, "member"):
        issue, author = await issues.numbered(workspace_id, number), behind(actor)
        if isinstance(actor, Lease):
            _require_its_own(actor, issue, entry)
        for kind, text in entry.notes:
            await record.add(issue, text, author.name, kind, by_agent=isinstance(actor, Lease))
        if entry.notes:
            await issue_trust.note_steering(actor, issue)
            await _pass_to_assignee(issue, author, entry)
        if entry.flag.strip():
            await flag(issue, entry.flag, author.name)
        elif isinstance(author, Person) and issue.flag:
            await issue.change(flag="")
        if entry.blocked.strip():
            await stuck_issues.get_stuck(issue, f"{author.name}: {one_line(entry.blocked, LONGEST_FLAG)}")
    return ActResult(issue, f"Added to #{number}.")


async def flag(issue: Issue, why: str, author: str = "pocketcrew") -> None:
    if issue.is_closed:
        raise Refusal(f"#{issue.number} is {issue.status}: file a new issue, or write to a person.")
    why = one_line(why, LONGEST_FLAG)
    if not issue.flag:
        await issue.change(troubled=now())
        await events.emit(issue.thread, "notice", f"🚩 {issue.label} needs a look. {author}: {why}", issue=issue.id)
    await issue.change(flag=why)
    await record.add(issue, f"Flagged for a person: {why}", author)


async def unflag(person: Person, workspace_id: int, number: int) -> ActResult[None]:
    async with as_person(person, workspace_id, "member"):
        await (await issues.numbered(workspace_id, number)).change(flag="")
    return ActResult(None, f"#{number} is no longer flagged.")


def _require_its_own(lease: Lease, issue: Issue, entry: Entry) -> None:
    is_its_own = lease.agent.id in (issue.assignee, issue.reviewer) or lease.agent.issue == issue.id
    if (entry.done or entry.next or entry.decision) and not (is_its_own or lease.role.kind == "manager"):
        raise Refusal(f"#{issue.number} is not yours: you can comment on it or flag it.")
    if entry.blocked.strip() and not (issue.assignee == lease.agent.id and issue.is_at("building")):
        raise Refusal("Only an issue's builder blocks it this way, and only while it is building. You can flag it.")


async def _pass_to_assignee(issue: Issue, author: Person | Agent, entry: Entry) -> None:
    """One that has not started reads it in the record."""
    is_own = isinstance(author, Agent) and author.id == issue.assignee
    if issue.is_started and not is_own:
        lines = [f"{kind}: {text}" for kind, text in entry.notes if kind != "attachment"]
        await mail.send(
            await Agent.get(issue.assignee),
            "message" if isinstance(author, Person) else "status",
            "\n\n".join([f"Added to {issue.label}.", *lines]),
            sender=author,
            thread=issue.thread,
            issue=issue.id,
            attachments=entry.attachments,
            wakes=isinstance(author, Person) and issue.status != "blocked",
        )
