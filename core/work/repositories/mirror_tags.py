"""The user's tags, in the mirror and in every checkout, since builds take their version from `git describe`."""

from contextlib import suppress
from pathlib import Path

from core.base.system import atomic_files
from core.base.system.git import GitFailure, Repository
from core.work.repositories.remotes import QUIETLY

_SHAPE = "--format=%(objectname) %(refname)"
_AS_SEEN, _AS_BROUGHT = "tags-as-seen", "tags-as-brought"


async def listing(repository: Repository, *more: str) -> list[str]:
    """A line for each: an id, a space and the ref. `more` are further refs, or options."""
    lines = (await repository.run("for-each-ref", _SHAPE, *more, "refs/tags")).split("\n")
    return list(filter(None, lines))


async def bring(mirror: Repository, origin: Path, theirs: list[str], target: str) -> None:
    """`theirs` is a `listing` of `origin`. No process is started unless its tags have changed."""
    wanted = [line for line in theirs if " refs/tags/" in line]
    if wanted == _read(mirror.path / _AS_SEEN):
        return
    for lock in [*mirror.path.glob("refs/tags/**/*.lock"), mirror.path / "packed-refs.lock"]:
        lock.unlink(missing_ok=True)  # only a killed fetch can have left it
    try:
        await mirror.run("fetch", *QUIETLY, "--prune", "--update-shallow", str(origin), "+refs/tags/*:refs/tags/*")
    except GitFailure:  # as from a partial clone, which lacks the files of other branches
        with suppress(GitFailure):
            following = [option for option in QUIETLY if option != "--no-tags"]
            await mirror.run("fetch", *following, "--update-shallow", str(origin), target)
    _write(mirror.path / _AS_BROUGHT, await listing(mirror))
    _write(mirror.path / _AS_SEEN, wanted)


def brought(mirror: Path) -> list[str]:
    return _read(mirror / _AS_BROUGHT)


async def adopt(mirror: Repository, lines: list[str]) -> None:
    """On a worker: those of the main machine's tags whose objects have come."""
    ids = "".join(f"{line.split()[0]}\n" for line in lines)
    facts = (await mirror.run("cat-file", "--batch-check", stdin=ids)).splitlines() if lines else []
    present = [line for line, fact in zip(lines, facts, strict=True) if not fact.endswith(" missing")]
    _write(mirror.path / _AS_BROUGHT, present)


def put_in(mirror: Path, checkout: Path, more: list[str]) -> None:
    """For a repository that has just been made. `more` are further lines of a `listing`."""
    _write(checkout / ".git/packed-refs", [*more, *brought(mirror)])


def _read(file: Path) -> list[str]:
    return file.read_text("utf-8", "surrogateescape").split("\n")[:-1] if file.exists() else []


def _write(file: Path, lines: list[str]) -> None:
    atomic_files.write(file, "".join(f"{line}\n" for line in lines).encode("utf-8", "surrogateescape"))
