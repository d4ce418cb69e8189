"""People and agents writing to one another."""

from core.base.system.refusal import Refusal
from core.control.actions import delivering
from core.team import asks, gate, mail, org
from core.team.cards import Card, Option
from core.team.leases import Lease
from core.team.mail import Mail
from core.team.people import Person
from core.team.permissions import as_agent, as_person
from core.team.threads import Thread
from core.work.issues.docket import Issue

LONGEST_QUESTION = 3000
MOST_OPTIONS = 8
LONGEST_OPTION = 200

IN_OWN_WORDS = Option("answer", "Answer", "Answered", needs_words="What is your answer?")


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


async def ask_human(lease: Lease, question: str, labels: list[str]) -> None:
    labels = list(dict.fromkeys(filter(None, (" ".join(label.split()) for label in labels))))
    if not 0 < len(question.strip()) <= LONGEST_QUESTION:
        raise Refusal(f"A question takes 1 to {LONGEST_QUESTION:,} characters: it is read on a phone.")
    if len(labels) > MOST_OPTIONS or any(len(label) > LONGEST_OPTION for label in labels):
        raise Refusal(f"Give at most {MOST_OPTIONS} options, of at most {LONGEST_OPTION} characters each.")
    agent = lease.agent
    options = tuple(Option(f"option {n}", label, f"“{label}” chosen") for n, label in enumerate(labels, 1))
    card = Card(f"{agent.name} asks", options or (IN_OWN_WORDS,), question.strip(), on_reply=IN_OWN_WORDS)
    async with as_agent(lease):
        await asks.raise_ask(
            agent.workspace, lease.turn.thread, "question", card, subject=question, agent=agent.id, issue=agent.issue
        )
