"""A plain folder has no git of its own, so our mirror keeps its history, and nothing of ours is put in the folder."""

import asyncio
import os
import stat
from dataclasses import dataclass
from pathlib import Path

from core.base.system.git import Repository
from core.base.system.refusal import Refusal

LARGEST_FILE = 20 * 10**6
LARGEST_FOLDER = 2 * 10**9
MOST_FILES = 100_000
MOST_CHANGED_IN_A_MOVE = 0.1
AS_FOUND = "The folder as it was found"
FINDER = "folder@localhost"
NEVER_KEPT = (".env", ".env.*", "!.env.example", ".venv/", "node_modules/", "__pycache__/", ".DS_Store", "*.log")
AS_IT_IS = "* -text -eol -filter -ident -working-tree-encoding\n"


@dataclass(frozen=True)
class Folder:
    mirror: Repository
    path: Path
    ref: str

    async def names(self) -> list[str]:
        """The files that are kept: not ignored ones, very large ones, or those of a repository inside it."""
        if not self.path.is_dir():
            raise Refusal(
                f"The folder is no longer at {self.path}: put it back there, or give its new place to "
                "`pocketcrew source add`."
            )
        (self.mirror.path / "info").mkdir(exist_ok=True)
        (self.mirror.path / "info/attributes").write_text(AS_IT_IS)
        (self.mirror.path / "info/exclude").write_text("\n".join(NEVER_KEPT) + "\n")
        listing = await self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return await asyncio.to_thread(self._within_limits, list(filter(None, listing.split("\0"))))

    async def snapshot(self) -> str:
        """Commit whatever the user has changed, and return the tip."""
        (self.mirror.path / "index.lock").unlink(missing_ok=True)  # only a kill can have left it
        kept = await self.names()
        gone = set((await self._git("ls-files", "-z")).split("\0")) - {"", *kept}
        for option, names in (("--force-remove", gone), ("--add", kept)):
            listing = os.fsencode("".join(f"{name}\0" for name in names))
            await self._git("update-index", "--remove", "--replace", option, "-z", "--stdin", stdin=listing)
        tree, tip = await self._git("write-tree"), await self.mirror.resolve(self.ref)
        if tip and tree == await self.mirror.resolve(f"{tip}^{{tree}}"):
            return tip
        as_user = {"GIT_AUTHOR_NAME": "You", "GIT_AUTHOR_EMAIL": FINDER}
        commit = await self.mirror.run("commit-tree", tree, "-m", AS_FOUND, *(["-p", tip] if tip else []), env=as_user)
        await self.mirror.run("update-ref", self.ref, commit)
        return commit

    async def changed_by_user(self, commit: str, tip: str) -> list[str]:
        """Those of the change's files that the user has changed since it began, unless to just what it makes them."""
        listed = ("-z", "--name-only", "--no-renames")
        theirs = await self.mirror.names("log", *listed, "--format=", f"--author=<{FINDER}>", f"{commit}^..{tip}")
        ours, moved, unlike = [
            await self.mirror.names("diff", *listed, *pair)
            for pair in ((f"{commit}^", commit), (f"{commit}^", tip), (commit, tip))
        ]
        return sorted(set(theirs).intersection(ours, moved, unlike))

    async def in_the_way(self, paths: list[str]) -> list[str]:
        """What we do not keep, and a change to `paths` would overwrite."""
        kept = set(await self.mirror.names("ls-tree", "-r", "-z", "--name-only", self.ref))
        spots = {*paths, *(str(parent) for path in paths for parent in Path(path).parents)}
        found = {spot for spot in spots if (self.path / spot).is_symlink() or (self.path / spot).is_file()}
        for folder in (self.path / path for path in paths if (self.path / path).is_dir() and path not in found):
            found |= {str(each.relative_to(self.path)) for each in folder.rglob("*") if not each.is_dir()}
        return sorted(found - kept)

    async def land(self, commit: str, tip: str) -> bool:
        """False if the user has changed anything meanwhile. Git looks at each file once more before it writes."""
        if await self.snapshot() != tip:
            return False
        await self._git("read-tree", "-m", "-u", tip, commit)
        await self.mirror.run("update-ref", self.ref, commit, tip)
        return True

    async def is_as_last_seen(self) -> bool:
        """Nearly, since a few files may have been edited. Another project of the same template has more of its own."""
        kept = await self.mirror.names("ls-tree", "-r", "-z", "--name-only", self.ref)
        changed = await self._git("diff", "-z", "--name-only", "--no-renames", self.ref, "--")
        return bool(kept) and changed.count("\0") <= len(kept) * MOST_CHANGED_IN_A_MOVE

    def _within_limits(self, names: list[str]) -> list[str]:
        sizes = {name: size for name in names[: MOST_FILES + 1] if (size := self._size(name)) is not None}
        if len(names) > MOST_FILES or sum(sizes.values()) > LARGEST_FOLDER:
            raise Refusal(
                f"{self.path} has over {MOST_FILES:,} files or {LARGEST_FOLDER // 10**9} GB, which is too much to keep "
                "a history of: list what is not needed in a .gitignore there."
            )
        return list(sizes)

    def _size(self, name: str) -> int | None:
        try:
            facts = (path := self.path / name).lstat()
        except OSError:
            return None
        is_readable = stat.S_ISLNK(facts.st_mode) or (stat.S_ISREG(facts.st_mode) and os.access(path, os.R_OK))
        is_inside = path.parent.resolve() == path.parent
        return facts.st_size if is_readable and is_inside and facts.st_size <= LARGEST_FILE else None

    async def _git(self, *arguments: str, stdin: str | bytes = "") -> str:
        inside = (f"--git-dir={self.mirror.path}", f"--work-tree={self.path}")
        return await Repository(self.path).run(*inside, *arguments, stdin=stdin)
