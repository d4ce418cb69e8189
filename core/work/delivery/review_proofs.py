"""Proves the head of somebody's pull request. What comes back may be posted, so it holds no command's output."""

from contextlib import AsyncExitStack
from pathlib import Path

from core.base.code_hosts.protocol import PullRequest
from core.base.sandbox.machine import Machine
from core.base.system.refusal import Refusal
from core.team.workspace import sources
from core.team.workspace.sources import Source
from core.work.checkouts import spare_trees
from core.work.delivery import check_plans, pushes
from core.work.delivery.pull_reviews import PullReview
from core.work.proof import proof_text, prover
from core.work.proof.check_context import CheckContext
from core.work.repositories import folders, mirrors


class HasMoved(Refusal):
    pass


async def prove(machine: Machine, review: PullReview, pull: PullRequest) -> str:
    """A stranger's commits never enter the source's mirror, from where an agent could run them."""
    home = machine.settings.home
    own, *others = await sources.headed_by(await Source.get(review.source))
    folder = folders.trial(home, own, f"review-{review.id}")
    async with AsyncExitStack() as stack:
        await mirrors.sync(home, own)
        if review.is_strangers:
            assert machine.runner.sandboxed and review.may_run
            own = own.stand_in(review.id)
            others = [each.stand_in(review.id) for each in others if each.branch]  # so that their folders are hidden
            await _forget(home, own)
            stack.push_async_callback(_forget, home, own)
            await mirrors.fetch_remote(home, own, f"refs/heads/{own.branch}", mirrors.TARGET)
        stack.push_async_callback(folders.remove, folder)
        commit, base = await _as_one_change(home, own, review, pull)
        plan = await check_plans.plan_for(machine, own, commit)
        result, proof = await prover.prove(CheckContext(machine, [own, *others], folder), commit, base, plan)
    if result.is_shared:
        return "ℹ️ The checks fail here, also without this change."
    if result.set_up_failed:
        return "ℹ️ Its set-up fails here, so the checks have not been run."
    failing = [f"❌ {case.name[:100]}".splitlines()[0] for case in result.failed_cases[: proof_text.MOST_NAMED]]
    return "\n".join([*proof_text.alarms(proof), *proof_text.findings(proof), *failing])


async def _as_one_change(home: Path, source: Source, review: PullReview, pull: PullRequest) -> tuple[str, str]:
    """The commit, and its parent."""
    mirror = mirrors.mirror_of(home, source)
    if await mirrors.fetch_remote(home, source, pull.head_ref, f"refs/pocketcrew/reviews/{review.id}") != review.head:
        raise HasMoved("The pull request has new commits.")
    base = await mirror.run("merge-base", review.head, await pushes.fetch(home, source, pull.target))
    commit = await mirror.run("commit-tree", f"{review.head}^{{tree}}", "-p", base, "-m", "The pull request")
    return commit, base


async def _forget(home: Path, stand_in: Source) -> None:
    await spare_trees.drop_unless_needed(home, stand_in)
    for place in (folders.mirror, folders.caches, folders.kept_set_ups, folders.check_results):
        await folders.remove(place(home, stand_in))
