"""Where mirrors and checkouts lie in the state folder, and what each kind of work may see of them."""

import asyncio
from pathlib import Path

from core.base.sandbox.views import Views
from core.base.system import folder_removal, worker_home
from core.team.workspace.sources import Source
from core.work.issues.issues import Issue


def mirror(home: Path, source: Source) -> Path:
    return home / "mirrors" / f"{source.id}.git"


def reading_copy(home: Path, source: Source) -> Path:
    """A checkout of the target branch, which has none of the user's ignored files.

    The main machine reads a plain folder in place.
    """
    is_copied = source.branch or worker_home.worker_of(home)
    return home / "sources" / str(source.id) / _leaf(source) if is_copied else source.folder


def caches(home: Path, source: Source) -> Path:
    return home / "caches" / str(source.id)


def kept_set_ups(home: Path, source: Source) -> Path:
    return home / "caches" / f"{source.id}-set-ups"


def check_results(home: Path, source: Source) -> Path:
    return home / "caches" / f"{source.id}-results"


def checks_for_main(home: Path) -> Path:
    """On a worker."""
    return home / "checks"


def spare_trees(home: Path, source: Source) -> Path:
    return home / "spares" / str(source.id)


def workspace_of(home: Path, issue: Issue) -> Path:
    return home / "issues" / str(issue.id)


def scratch(home: Path, issue: Issue) -> Path:
    """For its builder's and reviewer's own files. It lies outside every checkout, so nothing in it is committed."""
    return workspace_of(home, issue) / "scratch"


def merge_queue(home: Path, source: Source) -> Path:
    """For the checkouts of a batch, which must outlast any of its issues."""
    return home / "issues" / f"merges-{source.id}"


def trial(home: Path, source: Source, whose: str) -> Path:
    """For checkouts of the target branch that belong to no issue."""
    return home / "issues" / f"trial-{source.id}-{whose}"


def checkout(home: Path, issue: Issue, source: Source, purpose: str) -> Path:
    return checkout_in(workspace_of(home, issue), source, purpose)


def checkout_in(parent: Path, source: Source, purpose: str) -> Path:
    return parent / purpose / _leaf(source)


def views(
    home: Path, sources: list[Source], *, own: Source | None, cwd: Path | None = None, write: bool = False
) -> Views:
    """`cwd` stands in for the source `own`; the other sources are there to read.

    Each checkout has a home folder of its own, so what its code writes there reaches no other.
    """
    others = [reading_copy(home, source) for source in sources if not (cwd and own and source.id == own.id)]
    mirrors = [mirror(home, source) for source in sources]
    if cwd is None:
        cwd = reading_copy(home, own) if own else home / "sources" / "none"
        commands_home = home / "homes" / str(own.id if own else 0)
    else:
        commands_home = cwd.with_name(f".{cwd.name}.home")
    return Views(
        cwd=cwd,
        home=commands_home,
        readable=tuple(path for path in dict.fromkeys([*([] if write else [cwd]), *others, *mirrors]) if path.exists()),
        writable=(cwd,) if write else (),
        hidden=tuple(source.folder for source in sources if source.branch),
    )


async def remove(folder: Path) -> None:
    await asyncio.to_thread(folder_removal.remove_large, folder)


def _leaf(source: Source) -> str:
    """Tools name packages and containers after the folder, and a space in its name breaks some."""
    return source.name.replace(" ", "-")
