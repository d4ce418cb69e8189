"""Submodules are checked out from our mirror, which gets their commits from the user's copies, or their remotes."""

from contextlib import suppress
from pathlib import Path

from core.base.system.git import GitFailure, Repository
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source
from core.work.repositories import remotes

DEEPEST = 20
FETCH = ("fetch", *remotes.QUIETLY, "--update-shallow", "--")


async def links_in(mirror: Repository, tree: str) -> dict[str, str]:
    """The commit at each path."""
    entries = (entry.split("\t", 1) for entry in await mirror.names("ls-tree", "-r", "-d", "-z", tree))
    return {path: facts.split()[2] for facts, path in entries if facts.startswith("160000")}


async def bring(
    home: Path, source: Source, mirror: Repository, commit: str, trusted: str, under: Path = Path(), url: str = ""
) -> dict[Path, str]:
    """The commit for each submodule that can be had, outer ones first.

    Addresses come from the commit `trusted`, so that a builder cannot choose where the user's credentials go.
    """
    found: dict[Path, str] = {}
    for path, link in (await links_in(mirror, commit)).items() if len(under.parts) < DEEPEST else ():
        ref, theirs = f"refs/pocketcrew/modules/{link}", source.folder / under / path
        address = await _address(source, mirror, trusted, path, url)
        if not await mirror.resolve(ref) and (theirs / ".git").exists():
            with suppress(GitFailure):
                await mirror.run(*FETCH, str(theirs), f"{link}:{ref}")
        if not await mirror.resolve(ref) and address:
            with suppress(GitFailure):  # it stays empty, and a check that needs it fails on the base too
                cautious = {"GIT_PROTOCOL_FROM_USER": "0"}
                await remotes.as_user(home, source, mirror.path, *FETCH, address, f"{link}:{ref}", more=cautious)
        if await mirror.resolve(ref):
            found |= {under / path: link} | await bring(home, source, mirror, link, link, under / path, address)
    return found


async def _address(source: Source, mirror: Repository, commit: str, path: str, outer: str) -> str:
    with suppress(Refusal):
        entries = await mirror.names("config", "-z", f"--blob={commit}:.gitmodules", "--list")
        values = {key: value for key, _, value in (entry.partition("\n") for entry in entries)}
        for key in (key for key, value in values.items() if key.endswith(".path") and value == path):
            url = values.get(key.removesuffix("path") + "url", "")
            if not url.startswith(("./", "../")):
                return url
            start = (outer or await remotes.address(source)).rstrip("/")
            while url.startswith("../"):
                start, url = start[: max(start.rfind("/"), start.rfind(":") + 1)], url[3:]
            return start + ("/" if not start.endswith(":") else "") + url.removeprefix("./")
    return ""
