"""A change has landed, from the merge queue or on a code host: its issue is done, and everybody hears of it."""

from datetime import timedelta

from core.base.store.rows import now
from core.control.actions.issues import goal_autopilot
from core.control.actions.lifecycle import issue_closure
from core.knowledge import knowledge_jobs
from core.team.agents import experience
from core.team.agents.experience import FOR_A_FIRST_PASS, FOR_A_MERGE, FOR_A_REVIEW
from core.team.messages import asks, mail
from core.team.workspace import events
from core.team.workspace.sources import Source
from core.work.delivery import takeovers
from core.work.delivery.domains import GENERAL
from core.work.issues import issue_moves, record
from core.work.issues.issues import Issue

LATE = timedelta(minutes=2)


async def finish(issue: Issue, source: Source, landed: str, *, pushed: bool = False, into: str = "") -> None:
    """`into` is the branch that its host names, where a pull request can be pointed at another."""
    into = into or source.destination
    amendments = await _amendments_in_hand(issue)
    await issue_moves.close(issue, "done", landed=landed)
    await takeovers.note_undone(issue)
    await _reward(issue)
    await issue_closure.disband(issue, f"#{issue.number} is merged.")
    merged = f"Merged into {into} and pushed as" if pushed else f"Merged into {into} as"
    await record.add(issue, f"{merged} {landed}.")
    await _announce(issue, f"✅ {merged} {landed[:7]}")
    if issue.follow_up == "wish":
        too_late = (
            f"#{issue.number} was already being merged when its builder got a follow-up, so the merge lacks that."
        )
        await events.emit(issue.thread, "notice", too_late, issue=issue.id)
    news = f"{issue.label} is done, and merged into {into}. The builder's summary:\n\n{issue.summary}"
    if amendments:
        news += f"\n\nIts builder had not finished with this, so the merge may lack it:\n\n{amendments}"
    await issue_closure.tell_manager(issue, news, must_read=bool(amendments))
    await issue_closure.follow(issue)
    await goal_autopilot.steer(issue.workspace)
    await knowledge_jobs.sources_changed(issue.workspace)


async def _announce(issue: Issue, outcome: str) -> None:
    """On the card that approved it. That is enough for a chat that has the card, unless the tap was a while ago."""
    approval, on_card = await asks.last_decided(issue.id, "merge"), None
    if approval and approval.is_yes and approval.subject == issue.commit:
        await asks.add_outcome(approval, outcome)
        if now() - await asks.closed_at(approval) < LATE:
            on_card = approval.id
    await events.emit(issue.thread, "progress", f"{outcome}: {issue.label}", issue=issue.id, ask=on_card)


async def _amendments_in_hand(issue: Issue) -> str:
    in_hand = await mail.in_hand(issue.builder)
    return "\n\n".join(each.body for each in in_hand if each.kind == "message" and each.issue == issue.id)


async def _reward(merged: Issue) -> None:
    domain, is_first_pass = merged.domain or GENERAL, not merged.returned_by
    if merged.builder:
        points = FOR_A_MERGE + FOR_A_FIRST_PASS if is_first_pass else FOR_A_MERGE
        await experience.earn(merged.builder, merged.id, domain, points, first_pass=is_first_pass)
    if merged.reviewer:
        verdict_stood = "person" not in merged.returned_by
        await experience.earn(merged.reviewer, merged.id, domain, FOR_A_REVIEW, first_pass=verdict_stood)
