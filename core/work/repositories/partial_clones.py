"""A clone made with `--filter` lacks old files, so git cannot fetch from it until the mirror has those."""

from pathlib import Path

from core.base.system.git import GitFailure, Repository
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source
from core.work.repositories import remotes

UPSTREAM = "refs/pocketcrew/upstream"


async def promisor_of(theirs: Repository) -> str:
    """The remote that holds what the repository lacks; empty if it is whole."""
    pattern = r"^(remote\..*\.promisor|extensions\.partialclone)$"
    for entry in await theirs.names("config", "-z", "--get-regexp", pattern, ok=(0, 1)):
        key, _, value = entry.partition("\n")
        if value != "false":
            return key.removeprefix("remote.").removesuffix(".promisor") if key.startswith("remote.") else value
    return ""


async def complete(home: Path, source: Source, mirror: Repository, promisor: str) -> None:
    """Bring the branch's history from that remote. The user's clone stays as small as it is."""
    theirs, url = Repository(source.folder, users_own=True), await remotes.address(source, of=promisor)
    followed = await theirs.run("config", f"branch.{source.branch}.merge", ok=(0, 1))
    fetch = ("fetch", *remotes.QUIETLY, "--update-shallow", "--", url)
    try:
        await remotes.as_user(home, source, mirror.path, *fetch, f"+{followed or 'HEAD'}:{UPSTREAM}")
    except GitFailure as failure:
        raise Refusal(
            f"{source.name} is a partial clone, and {promisor}, which has the rest of its history, did not give it. "
            f"{failure}"
        ) from None
