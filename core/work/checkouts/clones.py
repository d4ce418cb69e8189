"""A builder's clone. Its .git is the builder's to change, so git runs there only as the builder's commands do."""

import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.base.sandbox import raw_output
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Command, Outcome
from core.base.sandbox.views import Views
from core.base.system.git import GitFailure
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source, headed_by
from core.work.checkouts import copied_files, spare_trees
from core.work.checkouts.checkouts import NOTHING_TO_DO, Checkout
from core.work.issues.issues import Issue
from core.work.repositories import folders, mirrors, tree_rules

SET_UP_TRIES = 2
LARGEST_CHANGE = 100 * 2**20
GIT = "git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c commit.gpgSign=false -c core.quotePath=false"
LEFT_BY_TOOLS = (
    "__pycache__/",
    "*.egg-info/",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".venv/",
    "node_modules/",
)

# A builder's commands end before its next tool call, so a lock found by these scripts is a dead one.
STAGE = f"set -e; rm -f .git/index.lock .git/HEAD.lock .git/refs/pocketcrew/*.lock; {GIT} add --all"
REQUIRE_CLEAN_SUBMODULES = f"""if [ -f .gitmodules ] && {GIT} status --porcelain=2 | grep '^1 .. S.M' >&2; then
    echo 'Edits inside a submodule cannot be submitted: undo them.' >&2; exit 1; fi"""
EXCLUDE_WHAT_SETUP_MADE = rf"""
    {GIT} ls-files --others --exclude-standard --directory | sed 's/[][*?\]/\\&/g; s,^,/,' > .git/made
    cat .git/made >> .git/info/exclude; touch .git/info/exclude; rm .git/made; {GIT} checkout --quiet -- ."""

SNAPSHOT = "refs/pocketcrew/snapshot"
NOBODY_AND_NEVER = " ".join(
    f"GIT_{who}_NAME=pocketcrew GIT_{who}_EMAIL=pocketcrew@localhost GIT_{who}_DATE='@0 +0000'"
    for who in ("AUTHOR", "COMMITTER")
)


@dataclass(frozen=True)
class Clone:
    machine: Machine
    issue: Issue
    source: Source
    sources: list[Source]

    @classmethod
    async def of(cls, machine: Machine, issue: Issue) -> "Clone":
        source = await Source.get(issue.source)
        return cls(machine, issue, source, await headed_by(source))

    @property
    def folder(self) -> Path:
        return folders.checkout(self.machine.settings.home, self.issue, self.source, "builder")

    @property
    def branch(self) -> str:
        return self.source.branch_for(self.issue.number)

    @property
    def views(self) -> Views:
        return folders.views(self.machine.settings.home, self.sources, own=self.source, cwd=self.folder, write=True)

    @property
    def checkout(self) -> Checkout:
        return Checkout(self.machine, self.source, self.views)

    @property
    def collected(self) -> str:
        """The mirror's ref for what `collect` last brought: one commit, on the builder's own where those are kept."""
        return f"refs/pocketcrew/collected/{self.issue.id}"

    async def create(self, base: str, *, with_copies: bool = True) -> None:
        await self.checkout.tear_down()
        await folders.remove(self.views.home)
        home = self.machine.settings.home
        clone = await spare_trees.check_out(home, self.source, base, self.folder, self.branch, for_good=True)
        await clone.run("update-ref", f"refs/heads/{self.source.target}", base)
        (self.folder / ".git/info").mkdir(exist_ok=True)
        (self.folder / ".git/info/exclude").write_text("\n".join(LEFT_BY_TOOLS) + "\n")
        if with_copies:
            await copied_files.put_in(home, self.source, self.folder)

    async def set_up(self, *, untouched_at: str = "") -> Outcome:
        """Run the source's set-up command, and keep what it leaves behind out of the builder's change.

        `untouched_at` is the commit of a clone that has just been made, and in which nothing has run.
        """
        if not untouched_at:
            return await self.checkout.set_up(SET_UP_TRIES)
        outcome = await self.checkout.set_up_untouched(untouched_at, SET_UP_TRIES)
        if self.source.setup:  # later, the builder's own work could not be told from it
            await self.machine.runner.run(Command(EXCLUDE_WHAT_SETUP_MADE, self.views))
        return outcome

    async def set_up_after_move(self, base: str) -> Outcome:
        """Unless neither the new base nor the submitted work has touched anything that the set-up depends on."""
        if await self.checkout.is_still_set_up_for(base, self.issue.commit or base):
            return NOTHING_TO_DO
        return await self.set_up()

    async def collect(self) -> str:
        """Commit everything, and bring it to the mirror as a bundle. Returns its tree."""
        bundle = self.folder.parent / "work.bundle"
        keeps_commits = (
            f"{GIT} merge-base --is-ancestor $on HEAD && on=HEAD" if not self.source.environment.squash else ""
        )
        script = f"""{STAGE}
            {REQUIRE_CLEAN_SUBMODULES}
            {GIT} diff --cached --quiet || {GIT} commit --quiet --no-verify -m {shlex.quote(self.issue.title)} >&2
            on={self.issue.base}; {keeps_commits}
            work=$({GIT} commit-tree "$({GIT} write-tree)" -p $on -m work)
            {GIT} update-ref refs/pocketcrew/work "$work"
            {GIT} bundle create --quiet - refs/pocketcrew/work ^{self.issue.base}"""
        try:
            await self._git(script, stdout_to=bundle)
            _require_small(bundle)
            mirror = mirrors.mirror_of(self.machine.settings.home, self.source)
            work = (await mirror.run("bundle", "unbundle", str(bundle))).split()[0]
            (mirror.path / f"{self.collected}.lock").unlink(missing_ok=True)
            await mirror.run("update-ref", "--", self.collected, work)
            return await self.tree_of(self.collected)
        finally:
            bundle.unlink(missing_ok=True)

    async def tree_of(self, commit: str) -> str:
        """Less the files that were copied in, however the builder came to add them."""
        mirror = mirrors.mirror_of(self.machine.settings.home, self.source)
        tree = await mirror.run("rev-parse", "--verify", f"{commit}^{{tree}}")
        return await tree_rules.without(mirror, tree, self.issue.base, copied_files.made_in(self.folder))

    async def move_onto(self, tip: str) -> None:
        """Carry the work over to `tip`, leaving conflict markers where it must. Safe to repeat after a kill."""
        carried = f"refs/pocketcrew/carried-{self.issue.commit}-to-{tip}"
        await self._git(f"""{STAGE}
            work=$({GIT} commit-tree "$({GIT} write-tree)" -p {self.issue.base} -m 'your change')
            {GIT} rev-parse --quiet --verify {carried} || {GIT} update-ref {carried} "$work"
            {GIT} reset --quiet --hard {tip}
            {GIT} update-ref {shlex.quote(f"refs/heads/{self.source.target}")} {tip}
            {GIT} cherry-pick --no-commit {carried} || [ $? = 1 ]
            {await self._moving_submodules(tip)}""")

    async def _moving_submodules(self, tip: str) -> str:
        """Left at their old commits, they would be submitted as a change back to those."""
        home = self.machine.settings.home
        objects = shlex.quote(str(folders.mirror(home, self.source) / "objects"))
        return "\n".join(
            f"(cd {shlex.quote(f'./{path}')}; {GIT} init --quiet; echo {objects} > .git/objects/info/alternates\n"
            f"{GIT} checkout --quiet --force --detach {link})"
            for path, link in (await mirrors.submodules_of(home, self.source, tip)).items()
        )

    async def reset_to(self, commit: str) -> None:
        """Hold a person's work, which the mirror has, and nothing else. Ignored files stay."""
        await self._git(f"""{STAGE}
            {GIT} checkout --quiet --force -B {shlex.quote(self.branch)} {commit}
            {GIT} clean --quiet --force -d
            {GIT} update-ref {shlex.quote(f"refs/heads/{self.source.target}")} {self.issue.base}
            {await self._moving_submodules(commit)}""")

    async def require_clean_submodules(self) -> None:
        """A snapshot holds none of their files."""
        await self._git(REQUIRE_CLEAN_SUBMODULES)

    async def snapshot(self, bundle: Path, unless: str = "") -> str:
        """Bundle the working folder as one commit on its HEAD, and change nothing. The same work gives the same id.

        Returns that id, or "" with nothing bundled if it is `unless`.
        """
        script = f"""set -e; export GIT_INDEX_FILE=.git/index.snapshot {NOBODY_AND_NEVER}
            rm -f $GIT_INDEX_FILE.lock .git/{SNAPSHOT}.lock; cp -p .git/index $GIT_INDEX_FILE; {GIT} add --all
            work=$({GIT} commit-tree "$({GIT} write-tree)" -p HEAD -m 'work in progress')
            [ "$work" != {shlex.quote(unless)} ] || exit 0
            {GIT} update-ref {SNAPSHOT} "$work"
            {GIT} bundle create --quiet - {SNAPSHOT} ^{self.issue.base}"""
        await self._git(script, stdout_to=bundle)
        _require_small(bundle)
        mirror = mirrors.mirror_of(self.machine.settings.home, self.source)
        return (await mirror.run("bundle", "list-heads", str(bundle))).split()[0] if bundle.stat().st_size else ""

    async def restore(self, bundle: Path) -> str:
        """Hold what a snapshot of another machine's clone holds, and return its id."""
        mirror = mirrors.mirror_of(self.machine.settings.home, self.source)
        await self.reset_to(work := (await mirror.run("bundle", "unbundle", str(bundle))).split()[0])
        await self._git(f"{GIT} reset --quiet --soft {work}^")
        return work

    async def has_commits_aside(self) -> bool:
        """Whether a stash or another branch holds commits that `collect` does not bring."""
        script = f"{GIT} rev-list -1 --branches --glob='refs/stas[h]' --not HEAD {self.issue.base}"
        return await self._prints_or_fails(script)

    async def _prints_or_fails(self, script: str) -> bool:
        """A warning does not count, such as Apple's git gives in a sandbox."""
        printed = await raw_output.run(self.machine.runner, Command(script, self.views))
        return bool(printed.stdout) or not printed.ok

    async def _git(self, script: str, stdout_to: Path | None = None) -> None:
        outcome = await self.machine.runner.run(Command(script, self.views, stdout_to=stdout_to))
        if not outcome.ok:
            raise GitFailure.with_advice(f"git failed in the clone: {outcome.output.strip()[-600:]}")


def _require_small(bundle: Path) -> None:
    if bundle.stat().st_size > LARGEST_CHANGE:
        raise Refusal(f"The change is over {LARGEST_CHANGE // 2**20} MB: remove build output and large files.")


def clear_dead_lock(folder: Path) -> None:
    """Between a builder's turns none of its commands runs. Its .git may be a link, and that is not followed."""
    if not (folder / ".git").is_symlink():
        with suppress(OSError):
            (folder / ".git/index.lock").unlink()
