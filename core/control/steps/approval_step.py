"""The step "approval". By the source's policy, a reviewed change gets a card, is merged, or is pushed."""

from contextlib import suppress

from core.base.system.refusal import Refusal
from core.control.steps import merge_card, merge_rules
from core.control.steps.merge_card import Opener
from core.control.steps.stale_guard import unless_moved
from core.team.messages import asks
from core.team.messages.cards import Card
from core.team.turns import leases
from core.team.workspace.sources import Source
from core.work.checkouts import review_checkouts
from core.work.checkouts.clones import Clone
from core.work.delivery import card_blockers, card_history, changes, domains, merges, pulls
from core.work.delivery.pulls import Pull
from core.work.issues import issue_moves, record, screenshots
from core.work.issues.issues import Issue

ANSWER_SECONDS = 1


async def seek_approval(clone: Clone) -> float | None:
    """Returns when to look again."""
    if await _is_answer_coming(clone.issue):
        return ANSWER_SECONDS
    await review_checkouts.remove_if_large(clone)
    files = await changes.files(clone.machine.settings.home, clone.source, clone.issue.commit)
    pull = await pulls.of(clone.issue)
    opener = await _opener(clone) if clone.source.lands_on_remote and not (pull and pull.number) else Opener()
    since = await card_history.since_last_card(clone.machine.settings.home, clone.issue, clone.source)
    async with unless_moved(clone.issue) as issue:
        if issue.follow_up:
            return None
        source = await Source.get(issue.source)
        if not (pull and pull.allowed):
            await issue.change(domain=domains.of_change(file.path for file in files))
        pull = await _pull_request_for(issue, source)
        if pull and pull.allowed:
            await issue_moves.move(issue, "publishing")
        elif pull:
            await show(issue, await merge_card.push_card(issue, source, files, pull, opener), since)
        elif reason := await merge_rules.reason_to_ask(
            clone.machine.settings.home, issue, source, [file.path for file in files]
        ):
            note = "" if reason == merge_rules.BY_POLICY else f"You are asked because {reason}."
            await show(issue, await merge_card.merge_card(issue, source, files, note), since)
        else:
            await record.add(issue, f"Merging {issue.commit[:10]} with no card, as the source's policy says.")
            await merges.join_queue(issue, None, push=source.cloned)
    return None


async def _is_answer_coming(issue: Issue) -> bool:
    """A second card quotes what the builder says, after submitting, to whoever asked for more."""
    turn = await leases.running(issue.builder) if issue.builder else None
    return bool(turn and turn.person and turn.issue == issue.id and await asks.latest_about(issue.id, "merge"))


async def show(issue: Issue, card: Card, since: list[str]) -> None:
    """`since` is what has happened since an earlier card."""
    card = await card_blockers.warned(merge_card.with_history(card, issue, since), issue)
    if not issue.follow_up and not await asks.open_about(issue.workspace, issue.id, "merge"):
        await screenshots.send(issue)
        await asks.raise_ask(issue.workspace, issue.thread, "merge", card, subject=issue.commit, issue=issue.id)


async def _pull_request_for(issue: Issue, source: Source) -> Pull | None:
    """The one that it has, or a new one if the source's policy calls for that. It is not opened on its host yet."""
    pull = await pulls.of(issue)
    if pull is None and source.lands_on_remote:
        branch = pulls.branch_name(source.environment.branch_prefix, issue.title)
        return await Pull.add(issue=issue.id, branch=branch, is_ours=True)
    return pull


async def _opener(clone: Clone) -> Opener:
    """The card does not wait for the host: whatever is wrong there shows when it is pressed."""
    with suppress(Refusal):
        async with await pulls.host_of(clone.machine.settings, clone.source) as host:
            return Opener(await host.login(), host.name, await host.may_push())
    return Opener()
