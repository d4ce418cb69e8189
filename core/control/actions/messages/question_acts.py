"""Agents putting questions to people."""

from collections.abc import Sequence

from core.base.system.refusal import Refusal
from core.control.actions.messages import mail_acts
from core.team.agents import chart
from core.team.agents.agents import Agent
from core.team.messages import asks, mail, questions
from core.team.messages.cards import Form, Question
from core.team.permissions.rights import as_agent
from core.team.turns.leases import Lease

MOST_QUESTIONS = 4
LONGEST_QUESTION = 3000
MOST_OPTIONS = 8
LONGEST_OPTION = 200
PASS_IT_ON = "(Meant for the person. Answer it yourself if you can; if not, pass it up with ask_human.)"


async def ask_human(lease: Lease, asked: Sequence[Question], *, urgent: bool = False) -> Agent | None:
    """With no line to a person the question goes up the chain, and the superior who got it is returned."""
    if not 0 < len(asked) <= MOST_QUESTIONS:
        raise Refusal(f"A card takes 1 to {MOST_QUESTIONS} questions: ask the most important ones.")
    agent = lease.agent
    form = Form(agent.name, tuple(map(_tidied, asked)))
    async with as_agent(lease):
        team = await chart.load(agent.workspace)
        if not (urgent or await mail_acts.may_reach_people(lease, team)):
            superior = team.above(agent)[0]
            body = "\n\n".join([*map(_written_out, form.questions), PASS_IT_ON])
            await mail.send(superior, "question", body, sender=agent, thread=lease.turn.thread, awaited=True)
            return superior
        await asks.raise_ask(
            agent.workspace,
            lease.turn.thread,
            "question",
            questions.card_for(form),
            subject="\n\n".join(question.text for question in form.questions),
            agent=agent.id,
            issue=agent.issue,
            urgent=urgent,
        )
    return None


def _written_out(question: Question) -> str:
    return "\n- ".join([question.text, *question.options])


def _tidied(question: Question) -> Question:
    text = question.text.strip()
    labels = tuple(dict.fromkeys(filter(None, (" ".join(label.split()) for label in question.options))))
    if not 0 < len(text) <= LONGEST_QUESTION:
        raise Refusal(f"A question takes 1 to {LONGEST_QUESTION:,} characters: it is read on a phone.")
    if len(labels) > MOST_OPTIONS or any(len(label) > LONGEST_OPTION for label in labels):
        raise Refusal(f"Give at most {MOST_OPTIONS} options, of at most {LONGEST_OPTION} characters each.")
    return Question(text, labels, multiple=question.multiple and bool(labels))
