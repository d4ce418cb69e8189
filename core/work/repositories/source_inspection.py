"""Looks at a folder that is to become a source."""

import hashlib
import os
import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from core.base.system.git import GitFailure, Repository
from core.base.system.refusal import Refusal
from core.work.repositories import folders, remotes

CLONED = "repositories"


@dataclass(frozen=True)
class Found:
    folder: Path
    branch: str
    """Empty for a plain folder."""
    is_cloned: bool = False
    part: str = ""
    """The path from `folder` to the one that was named, if that lies inside it."""


async def locate(home: Path, where: str) -> Found:
    """A folder, or a git address, which is cloned into the state folder with the user's own credentials."""
    where = where if os.path.isdir(where) else where.strip()  # noqa: PTH112 - Path's raises on a name that is too long
    if not is_address(where):
        return await inspect(home, Path(where))
    name = (
        re.sub(r"[^\w.-]+|^\.+", "-", re.split("[/:]", where.rstrip("/"))[-1].removesuffix(".git"))[:60] or "repository"
    )
    folder = home / CLONED / hashlib.sha256(where.encode()).hexdigest()[:12] / name
    if not folder.exists():
        await folders.remove(folder.parent)
        folder.parent.mkdir(parents=True)
        await remotes.as_user(home, None, folder.parent, "clone", "--quiet", "--", where, ".partly")
        (folder.parent / ".partly").rename(folder)
    return await inspect(home, folder)


def is_address(where: str) -> bool:
    return bool(re.fullmatch(r"((https?|ssh|git|file)://|\w[\w.-]*@[\w.-]+:)[!-~]{1,2000}", where))


async def inspect(home: Path, folder: Path) -> Found:
    folder = folder.expanduser().resolve()
    if not os.path.isdir(folder):  # noqa: PTH112 - Path's raises on a name that is too long
        raise Refusal(f"There is no folder at {folder}: give the path of your repository.")
    if folder.parent.parent == home.resolve() / CLONED:
        return Found(folder, await _target_branch(Repository(folder, users_own=True)), is_cloned=True)
    if folder.is_relative_to(home):
        raise Refusal(f"{folder} is inside pocketcrew's state folder: give the path of your own repository.")
    if top := await _repository_holding(folder):
        part = "/".join(folder.relative_to(top).parts) if folder.is_relative_to(top) else ""
        return Found(top, await _target_branch(Repository(top, users_own=True)), part=part)
    if all((folder / name).exists() for name in ("HEAD", "objects", "refs")):
        raise Refusal(f"{folder} is a bare repository: give a clone of it, or its address, file://{folder}.")
    if home.is_relative_to(folder):
        raise Refusal(
            f"{folder} holds pocketcrew's state folder, which agents must not read: choose a project's folder."
        )
    if inner := next(chain(folder.glob("*/.git"), folder.glob("*/*/.git")), None):
        # As a plain folder, it would show their ignored files.
        raise Refusal(f"{folder} is not a git repository but holds some: give one of those, such as {inner.parent}.")
    return Found(folder, "")


async def require_branch(folder: Path, branch: str) -> None:
    if branch not in await _branches(Repository(folder, users_own=True)):
        raise Refusal(f"{folder} has no branch called {branch}.")


async def _repository_holding(folder: Path) -> Path | None:
    """A folder that merely lies below a repository, as under one for dotfiles, is not part of it."""
    repository = Repository(folder, users_own=True)
    if (folder / ".git").exists():
        await repository.run("rev-parse", "--git-dir")
        return folder
    try:
        top = await repository.run("rev-parse", "--show-toplevel")
    except GitFailure:
        return None
    return Path(top) if await repository.run("ls-files") else None


async def _target_branch(repository: Repository) -> str:
    branches = await _branches(repository)
    if not branches:
        raise Refusal(f"The repository at {repository.path} has no commit yet: make a first commit and try again.")
    default = await repository.run("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD", ok=(0, 1))
    current = await repository.run("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
    likely = (default.removeprefix("refs/remotes/origin/"), "main", "master", current.removeprefix("refs/heads/"))
    return next((name for name in likely if name in branches), branches[0])


async def _branches(repository: Repository) -> list[str]:
    return (await repository.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")).splitlines()
