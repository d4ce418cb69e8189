"""The step "approval". By the source's policy, a reviewed change gets a card, is merged, or is pushed."""

from contextlib import suppress

from core.base.system.refusal import Refusal
from core.control.actions.lifecycle import issue_trust
from core.control.steps import follow_up_step, merge_card
from core.control.steps.stale_guard import unless_moved
from core.team.messages import asks
from core.team.messages.cards import Card
from core.team.workspace import events
from core.team.workspace.sources import Source
from core.work.checkouts.clones import Clone
from core.work.delivery import changes, domains, issue_proofs, merges, protected_paths, pulls
from core.work.delivery.changes import FileChange
from core.work.delivery.pulls import Pull
from core.work.issues import issue_moves, record, screenshots
from core.work.issues.issues import Issue
from core.work.proof import checks


async def seek_approval(clone: Clone) -> None:
    files = await changes.files(clone.machine.settings.home, clone.source, clone.issue.commit)
    pull = await pulls.of(clone.issue)
    login = await _login(clone) if clone.source.lands_on_remote and not (pull and pull.number) else ""
    async with unless_moved(clone.issue) as issue:
        if issue.follow_up:
            return
        source = await Source.get(issue.source)
        if not (pull and pull.allowed):
            await issue.change(domain=domains.of_change(file.path for file in files))
        pull = await _pull_request_for(issue, source)
        if pull and pull.allowed:
            await issue_moves.move(issue, "publishing")
        elif pull:
            await show(issue, await merge_card.push_card(issue, source, files, pull, login))
        elif not source.merges_unasked:
            await show(issue, await merge_card.merge_card(issue, source, files))
        elif reason := await _reason_to_ask(issue, source, files):
            await show(issue, await merge_card.merge_card(issue, source, files, f"You are asked because {reason}."))
        else:
            await record.add(issue, f"Merging {issue.commit[:10]} with no card, as the source's policy says.")
            await merges.join_queue(issue, None, push=source.cloned)


async def show(issue: Issue, card: Card) -> None:
    if not issue.follow_up and not await asks.open_about(issue.workspace, issue.id, "merge"):
        for path in await screenshots.of(issue):
            await events.emit(issue.thread, "file", f"From {issue.label}", path=str(path), issue=issue.id)
        await asks.raise_ask(issue.workspace, issue.thread, "merge", card, subject=issue.commit, issue=issue.id)


async def _pull_request_for(issue: Issue, source: Source) -> Pull | None:
    """The one that it has, or a new one if the source's policy calls for that. It is not opened on GitHub yet."""
    pull = await pulls.of(issue)
    if pull is None and source.lands_on_remote:
        branch = pulls.branch_name(source.environment.branch_prefix, issue.title)
        return await Pull.add(issue=issue.id, branch=branch, is_ours=True)
    return pull


async def _reason_to_ask(issue: Issue, source: Source, files: list[FileChange]) -> str:
    if protected := protected_paths.among((file.path for file in files), source.protected):
        return f"it changes a protected path, {protected[0][:200]!r}"
    proof = issue_proofs.of(issue)
    if proof.weakened or proof.unread:
        return "it weakens the tests" if proof.weakened else "its tests could not all be read"
    if proof.old_failures:
        return "some tests fail"
    if not issue.checked_with or proof.passed == 0:
        return "no check has passed on it"
    if follow_up_step.UNCHANGED in issue.card_lines:
        return "a follow-up left it as it was"
    if checks.SECOND_TRY in issue_proofs.findings(issue):
        return "the checks failed at first"
    if proof.without.found == "passes" or (source.policy == "proven" and proof.verdict != "proven"):
        return "no test proves it"
    if issue.reservation:
        return "its reviewer has a reservation"
    if "person" in issue.returned_by:
        return "you asked for changes to it"
    return "" if await issue_trust.is_vouched_for(issue) else "it was not begun and steered by approvers alone"


async def _login(clone: Clone) -> str:
    """The card does not wait for GitHub: whatever is wrong there shows when it is pressed."""
    with suppress(Refusal):
        async with await pulls.github_of(clone.machine.settings, clone.source) as github:
            return str((await github.get("/user"))["login"])
    return ""
