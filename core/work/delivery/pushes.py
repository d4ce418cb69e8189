"""Puts commits on a remote. Nothing is ever forced, so what teammates have pushed stays."""

from pathlib import Path

from core.base.system.git import GitFailure
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source
from core.work.delivery import changes, target_branch
from core.work.delivery.changes import Conflict
from core.work.delivery.pulls import Pull
from core.work.issues import issues
from core.work.issues.issues import Issue
from core.work.repositories import commits, mirrors, remotes


async def push(home: Path, source: Source, commit: str, branch: str, fork: str = "") -> None:
    address, mirror = fork or await remotes.address(source, to_push=True), mirrors.mirror_of(home, source)
    await remotes.as_user(home, source, mirror.path, "push", "--quiet", "--", address, f"{commit}:refs/heads/{branch}")


async def fetch(home: Path, source: Source, branch: str, fork: str = "") -> str:
    return await mirrors.fetch_remote(
        home, source, f"refs/heads/{branch}", f"refs/pocketcrew/remote/{branch.encode().hex()[-200:]}", fork
    )


async def catch_up(home: Path, source: Source, tip: str) -> bool:
    """Bring the user's branch, at `tip`, up to the remote's, and say if it moved. Their own commits stay unpushed."""
    mirror, theirs = mirrors.mirror_of(home, source), await fetch(home, source, source.branch)
    if await mirror.contains(theirs, tip):
        if theirs == tip:
            return False
        if reason := await target_branch.obstacle(
            source, await mirror.names("diff", "-z", "--name-only", "--no-renames", tip, theirs)
        ):
            raise Refusal(f"{source.remote} has newer commits, and {reason}, then pull and push.")
        await target_branch.land(home, source, theirs, tip)
        return True
    if not await mirror.contains(tip, theirs):
        raise Refusal(f"Your {source.branch} and that of {source.remote} each have commits that the other lacks.")
    unpushed = set((await mirror.run("rev-list", "--first-parent", f"{theirs}..{tip}")).split())
    if unpushed - {each.landed for each in await issues.where(source.workspace, "landed = ANY($3)", list(unpushed))}:
        raise Refusal(f"Your {source.branch} has commits of your own that you have not pushed.")
    return False


async def is_overtaken(home: Path, source: Source, commit: str) -> bool:
    """Push `commit` to the target branch. True if a teammate's push came first."""
    try:
        await push(home, source, commit, source.branch)
    except GitFailure:
        if await mirrors.mirror_of(home, source).contains(commit, await fetch(home, source, source.branch)):
            raise
        return True
    return False


async def start_of(home: Path, source: Source, pull: Pull | None) -> str:
    """Where a builder begins: on the request that it is to mend, or else on the target branch."""
    if pull and pull.number:
        return await (
            fetch(home, source, source.branch) if pull.resolves else fetch(home, source, pull.branch, pull.fork)
        )
    return await mirrors.sync(home, source)


async def tip_for(home: Path, source: Source, pull: Pull) -> str:
    """What the next push goes on top of. A kill may have come between the first push and the opening."""
    is_there = pull.number or await _has_its_branch(home, source, pull)
    return await (fetch(home, source, pull.branch, pull.fork) if is_there else fetch(home, source, source.branch))


async def restore_branch(home: Path, source: Source, pull: Pull) -> None:
    """If it was deleted when the request was closed."""
    if pull.head and not await _has_its_branch(home, source, pull):
        await push(home, source, pull.head, pull.branch, pull.fork)


async def _has_its_branch(home: Path, source: Source, pull: Pull) -> bool:
    listing = ("ls-remote", "--", pull.fork or await remotes.address(source), f"refs/heads/{pull.branch}")
    return bool(await remotes.as_user(home, source, mirrors.mirror_of(home, source).path, *listing))


async def next_head(home: Path, issue: Issue, source: Source, pull: Pull, tip: str) -> str | Conflict:
    """The issue's commit on `tip`. One that resolves a conflict stands on the target branch, and is merged in."""
    mirror = mirrors.mirror_of(home, source)
    if await mirror.contains(tip, issue.commit):
        return tip
    if not pull.number and not await mirror.contains(tip, f"{issue.commit}^"):
        # It began on commits that the user has not pushed, which the builder's own would take along.
        tree, message = (
            await changes.tree_of(home, source, issue.commit),
            await commits.message_of(mirror, issue.commit),
        )
        squashed = await commits.make(home, source, tree, [f"{issue.commit}^"], message, may_sign=False)
        return await changes.rebase(home, issue, source, squashed, tip)
    if not pull.resolves:
        return await changes.rebase(home, issue, source, issue.commit, tip)
    since = await mirror.run("commit-tree", f"{tip}^{{tree}}", "-p", pull.resolves, "-m", "What teammates have pushed")
    both = await changes.rebase(home, issue, source, since, issue.commit)
    if isinstance(both, Conflict):
        raise Refusal(
            f"A teammate changed {', '.join(both.paths[:10])} on {pull.branch} while its conflict was being resolved. "
            "Resolve that there, then drop this issue or try again."
        )
    tree = await changes.tree_of(home, source, both)
    return await commits.make(home, source, tree, [tip, issue.commit], f"Merge {source.branch} into {pull.branch}")


async def as_one_change(home: Path, source: Source, head: str) -> str:
    """All that a request changes, as one commit, which is what cards and diffs show."""
    mirror, tip = mirrors.mirror_of(home, source), await fetch(home, source, source.branch)
    fork = await mirror.run("merge-base", head, tip)
    fork = await mirror.resolve(f"{head}^") if fork == head else fork  # it has been merged as it is
    return await mirror.run("commit-tree", f"{head}^{{tree}}", "-p", fork, "-m", f"The pull request at {head}")
