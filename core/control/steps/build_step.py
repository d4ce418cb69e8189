"""The step "building". The builder works in its clone, and ends the step with the tool `submit_work`."""

from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.lifecycle import rework
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.permissions.rights import as_agent
from core.team.turns.leases import Lease
from core.team.workspace import events
from core.work.delivery import issue_proofs, merges, pulls
from core.work.issues import issue_moves, record
from core.work.issues.issues import Issue

LONGEST_REASON = 300
UNJUDGED = {"checked_with": "", "proof": "", "review": "", "reservation": "", "card_lines": []}


async def submit(lease: Lease, commit: str, summary: str, *, base: str, reason: str = "") -> None:
    """New work voids whatever was said of the old: its checks, its review and its approval."""
    async with as_agent(lease, "builder"):
        issue = await Issue.get(lease.agent.issue)
        if not issue.is_worked_on_by(lease.agent.id):
            raise Refusal(f"#{issue.number} is not yours to build now. End your turn.")
        if issue.step == "preparing" or issue.base != base:
            raise Refusal(rework.CLONE_IS_MOVING)
        if (merge := await merges.pending_for(issue)) and merge.approval:
            await asks.add_outcome(await Ask.get(merge.approval), "Not merged: there is new work, which gets a card.")
        await merges.void(issue)
        moot = await asks.open_about(issue.workspace, issue.id, "merge", "stuck", "host")
        await asks.withdraw(moot, "there is new work.")
        await record.add(issue, f"Submitted {commit[:10]}: {summary}", lease.agent.name)
        await issue.change(**UNJUDGED, broken_base="", follow_up="")
        line = f"The builder's reason: {one_line(reason, LONGEST_REASON)}" if reason.strip() else ""
        await issue_proofs.note_submission(issue, line)
        await issue_moves.move(issue, "checking", commit=commit, summary=summary)


async def submit_unchanged(lease: Lease, summary: str, reason: str) -> bool:
    """Work that a person sent back comes again as it was. False if it came back for anything else."""
    async with as_agent(lease, "builder"):
        issue = await Issue.get(lease.agent.issue)
        if not (issue.is_worked_on_by(lease.agent.id) and await rework.let_stand(issue)):
            return False
        if words := f"{summary.strip().removeprefix(issue.summary.strip())} {reason}".strip():
            # They may be all that the builder has to say.
            await record.add(issue, f"Changed nothing: {words}", lease.agent.name)
            await events.emit(lease.turn.thread, "progress", _changed_nothing(lease, issue, words))
    return True


async def answer_without_a_change(lease: Lease, words: str) -> bool:
    """A review may only ask a question. False unless the builder has been sent back from an open pull request."""
    async with as_agent(lease, "builder"):
        issue = await Issue.get(lease.agent.issue)
        pull = await pulls.of(issue)
        if not (pull and pull.number and pull.allowed and not pull.resolves and issue.is_at("building")):
            return False
        await record.add(issue, f"Changed nothing: {words}", lease.agent.name)
        is_for_the_host = pull.waiting_for == pulls.AN_ANSWER
        if not is_for_the_host:
            await events.emit(issue.thread, "progress", _changed_nothing(lease, issue, words))
        # With no head, the pull request is read afresh.
        await pull.change(reply=words if is_for_the_host else "", waiting_for="", head="")
        await issue_moves.move(issue, "published")
    return True


def _changed_nothing(lease: Lease, issue: Issue, words: str) -> str:
    return f"{lease.agent.name} changed nothing in #{issue.number}: {words}"
