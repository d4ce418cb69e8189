"""A source's delivery policy: whether its changes get a card, merge by themselves, or become pull requests."""

from dataclasses import dataclass

from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.act_result import ActResult
from core.control.actions.lifecycle import dispatch
from core.knowledge import knowledge_jobs
from core.team.permissions.rights import as_person
from core.team.workspace import events, threads
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.delivery import merges, protected_paths, pulls
from core.work.issues import issues
from core.work.issues.fields import valid_choice

POLICIES = {
    "ask": "a card for each merge",
    "proven": "merges by itself what its tests prove, and asks about the rest",
    "auto": "merges by itself, and asks for protected paths",
    "pull_request": "opens a pull request",
}
LONGEST_PATTERNS = 10_000
LONGEST_LABEL = 50
NOT_YET_ALLOWED = "DELETE FROM pull USING issue WHERE issue.id = issue AND source = $1 AND is_ours AND NOT allowed"


@dataclass(frozen=True)
class Delivery:
    """What is None stays as it is."""

    policy: str | None = None
    protected: str | None = None
    label: str | None = None
    post_reviews: bool | None = None


async def set_delivery(person: Person, settings: Settings, source: Source, wanted: Delivery) -> ActResult[Source]:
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
    if wanted.post_reviews is not None:
        values["reviews_by"] = person.id if wanted.post_reviews else None
    if values.get("policy") == "pull_request" or values.get("label") or wanted.post_reviews:
        await pulls.host_of(settings, source)
    async with as_person(person, source.workspace, "owner"):
        source = await _change(await Source.get(source.id), values)
    lines = [f"{source.name}: {POLICIES[source.policy]}."]
    if source.merges_unasked or source.protected:
        lines.append(f"Protected: {', '.join(protected_in(source))}")
    if source.label:
        lines.append(f"It takes on issues with the label {source.label}.")
    if source.reviews_by:
        lines.append("Reviews of pull requests are posted with no card.")
    return ActResult(source, "\n".join(lines))


def protected_in(source: Source) -> list[str]:
    return [*protected_paths.patterns_in(source.protected), *protected_paths.USUAL]


async def adopt_pull_requests(source: Source, host: str) -> None:
    """Its branch has been found to be protected."""
    async with changing(source.workspace):
        if not (source := await Source.get(source.id)).policy_given and source.policy == "ask":
            await _change(source, {"policy": "pull_request"})
            news = (
                f"{source.branch} of {source.name} is protected on {host}, so its changes go there as pull requests. "
                "`pocketcrew source delivery --policy ask` merges into your own checkout instead."
            )
            await events.emit(await threads.home(source.workspace), "notice", news)


async def _change(source: Source, values: dict[str, object]) -> Source:
    """A card that waits says what the old policy would have done, so it is made anew."""
    was = source.policy
    if values:
        await source.change(**values)
    if source.policy != was:
        for issue in await issues.where(source.workspace, "step = 'approval' AND source = $3", source.id):
            await merges.withdraw_card(issue, "the delivery policy changed.")
        await fetch(NOT_YET_ALLOWED, source.id)
        await dispatch.nudge_source(source)
        await knowledge_jobs.sources_changed(source.workspace)
    return source
