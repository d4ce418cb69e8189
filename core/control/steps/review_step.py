"""The step "reviewing". A reviewer gets the change as mail, and ends the step with the tool `submit_review`."""

from collections import Counter

from core.base.system.refusal import Refusal
from core.control.actions.lifecycle import rework
from core.team.agents import agents, chart
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.permissions.rights import as_agent
from core.team.turns.leases import Lease
from core.work.delivery import issue_proofs
from core.work.issues import issue_moves, issues, page_pictures, record
from core.work.issues.issues import Issue
from core.work.proof.proofs import Proof

NO_RESERVATION = ("", "-", "no", "none", "null", "false", "n/a", "nothing", "no reservation", "no reservations")
"""Models fill in an argument that they should leave out."""


async def request(issue: Issue, proof: Proof, patch: str) -> None:
    """The reviewer reads the proof at the end of the issue's record."""
    reviewer = await _reviewer_of(issue)
    await issue_proofs.tie_reason(issue, proof)
    await issue_moves.move(issue, "reviewing", reviewer=reviewer.id, checked_with=proof.check, proof=proof.dump())
    await record.add(issue, "\n".join(issue_proofs.lines(issue)))
    await page_pictures.take_if_due(issue)
    story = await record.as_text(issue, with_output=False)
    body = f"Review commit {issue.commit[:10]}, for issue {story}\n\nThe diff:\n\n{patch}"
    await mail.send(reviewer, "review_request", body, thread=issue.thread, issue=issue.id)


async def give_verdict(lease: Lease, *, approve: bool, comment: str, reservation: str = "") -> None:
    reservation = "" if reservation.strip(" .").lower() in NO_RESERVATION else reservation.strip()
    async with as_agent(lease, "reviewer"):
        issue = await Issue.get(lease.agent.issue)
        if issue.step != "reviewing":
            raise Refusal("No change is waiting for your verdict. End your turn; you get mail when there is one.")
        if not approve and not (comment.strip() or reservation):
            raise Refusal("Say in `comment` what must change: it is all that the builder gets.")
        await asks.withdraw(await asks.open_about(issue.workspace, issue.id, "stuck"), "the reviewer gave a verdict.")
        if approve:
            doubt = f" With a reservation: {reservation}" if reservation else ""
            await record.add(issue, f"Approved {issue.commit[:10]}. {comment}{doubt}", lease.agent.name)
            await issue_moves.move(issue, "approval", review=comment, reservation=reservation, bounces=0)
        else:
            await rework.bounce(
                issue, f"{lease.agent.name} asks for changes", f"{comment}\n{reservation}".strip(), by="reviewer"
            )


async def _reviewer_of(issue: Issue) -> Agent:
    """The one that is named, else the hired one with the least to do, else one spawned, which takes no credits."""
    if issue.reviewer:
        return await Agent.get(issue.reviewer)
    team = await chart.load(issue.workspace)
    hired = [a for a in team.agents.values() if a.permanent and not a.paused_by and team.role(a).kind == "reviewer"]
    if hired:
        load = Counter(each.reviewer for each in await issues.where(issue.workspace, "step = 'reviewing'"))
        return min(hired, key=lambda agent: load[agent.id])
    role = next(role for role in team.roles.values() if role.kind == "reviewer")
    return await agents.add_agent(
        role, team.agents[issue.manager], label=issue.number, issue=issue.id, thread=issue.thread
    )
