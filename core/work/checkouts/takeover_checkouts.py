"""The checkout in which a person works on an issue, and their branches. We add to their repository, and no more."""

import itertools
from pathlib import Path

from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source
from core.work.repositories import folders, mirrors

MOST_FILES_NAMED = 5
MOST_SUBJECTS = 20


def require_vacant(home: Path, folder: Path) -> None:
    if folder.is_relative_to(home):
        raise Refusal(f"{folder} is in the state folder, which is tidied: name another with --into.")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise Refusal(f"{folder} is in use: name a new or empty folder with --into.")


async def vacancy(home: Path, source: Source, number: int, branch: str) -> tuple[Path, str]:
    """A folder beside the source's, and a branch, neither of which is there yet."""
    beside = Path.cwd() if source.folder.is_relative_to(home) else source.folder.parent
    for suffix in itertools.chain([""], (f"-{count}" for count in itertools.count(2))):
        folder = beside / f"{source.folder.name}-issue-{number}{suffix}"
        is_taken = source.branch and await mirrors.users_repository(source).resolve(f"refs/heads/{branch}{suffix}")
        if not (is_taken or folder.exists() or folder.is_symlink()):
            break
    return folder, branch + suffix


async def make(home: Path, source: Source, commit: str, folder: Path, branch: str) -> None:
    """A worktree of their repository; for a plain folder, a repository by itself. One that is there is left alone."""
    if (folder / ".git").exists():
        return
    require_vacant(home, folder)
    offered = f"refs/pocketcrew/taken/{commit}"
    await mirrors.mirror_of(home, source).run("update-ref", offered, commit)
    if source.branch:
        theirs = mirrors.users_repository(source)
        await mirrors.fetch(theirs, folders.mirror(home, source), offered)
        is_there = await theirs.resolve(f"refs/heads/{branch}")
        is_listed = f"worktree {folder}" in (await theirs.run("worktree", "list", "--porcelain")).splitlines()
        what = (str(folder), branch) if is_there else ("-b", branch, str(folder), commit)
        await theirs.run("worktree", "add", "--quiet", *(["--force"] if is_listed else []), *what)
    else:
        await Repository(Path("/")).run("init", "--quiet", "--template=", str(folder))
        await mirrors.fetch(Repository(folder), folders.mirror(home, source), offered)
        await Repository(folder).run("checkout", "--quiet", "-b", branch, commit)


async def head_of(source: Source, folder: Path, branch: str, *, leaving_the_rest: bool) -> tuple[Repository, str]:
    """Where their latest commit is, and its id, which is empty if they have removed both checkout and branch."""
    if not (folder / ".git").exists():
        theirs = Repository(source.folder, users_own=True)
        return theirs, await theirs.resolve(f"refs/heads/{branch}") if source.branch else ""
    checkout = Repository(folder, users_own=True)
    if not await checkout.run("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)):
        raise Refusal(f"{folder} is on no branch, as in the middle of a rebase: finish that first.")
    if not leaving_the_rest and (paths := await uncommitted(checkout)):
        raise Refusal(f"Not committed in {folder}: {paths}. Commit that, or leave it out with --committed-only.")
    return checkout, await checkout.resolve("HEAD")


async def uncommitted(checkout: Repository) -> str:
    paths = [entry[3:] for entry in await checkout.names("status", "--porcelain", "-z", "--no-renames", "-unormal")]
    more = f" and {len(paths) - MOST_FILES_NAMED} more" if len(paths) > MOST_FILES_NAMED else ""
    return ", ".join(paths[:MOST_FILES_NAMED]) + more


async def branch_named(source: Source, name: str) -> str:
    """The tip of a branch of theirs, or of a remote's as they last fetched it."""
    if not source.branch:
        raise Refusal(f"{source.name} is a plain folder, and has no branches.")
    theirs = mirrors.users_repository(source)
    listed = await theirs.run("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
    tips = dict(line.split(" ") for line in listed.splitlines())
    if tip := tips.get(f"refs/heads/{name}") or tips.get(f"refs/remotes/{name}"):
        return tip
    raise Refusal(f"{source.name} has no branch {name[:100]}: `git branch` lists them.")


async def bring(home: Path, source: Source, theirs: Repository, head: str) -> str:
    """Copy their commit to the mirror. Returns where it parts from the target branch, which is brought up to date."""
    mirror, tip = mirrors.mirror_of(home, source), await mirrors.sync(home, source)
    await mirrors.fetch(mirror, theirs.path, f"{head}:refs/pocketcrew/given/{head}", "--update-shallow")
    if fork := await mirror.run("merge-base", head, tip, ok=(0, 1)):
        return fork
    raise Refusal(f"That work shares no history with {source.destination}: rebase it on that first.")


async def subjects(home: Path, source: Source, head: str, *known: str) -> list[str]:
    """Of the commits up to `head` that are not among those known, oldest first."""
    log = ("log", "-z", "--no-merges", "--reverse", "--format=%s", head, "--not", *known)
    return (await mirrors.mirror_of(home, source).names(*log))[:MOST_SUBJECTS]
