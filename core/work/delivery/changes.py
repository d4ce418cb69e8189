"""A change: a builder's work as one commit in the mirror, so that what lands is exactly what was shown."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.system import patch_pieces
from core.base.system.git import Repository
from core.base.system.patch_pieces import Pieces
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source
from core.work.checkouts.clones import Clone
from core.work.delivery import public_text, pulls
from core.work.issues.issues import Issue
from core.work.repositories import commits, folders, mirrors, tree_rules

MOST_KEPT_COMMITS = 100
LONGEST_PATCH = 2_000_000
PATCH = ("diff", "--no-ext-diff", "--no-textconv", "--find-renames")


@dataclass(frozen=True)
class FileChange:
    path: str
    added: int
    removed: int
    is_deleted: bool = False
    """One that has only been renamed is not."""
    renamed_from: str = ""
    is_former_name: bool = False
    """A renamed file is listed under both names, since either may be protected. People are shown it once."""

    @property
    def name(self) -> str:
        return f"{self.renamed_from} → {self.path}" if self.renamed_from else self.path


@dataclass(frozen=True)
class Conflict:
    paths: list[str]


@dataclass(frozen=True)
class Kept:
    base: str
    commit: str


async def pin(clone: Clone, tree: str, summary: str, subject: str = "", *, may_sign: bool = True) -> str:
    """Commit `tree` on the issue's base, as the user would, and keep it on the issue's branch in the mirror.

    Where changes are not squashed it merges the builder's own commits, so its first parent is the base all the same.
    """
    home, base = clone.machine.settings.home, clone.issue.base
    mirror = mirrors.mirror_of(home, clone.source)
    recent = await commits.recent_subjects(mirror, base)
    message = f"{commits.in_style(subject.strip() or clone.issue.title, recent)}\n\n{summary.strip()}"
    message = await public_text.for_a_commit(clone.issue, message) if clone.source.remote else message
    kept = [] if clone.source.environment.squash else await _own_commits(clone, tree, recent, may_sign=may_sign)
    commit = await commits.make(home, clone.source, tree, [base, *kept], message, may_sign=may_sign)
    (mirror.path / f"refs/heads/{clone.branch}.lock").unlink(missing_ok=True)
    await mirror.run("update-ref", f"refs/heads/{clone.branch}", commit)
    return commit


async def _own_commits(clone: Clone, tree: str, recent: list[str], *, may_sign: bool) -> list[str]:
    """The last of them, made anew as the user's; nothing if they are just one, too many, or do not lead to `tree`."""
    home, last = clone.machine.settings.home, clone.issue.base
    mirror = mirrors.mirror_of(home, clone.source)
    if not await mirror.resolve(f"{clone.collected}^") or await clone.tree_of(f"{clone.collected}^") != tree:
        return []
    own = (await mirror.run("rev-list", "--reverse", "--first-parent", f"{last}..{clone.collected}^")).split()
    if not 1 < len(own) <= MOST_KEPT_COMMITS:
        return []
    for each in own:
        subject, _, body = (await commits.message_of(mirror, each)).partition("\n")
        message = f"{commits.in_style(subject, recent)}\n{body}"
        message = await public_text.for_a_commit(clone.issue, message) if clone.source.remote else message
        last = await commits.make(home, clone.source, await clone.tree_of(each), [last], message, may_sign=may_sign)
    return [last]


async def kept_work(clone: Clone) -> Kept | None:
    """What a reopened issue's branch holds from before its clone was removed, unless that has been pushed."""
    home, source = clone.machine.settings.home, clone.source
    mirror, pull = mirrors.mirror_of(home, source), await pulls.of(clone.issue)
    commit = await mirror.resolve(f"refs/heads/{clone.branch}") if clone.issue.onto else ""
    if not commit or (pull and pull.checked == await tree_of(home, source, commit)):
        return None
    return Kept(await mirror.resolve(f"{commit}^"), commit)


async def tree_of(home: Path, source: Source, commit: str) -> str:
    return await mirrors.mirror_of(home, source).resolve(f"{commit}^{{tree}}") if commit else ""


async def is_submitted(clone: Clone, tree: str) -> bool:
    """Once work is pushed, it is the clone's base, and the issue's commit follows what others push."""
    home, issue = clone.machine.settings.home, clone.issue
    commits = [issue.commit, issue.base] if issue.step == "published" else [issue.commit]
    return tree in [await tree_of(home, clone.source, each) for each in commits]


async def is_reworded(clone: Clone, subject: str) -> bool:
    """Whether that would give the issue's commit another subject. One that has been pushed keeps its own."""
    issue, mirror = clone.issue, mirrors.mirror_of(clone.machine.settings.home, clone.source)
    if not (subject.strip() and issue.commit) or issue.step == "published":
        return False
    wanted = commits.in_style(subject.strip(), await commits.recent_subjects(mirror, issue.base))
    return wanted != (await commits.message_of(mirror, issue.commit)).partition("\n")[0]


async def require_fit(home: Path, source: Source, base: str, tree: str) -> None:
    if tree == await tree_of(home, source, base):
        raise Refusal("Nothing has changed in your clone, so there is nothing to submit. Make the change first.")
    await tree_rules.require_sound(mirrors.mirror_of(home, source), base, tree)


async def files(home: Path, source: Source, commit: str) -> list[FileChange]:
    mirror, span = mirrors.mirror_of(home, source), (f"{commit}^", commit)
    entries, found = iter(await mirror.names("diff", "-z", "--numstat", "--find-renames", *span)), []
    for entry in entries:
        added, removed, path = entry.split("\t", 2)
        former, path = ("", path) if path else (next(entries), next(entries))
        found.append(FileChange(path, int(added.strip("-") or 0), int(removed.strip("-") or 0), renamed_from=former))
        if former:
            found.append(FileChange(former, 0, 0, is_former_name=True))
    deleted: set[str] = set()
    if not all(file.added for file in found):
        deleted.update(await mirror.names("diff", "-z", "--name-only", "--find-renames", "--diff-filter=D", *span))
    return [replace(file, is_deleted=file.path in deleted) for file in found]


def as_shown(found: list[FileChange]) -> list[FileChange]:
    return [file for file in found if not file.is_former_name]


def whole_patch(home: Path, source: Source, commit: str, path: str = "") -> Pieces:
    return patch_pieces.read(mirrors.mirror_of(home, source), *PATCH, f"{commit}^", commit, "--", *filter(None, [path]))


async def patch(home: Path, source: Source, commit: str, path: str = "", longest: int = LONGEST_PATCH) -> str:
    return await patch_pieces.joined(whole_patch(home, source, commit, path), longest)


async def rebase(home: Path, issue: Issue, source: Source, commit: str, tip: str) -> str | Conflict:
    async with rebaser(home, source, folders.checkout(home, issue, source, "rebase")) as one:
        return await one.rebase(issue, commit, tip)


@asynccontextmanager
async def rebaser(home: Path, source: Source, folder: Path) -> AsyncIterator["Rebaser"]:
    try:
        yield Rebaser(home, source, folder)
    finally:
        await folders.remove(folder)


class Rebaser:
    """Rebases one commit after another in the same checkout, since a large one takes long to make."""

    def __init__(self, home: Path, source: Source, folder: Path) -> None:
        self._home, self._source, self._folder = home, source, folder
        self._clean: Repository | None = None

    async def rebase(self, issue: Issue, commit: str, tip: str) -> str | Conflict:
        """`commit` as it would be on `tip`: itself if it is there already, and `tip` if that holds all of it."""
        home, source = self._home, self._source
        mirror = mirrors.mirror_of(home, source)
        parent, *kept = (await mirror.run("rev-parse", f"{commit}^@")).split()
        if parent == tip:
            return commit
        if not source.branch:
            async with mirrors.kept_folder(home, source) as folder:
                if paths := await folder.changed_by_user(commit, tip):
                    return Conflict(paths)
        scratch = await self._checkout_at(tip)
        await scratch.run("cherry-pick", "--no-commit", "--mainline=1", commit, ok=(0, 1))
        if paths := await scratch.names("diff", "-z", "--name-only", "--diff-filter=U"):
            return Conflict(paths)
        if (tree := await scratch.run("write-tree")) == await tree_of(home, source, tip):
            return tip
        await scratch.run("commit", "--quiet", "--no-verify", "-m", "rebased")
        await mirrors.fetch(mirror, self._folder, f"+HEAD:refs/pocketcrew/collected/rebased-{issue.id}")
        rebased = await commits.make(home, source, tree, [tip, *kept], await commits.message_of(mirror, commit))
        await mirror.run("update-ref", f"refs/pocketcrew/rebased/{rebased}", rebased)
        self._clean = scratch
        return rebased

    async def _checkout_at(self, tip: str) -> Repository:
        """A new one after a rebase that did not go through, and where a reset would leave submodules behind."""
        scratch, self._clean = self._clean, None
        if scratch is None or (self._folder / ".gitmodules").exists():
            return await mirrors.check_out(self._home, self._source, tip, self._folder)
        await scratch.run("reset", "--quiet", "--hard", tip)
        return scratch
