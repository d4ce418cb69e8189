"""A person has a merged issue reverted. `steps/takeover_receive.py` makes the commit."""

from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.authority import as_boss
from core.control.actions.delivery.takeover_acts import GOES_TO_CHECKS, LONGEST_TITLE
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.threads import Thread
from core.work.delivery import takeovers
from core.work.delivery.takeovers import Handwork
from core.work.issues import issue_moves, issues, record
from core.work.issues.fields import valid_text
from core.work.issues.issues import Issue


async def undo(person: Person, thread: Thread, number: int, why: str = "") -> ActResult[Issue]:
    """File the issue that reverts a merged one. It lands as any change does."""
    async with as_boss(person, thread.workspace, "approver") as boss:
        merged = await issues.numbered(thread.workspace, number)
        if not merged.landed:
            raise Refusal(f"#{number} has merged nothing ({issues.progress(merged)}), so there is nothing to undo.")
        if twin := await takeovers.undoing(merged):
            raise Refusal(f"#{twin.number} undoes #{number} already ({issues.progress(twin)}).")
        if (source := await Source.get(merged.source)).removed:
            raise Refusal(f"{source.name} is no longer a source of this workspace.")
        summary = f"This reverts commit {merged.landed}.\n\n{valid_text(why, 'A reason')}".strip()
        description = f"{person.name} wants this change taken out again, and nothing else. {summary}"
        issue = await issues.add(boss.top, thread.id, f'Revert "{merged.title[:LONGEST_TITLE]}"', description, source)
        await Handwork.add(issue=issue.id, person=person.id, undoes=merged.id, summary=summary)
        await record.add(merged, f"To be undone by #{issue.number}.", person.name)
        await issue_moves.move(issue, "receiving")
    return ActResult(issue, f"#{issue.number} undoes #{number}. {GOES_TO_CHECKS}")
