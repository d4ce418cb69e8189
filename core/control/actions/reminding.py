"""No issue is left with nobody moving it: an agent that has the move and has stalled is reminded once."""

from core.control.actions import delivering
from core.team import asks, leases, mail
from core.team.org import Agent
from core.work.issues import docket, record
from core.work.issues.docket import Issue

REMINDERS = {
    "building": "You ended your turn without calling submit_work. Submit the change, or say why you cannot.",
    "reviewing": "You ended your turn without a verdict. Call submit_review now.",
}


async def mind_issues(workspace_id: int) -> None:
    for issue in await docket.open_in(workspace_id):
        if issue.step in REMINDERS and issue.status != "blocked":
            (agent,) = await delivering.at_work_on(issue)
            if not await _has_something_pending(agent):
                await _remind(issue, agent)


async def _remind(issue: Issue, agent: Agent) -> None:
    if issue.reminded:
        last_words = [note.text for note in (await record.notes_on(issue))[-1:] if note.author == agent.name]
        await delivering.get_stuck(issue, f"{agent.name} stopped without handing anything in.", "".join(last_words))
    else:
        await issue.change(reminded=True)
        await mail.send(agent, "note", REMINDERS[issue.step])


async def _has_something_pending(agent: Agent) -> bool:
    return bool(
        await leases.running(agent.id)
        or await mail.will_wake(agent.id)
        or await asks.open_for(agent)
        or await mail.awaits_an_answer(agent.id)
    )
