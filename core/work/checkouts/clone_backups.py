"""A builder's clone as one bundle, and back: its branches, its stashes, and what it has not committed."""

import os
from pathlib import Path

from core.base.sandbox.runner import Command
from core.base.system.git import GitFailure, Repository
from core.work.checkouts.clones import GIT, Clone
from core.work.repositories import mirrors
from core.work.repositories.remotes import QUIETLY

SAVED = "refs/pocketcrew-saved"

# The builder may be at work, so this has an index of its own. The commit's message carries what a bundle cannot.
SAVE = f"""set -e
    export GIT_INDEX_FILE=.git/index.saving.$$
    forget() {{ {GIT} for-each-ref --format='delete %(refname)' {SAVED} | {GIT} update-ref --stdin; }}
    trap 'rm -f $GIT_INDEX_FILE; forget' EXIT
    forget; cp -p .git/index $GIT_INDEX_FILE; {GIT} add --all
    work=$({{ {GIT} symbolic-ref --quiet HEAD || echo detached; cat .git/info/exclude || true; }} |
        {GIT} commit-tree "$({GIT} write-tree)" -p HEAD)
    {GIT} update-ref {SAVED}/work "$work"
    n=1000; for stash in $({GIT} stash list --format=%H); do
        n=$((n + 1)); {GIT} update-ref {SAVED}/stash/$n $stash; done
    {GIT} bundle create --quiet - --exclude=refs/stash --all"""


async def save(clone: Clone, bundle: Path) -> None:
    """It lacks what the mirror has."""
    outcome = await clone.machine.runner.run(Command(f"{SAVE} ^{await _base_of(clone)}", clone.views, stdout_to=bundle))
    if not outcome.ok:
        bundle.unlink(missing_ok=True)
        raise GitFailure(" ".join(outcome.output.split())[-300:])


async def revive(clone: Clone, bundle: Path) -> None:
    """With no bundle, it holds the work that was last submitted. No command has run in it, so our own git may."""
    await clone.create(await _base_of(clone), with_copies=clone.source.folder.is_dir())
    repository = Repository(clone.folder)
    if not bundle.exists():
        await repository.run("reset", "--quiet", "--hard", clone.issue.commit or "HEAD")
        return
    await repository.run("fetch", *QUIETLY, "--update-head-ok", str(bundle), "+refs/*:refs/*")
    head, _, excluded = (await repository.run("log", "-1", "--format=%B", f"{SAVED}/work")).partition("\n")
    await repository.run("read-tree", "--reset", "-u", f"{SAVED}/work")
    if head.startswith("refs/heads/"):
        await repository.run("symbolic-ref", "HEAD", head)
    await repository.run("update-ref", *(["--no-deref"] if head == "detached" else []), "HEAD", f"{SAVED}/work^")
    included = await repository.run("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    await repository.run("reset", "--quiet")
    await repository.run("update-index", "--add", "-z", "--stdin", stdin=os.fsencode(included))
    with (clone.folder / ".git/info/exclude").open("a", errors="surrogateescape") as exclude:
        exclude.write(excluded)
    for ref in (await repository.run("for-each-ref", "--sort=-refname", "--format=%(refname)", SAVED)).split():
        if "/stash/" in ref:
            await repository.run(
                "stash", "store", "--message", await repository.run("log", "-1", "--format=%s", ref), ref
            )
        await repository.run("update-ref", "-d", ref)
    bundle.unlink()


async def _base_of(clone: Clone) -> str:
    """A closed issue whose clone was kept may have none of its own."""
    mirror = mirrors.mirror_of(clone.machine.settings.home, clone.source)
    return await mirror.resolve(f"{clone.issue.base or mirrors.TARGET}^{{commit}}")
