"""A person's reply to a merge card. It goes to the change's builder, or to the CEO once there is none."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from core.base.store.slow_parts import in_one_transaction, outside
from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.messages import person_messages
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.permissions.rights import as_person
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.threads import Thread
from core.work.delivery import changes
from core.work.issues import issues
from core.work.issues.issues import Issue

LONGEST_DIFF = 8000
WHILE_IT_WAITS = (
    "Your change waits on a merge card, and the next mail is about it. If that only asks something, change no file, "
    "and answer in your final text, at once if you know: the card stands. If it wants a change, make that, call "
    "submit_work, and then say what you did. Words approve nothing: only a tap on the card merges."
)


@dataclass(frozen=True)
class Remark:
    text: str
    context: str = ""
    """What the agent should know of where it was said, such as the message that it replies to."""
    attachments: Sequence[Path] = ()
    origin: str = ""


async def to_card(person: Person, thread: Thread, ask: Ask, remark: Remark, home: Path) -> ActResult[None]:
    """The card may have been answered or replaced since."""
    if ask.kind != "merge" or ask.workspace != thread.workspace:
        raise Refusal(f"There is no merge card {ask.id}.")
    state = "" if ask.state == "open" else f", which no longer waits ({ask.outcome})"
    context = f"(In reply to this card{state}:\n{ask.card.title}\n{ask.card.text})\n{remark.context}".strip()
    return await to_change(
        person, thread, ask.issue, Remark(remark.text, context, remark.attachments, remark.origin), home
    )


async def to_change(person: Person, thread: Thread, issue_id: int, remark: Remark, home: Path) -> ActResult[None]:
    """It is answered in `thread`. A card that waits stays, until the builder changes something."""
    return await in_one_transaction(partial(_send, person, thread, issue_id, remark, home))


async def _send(person: Person, thread: Thread, issue_id: int, remark: Remark, home: Path) -> ActResult[None]:
    async with as_person(person, thread.workspace, "member"):
        issue = await Issue.get(issue_id)
        card = next(iter(await asks.open_about(issue.workspace, issue.id, "merge")), None)
        if issue.has_builder and issue.is_worked_on_by(issue.builder):
            agent, advice, about = await Agent.get(issue.builder), WHILE_IT_WAITS if card else "", issue.id
        else:
            agent, advice, about = await agents.ceo(issue.workspace), await _for_the_ceo(issue, home), None
        if background := f"{remark.context}\n\n{advice}".strip():
            await mail.send(agent, "note", background, thread=thread.id, issue=about, wakes=False)
        await person_messages.say(
            person,
            thread,
            remark.text,
            to=agent.name,
            attachments=remark.attachments,
            origin=remark.origin,
            about=about,
            card=card.id if card and about else None,
        )
    return ActResult(None, f"Sent to {agent.name}, who answers in the chat.")


async def _for_the_ceo(issue: Issue, home: Path) -> str:
    """With the diff, so that a question about a small change takes one request."""
    if issue.is_closed:
        advice = "More work on it takes a new issue."
    else:
        advice = "It changes when the person taps Request changes on its card, or you assign it to a builder."
    lines = [f"The next mail is about {issue.label} ({issues.progress(issue)}), which has no builder now. {advice}"]
    with suppress(Refusal):
        diff = await outside(changes.patch, home, await Source.get(issue.source), issue.commit, "", LONGEST_DIFF)
        lines.append(f"read_change shows its files. Its diff:\n\n{diff}")
    return " ".join(lines)
