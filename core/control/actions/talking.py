"""People and agents writing to one another."""

from core.base.system.refusal import Refusal
from core.control.actions import delivering
from core.team import gate, mail, org
from core.team.leases import Lease
from core.team.mail import Mail
from core.team.people import Person
from core.team.permissions import as_agent, as_person
from core.team.threads import Thread
from core.work.issues.docket import Issue


async def say(person: Person, thread: Thread, text: str) -> Mail:
    """A person's message to the CEO, to be answered in `thread`."""
    if not text.strip():
        raise Refusal("The message is empty: write what you want done.")
    async with as_person(person, thread.workspace, "member") as workspace:
        ceo = await org.ceo(workspace.id)
        await gate.thaw_all(workspace.id)
        return await mail.send(ceo, "message", text, sender=person, thread=thread.id, person=person.id)


async def send_mail(lease: Lease, to: str, body: str) -> str:
    """Returns the recipient's name."""
    async with as_agent(lease) as workspace:
        recipient = await org.named(workspace.id, to)
        if not org.may_write_to(lease.agent, recipient):
            raise Refusal("You can write to your superior, your siblings and those beneath you, and not to yourself.")
        issue = await Issue.get(recipient.issue) if recipient.issue else None
        if issue and issue.status == "blocked":
            await delivering.require_a_person(lease, issue)
            await delivering.try_again(issue, f"{lease.agent.name} has sent new directions")
        await mail.send(recipient, "message", body, sender=lease.agent, thread=lease.turn.thread)
    return recipient.name
