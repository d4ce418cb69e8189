"""A source's delivery policy, and what a yes on a merge card sets going."""

from dataclasses import dataclass

from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.knowledge import memory_acts
from core.control.actions.lifecycle import transitions
from core.knowledge import knowledge_jobs
from core.team.messages.asks import Ask
from core.team.permissions.rights import as_agent, as_person
from core.team.turns.leases import Lease
from core.team.workspace import events, threads
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace, changing
from core.work.delivery import merges, pulls
from core.work.issues import issue_moves, issues, record
from core.work.issues.fields import valid_choice
from core.work.issues.issues import Issue

POLICIES = {
    "ask": "a card for each merge",
    "auto": "merges by itself, and asks for protected paths",
    "pull_request": "opens a pull request",
}
PUSH = "push"
LONGEST_PATTERNS = 10_000
LONGEST_LABEL = 50
NOT_YET_ALLOWED = "DELETE FROM pull USING issue WHERE issue.id = issue AND source = $1 AND is_ours AND NOT allowed"


@dataclass(frozen=True)
class Delivery:
    """What is None stays as it is."""

    policy: str | None = None
    protected: str | None = None
    label: str | None = None


async def set_delivery(person: Person, settings: Settings, source: Source, wanted: Delivery) -> Source:
    values: dict[str, object] = {}
    if wanted.policy is not None:
        given = {"pr": "pull_request"}.get(wanted.policy.strip().lower(), wanted.policy)
        values |= {"policy": valid_choice(given, tuple(POLICIES), "a policy"), "policy_given": True}
    if wanted.protected is not None:
        if len(wanted.protected) > LONGEST_PATTERNS:
            raise Refusal(f"The protected paths take {LONGEST_PATTERNS:,} characters at most.")
        values["protected"] = wanted.protected.strip()
    if wanted.label is not None:
        if len(wanted.label) > LONGEST_LABEL or "," in wanted.label:
            raise Refusal(f"Give one label, of at most {LONGEST_LABEL} characters.")
        values |= {"label": wanted.label.strip(), "label_by": person.id}
    if values.get("policy") == "pull_request" or values.get("label"):
        await pulls.github_of(settings, source)
    async with as_person(person, source.workspace, "owner"):
        return await _change(await Source.get(source.id), values)


async def adopt_pull_requests(source: Source) -> None:
    """Its branch has been found to be protected."""
    async with changing(source.workspace):
        if not (source := await Source.get(source.id)).policy_given and source.policy == "ask":
            await _change(source, {"policy": "pull_request"})
            news = (
                f"{source.branch} of {source.name} is protected on GitHub, so its changes go there as pull requests. "
                "`pocketcrew source delivery --policy ask` merges into your own checkout instead."
            )
            await events.emit(await threads.home(source.workspace), "notice", news)


async def decided(ask: Ask, person: Person) -> None:
    issue = await Issue.get(ask.issue)
    if not (issue.is_at("approval") or issue.is_at("published")) or issue.commit != ask.subject:
        raise Refusal(f"#{issue.number} has changed since this card was made, so nothing was done.")
    if issue.follow_up:
        raise Refusal(f"The builder of #{issue.number} is working on a follow-up, so nothing was done.")
    if not ask.is_yes:
        await issue_moves.move(issue, "building", returned_by=sorted({*issue.returned_by, "person"}))
        await transitions.tell_builder(issue, f"Changes requested:\n\n{ask.words}", sender=person)
        await memory_acts.note_objection(person, issue, ask.words)
        return
    pull = await pulls.of(issue)
    if pull and issue.step == "published":
        await record.add(issue, f"Approved merging {pull.url} at {pull.head[:10]}.", person.name)
        await pull.change(merge_on=pull.head)
        await issue_moves.move(issue, "published")
    elif pull:
        await record.add(issue, f"Approved pushing {issue.commit[:10]}, and later work on it.", person.name)
        await pull.change(allowed=True)
        await issue_moves.move(issue, "publishing")
    else:
        await record.add(issue, f"Approved merging {issue.commit[:10]}.", person.name)
        await issue_moves.move(issue, "merging")
        await merges.join_queue(issue, ask, push=ask.choice == PUSH or (await Source.get(issue.source)).cloned)
    if (workspace := await Workspace.get(ask.workspace)).paused:
        await events.emit(ask.thread, "progress", f"{workspace.name} is paused. #{issue.number} lands when you resume.")


async def answer_without_a_change(lease: Lease, words: str) -> bool:
    """A review may only ask a question. False unless the builder has been sent back from an open pull request."""
    async with as_agent(lease, "builder"):
        pull = await pulls.of(issue := await Issue.get(lease.agent.issue))
        if not (pull and pull.number and pull.allowed and not pull.resolves and issue.is_at("building")):
            return False
        await record.add(issue, f"Changed nothing: {words}", lease.agent.name)
        if not (is_public := pull.waiting_for == pulls.AN_ANSWER):
            await events.emit(
                issue.thread, "progress", f"{lease.agent.name} changed nothing in #{issue.number}: {words}"
            )
        await pull.change(
            reply=words if is_public else "", waiting_for="", head=""
        )  # so that the request is read afresh
        await issue_moves.move(issue, "published")
    return True


async def _change(source: Source, values: dict[str, object]) -> Source:
    """A card that waits says what the old policy would have done, so it is made anew."""
    was = source.policy
    if values:
        await source.change(**values)
    if source.policy != was:
        for issue in await issues.where(source.workspace, "step = 'approval' AND source = $3", source.id):
            await transitions.withdraw_merge_card(issue, "the delivery policy changed.")
        await fetch(NOT_YET_ALLOWED, source.id)
        await transitions.nudge_source(source)
        await knowledge_jobs.sources_changed(source.workspace)
    return source
