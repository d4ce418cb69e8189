"""Our own git calls. They run only where no agent can write: the user's repository, mirrors and fresh checkouts."""

import asyncio
import codecs
import os
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from core.base.system import failure_advice
from core.base.system.child_exit import reap
from core.base.system.refusal import Refusal
from core.base.system.slow_work import require_no_transaction

PIECE = 2**18
_ALWAYS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "color.ui=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "protocol.file.allow=always",
)
_INHERITED = ("PATH", "HOME", "XDG_CONFIG_HOME", "TMPDIR", "SUDO_UID", "DEVELOPER_DIR")
_USER_CONFIG = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_NO_CONFIG = {
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_CONFIG_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": "/dev/null",  # git reads ignore and attribute files there
    "GIT_AUTHOR_NAME": "pocketcrew",
    "GIT_AUTHOR_EMAIL": "pocketcrew@localhost",
    "GIT_COMMITTER_NAME": "pocketcrew",
    "GIT_COMMITTER_EMAIL": "pocketcrew@localhost",
}


class GitFailure(Refusal):
    @classmethod
    def with_advice(cls, said: str) -> "GitFailure":
        """Git's own words, and what to do about them, wherever they come to be shown."""
        return cls(f"{said.rstrip('. ')}. {failure_advice.for_words(said)}")


@dataclass(frozen=True)
class Repository:
    path: Path
    users_own: bool = False
    """The user's config applies there alone, since their ignore file, line ends and filters describe those files."""

    async def run(
        self, *arguments: str, stdin: str | bytes = "", env: Mapping[str, str] = {}, ok: tuple[int, ...] = (0,)
    ) -> str:
        """Git's output, less its last newline."""
        process = await self._start(arguments, env)
        given = stdin.encode(errors="replace") if isinstance(stdin, str) else stdin
        try:
            output, errors = await process.communicate(given)
        except asyncio.CancelledError:
            with suppress(TimeoutError):  # one that outlives the event loop has asyncio print a traceback
                await asyncio.wait_for(process.communicate(), 1)
            raise
        if process.returncode not in ok:
            raise self._failure(errors or output)
        return os.fsdecode(output).removesuffix("\n")

    async def pieces(self, *arguments: str) -> AsyncGenerator[str, None]:
        """Output that may be too long to hold, of a command that only reads. Close this if it is not read out."""
        process = await self._start(arguments, {})
        assert process.stdin and process.stdout and process.stderr
        process.stdin.close()
        errors = asyncio.create_task(process.stderr.read())
        decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        try:
            while not process.stdout.at_eof():
                try:
                    data = await process.stdout.readexactly(PIECE)
                except asyncio.IncompleteReadError as ended:
                    data = ended.partial
                yield decoder.decode(data, process.stdout.at_eof())
            if await process.wait():
                raise self._failure(await errors)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.stdout.read()
            await errors
            await reap(process)

    async def names(self, *arguments: str, env: Mapping[str, str] = {}, ok: tuple[int, ...] = (0,)) -> list[str]:
        """The entries printed by a command that was given -z."""
        return [name for name in (await self.run(*arguments, env=env, ok=ok)).split("\0") if name]

    @asynccontextmanager
    async def index_at(self, tree: str, env: Mapping[str, str] = {}) -> AsyncIterator[dict[str, str]]:
        """The variables with which git uses a throwaway index, which begins as `tree`, in place of its own."""
        with tempfile.TemporaryDirectory() as folder:
            env = {**env, "GIT_INDEX_FILE": f"{folder}/index"}
            await self.run("read-tree", tree, env=env)
            yield env

    async def begin(self, files: dict[str, str], subject: str) -> None:
        """Make its folder, with these files as the first commit on main."""
        self.path.mkdir()
        for name, text in files.items():
            (self.path / name).write_text(text)
        await self.run("init", "--quiet", "--initial-branch=main")
        await self.run("add", ".")
        await self.run("commit", "--quiet", "-m", subject)

    async def resolve(self, name: str) -> str:
        """The object's id, or "" if there is none."""
        return await self.run("rev-parse", "--quiet", "--verify", name, ok=(0, 1))

    async def contains(self, tip: str, commit: str) -> bool:
        return await self.run("merge-base", commit, tip, ok=(0, 1)) == commit

    async def _start(self, arguments: Sequence[str], env: Mapping[str, str]) -> asyncio.subprocess.Process:
        require_no_transaction("Git")
        options = [word for setting in _ALWAYS for word in ("-c", setting)]
        try:
            return await asyncio.create_subprocess_exec(
                *("git", "-C", str(self.path), "--no-pager", "--literal-pathspecs", *options, *arguments),
                env=self._environment() | dict(env),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                start_new_session=True,  # Ctrl-C must not stop it halfway through the user's files
            )
        except FileNotFoundError:
            raise Refusal("git is not installed: install it and try again.") from None

    def _failure(self, said: bytes) -> GitFailure:
        detail = " ".join(said.decode(errors="replace").split())
        return GitFailure.with_advice(f"git failed in {self.path}: {detail[:600]}")

    def _environment(self) -> dict[str, str]:
        names = _INHERITED + (_USER_CONFIG if self.users_own else ())
        inherited = {name: os.environ[name] for name in names if name in os.environ}
        quiet = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true"}
        # Our folders may lie inside one of the user's repositories, which a damaged one must not fall back to.
        ours = _NO_CONFIG | {"GIT_CEILING_DIRECTORIES": str(self.path.parent)}
        return inherited | quiet | ({} if self.users_own else ours)
