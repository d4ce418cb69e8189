"""A scout's errands for the team's own sake: deeper pages, and skills drawn from the last week."""

import json

from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.control.actions.messages import person_messages
from core.knowledge import primer, skills
from core.knowledge.skills import Proposal
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.permissions.rights import as_agent, as_person
from core.team.turns.leases import Lease
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.work.issues import week_review

MOST_OPEN_PROPOSALS = 5
NOTHING_TO_LEARN = "Nothing has been said or done in the last seven days, so there is nothing to learn from."
IMPROVE = """Find what would make this team better, from the last seven days below. Look for a mistake that was made \
twice, a correction that a person or reviewer had to repeat, or a job that recurs. For each (three at most), check the \
facts in the sources and call propose_skill with concrete steps, files and commands. Propose nothing that a skill \
already covers; reuse its name to improve it. If nothing recurs, say so: that is a good answer. End with a line for \
each proposal, saying what led to it."""
STUDY = """Write deeper wiki pages on this: {topic}

Read the code first. Then call write_page for each page (three at most). Explain what the generated pages cannot: how \
the parts work together, why, and what to take care over. Link each file that you name as [[its/path]]. End with the \
titles of the pages."""


async def study(person: Person, thread: Thread, topic: str) -> ActResult[None]:
    if not topic.strip():
        raise Refusal("Say what the pages should be about.")
    await person_messages.send_scout(person, thread, STUDY.format(topic=topic.strip()))
    return ActResult(None, "A scout will write the pages.")


async def improve(person: Person, thread: Thread) -> ActResult[None]:
    async with as_person(person, thread.workspace, "member") as workspace:
        if not (text := await errand(workspace.id)):
            raise Refusal(NOTHING_TO_LEARN)
        await person_messages.send_scout(person, thread, text)
    return ActResult(None, "A scout will read the last seven days. Each skill that it proposes comes as a card.")


async def errand(workspace_id: int) -> str:
    """Empty after a week in which nothing happened."""
    week = await week_review.last_week(workspace_id)
    known = one_line("; ".join(f"{each.name}: {each.description}" for each in await skills.of(workspace_id)), 2000)
    return week and f"{IMPROVE}\n\nSkills so far: {known or 'none'}\n\n{week}"


async def propose_skill(lease: Lease, name: str, description: str, steps: str) -> None:
    """The ask holds the whole skill, and outlives the scout."""
    proposed = skills.proposal(name, description, steps)
    async with as_agent(lease, "scout") as workspace:
        if sum(ask.kind == "skill" for ask in await asks.open_in(workspace.id)) >= MOST_OPEN_PROPOSALS:
            raise Refusal(f"{MOST_OPEN_PROPOSALS} proposals are waiting for an answer already. Propose no more.")
        verb = "Replace" if await skills.find(workspace.id, proposed.name) else "Adopt"
        card = Card(
            f"{verb} the skill {proposed.name}?",
            (Option("adopt", verb, "Adopted"), Option("decline", "Decline", "Declined")),
            f"{proposed.description}\n{lease.agent.name} proposes it. Every agent would be offered these steps.",
            code=proposed.steps,
        )
        await asks.raise_ask(workspace.id, lease.turn.thread, "skill", card, subject=json.dumps(vars(proposed)))


async def skill_decided(ask: Ask, person: Person) -> None:
    if ask.is_yes:
        await skills.adopt(ask.workspace, Proposal(**json.loads(ask.subject)), person)
        await primer.renew(ask.workspace)


async def remove_skill(person: Person, workspace_id: int, name: str) -> ActResult[None]:
    async with as_person(person, workspace_id, "approver"):
        skill = await skills.named(workspace_id, name)
        await fetch("DELETE FROM skill WHERE id = $1", skill.id)
        await primer.renew(workspace_id)
    return ActResult(None, f"Removed the skill {skill.name}.")
