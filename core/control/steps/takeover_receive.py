"""The step "receiving": puts a person's work into the issue's clone, for the checks and any builder that follows."""

from pathlib import Path

from core.control.actions.lifecycle import issue_cancel, rework
from core.control.steps import build_step
from core.control.steps.stale_guard import unless_moved
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.team.permissions import rights
from core.team.workspace import events
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.work.checkouts import worker_loans
from core.work.checkouts.clones import Clone
from core.work.delivery import changes, issue_proofs, merges, takeovers
from core.work.delivery.changes import Conflict
from core.work.delivery.takeovers import Handwork
from core.work.issues import issue_moves, record
from core.work.issues.issues import Issue
from core.work.repositories import mirrors


async def receive(clone: Clone) -> None:
    machine, issue, source = clone.machine, clone.issue, clone.source
    if source.setup and not await rights.for_source_commands(machine, source, issue.thread):
        return
    work = await takeovers.latest(issue)
    person = await Person.get(work.person)
    if work.undoes and not work.head:
        await _revert(clone, work)
    if work.undoes and work.head == work.base and not work.wish:
        async with unless_moved(issue) as issue:
            await issue_cancel.cancel(issue, f"Nothing of that change is left in {source.destination}.")
            await events.emit(issue.thread, "notice", f"{issue.label} is cancelled. {issue.reason}", issue=issue.id)
        return
    await worker_loans.reclaim(clone)
    if not issue.base:
        await clone.create(work.base)
        if source.setup:  # the checks run it too, and tell of a failure
            await clone.set_up(untouched_at=work.base)
    issue.base = work.base
    await clone.reset_to(work.head)
    commit = "" if work.wish else await changes.pin(clone, await clone.collect(), work.summary)
    async with unless_moved(issue) as issue:
        await issue.change(base=work.base, onto="", bounces=0, **build_step.UNJUDGED)
        if issue.has_builder:
            kept = " Your clone now holds their commits: keep them." if work.head != work.start else ""
            news = f"{person.name} had taken your issue over.{kept} Its record:\n\n{await record.as_text(issue)}"
            await mail.send(await Agent.get(issue.builder), "note", news, wakes=False, issue=issue.id)
        await _excuse_tests(issue, work, person)
        if work.wish:
            await issue_moves.move(issue, "building")
            await rework.tell_builder(issue, work.wish, sender=person)
        else:
            await record.add(issue, f"Submitted {commit[:10]}: {work.summary}", person.name)
            lines = [f"✋ With commits by {person.name}."] if work.head != work.start and not work.undoes else []
            await issue_moves.move(issue, "checking", commit=commit, summary=work.summary, card_lines=lines)


async def _excuse_tests(issue: Issue, work: Handwork, person: Person) -> None:
    """An undo, or what a person has finished, goes to no builder for its tests. Its card still tells of them."""
    if work.undoes:
        reason = f"It undoes #{(await Issue.get(work.undoes)).number}, with what that did to the tests."
        await issue.change(objections=list(issue_proofs.OBJECTIONS), insisted=reason)
    elif not work.wish:
        await issue.change(objections=[issue_proofs.BY_A_PERSON], insisted=f"{person.name} handed this in.")


async def _revert(clone: Clone, work: Handwork) -> None:
    """On the target branch as it is now. Where later changes are in the way, that is a builder's work."""
    home, source, merged = clone.machine.settings.home, clone.source, await Issue.get(work.undoes)
    tip, mirror = await mirrors.sync(home, source), mirrors.mirror_of(home, source)
    before, after = await _span(home, source, merged)
    inverse = await mirror.run("commit-tree", f"{before}^{{tree}}", "-p", after, "-m", clone.issue.title)
    head = await changes.rebase(home, clone.issue, source, inverse, tip)
    if isinstance(head, Conflict):
        wish = (
            f"Undoing {merged.label} conflicts with later changes in {', '.join(head.paths[:20])}. Run `git "
            f"cherry-pick --no-commit {inverse}`, which reverts it, and resolve that so that those changes stay."
        )
        await work.change(base=tip, head=tip, start=tip, wish=wish)
    else:
        await work.change(base=tip, head=head)


async def _span(home: Path, source: Source, merged: Issue) -> tuple[str, str]:
    """The commits before and after the change. Of a pull request that its host rebased, `landed` is only its end."""
    sql = "SELECT * FROM merge WHERE issue = $1 AND candidate = $2"
    if merge := await merges.Merge.first(sql, merged.id, merged.landed):
        return merge.onto, merge.candidate
    sizes = {
        commit: sum(file.added + file.removed + 1 for file in await changes.files(home, source, commit))
        for commit in (merged.landed, merged.commit)
    }
    whole = max(sizes, key=sizes.__getitem__)
    return f"{whole}^", whole
