"""The user's pre-commit and commit-msg hooks, as scripts for a clean checkout of the commit that they judge."""

import base64
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from core.base.jobs import errands
from core.base.system import worker_home
from core.team.workspace.sources import Source
from core.work.repositories import mirrors

NAMES = ("pre-commit", "commit-msg")
COPIED = ".git/users-hooks"

_PRE_COMMIT = """set -e
commit=$(git rev-parse HEAD); trap 'git reset --quiet --hard "$commit"' EXIT
git reset --quiet --hard; git reset --quiet --soft {before}
{run} || failed=$?
git diff --exit-code "$commit" > .git/hook.diff || {{
    echo 'The hook changes files. Make these changes yourself:'; cat .git/hook.diff; exit 1; }}
exit "${{failed:-0}}"
"""
_COMMIT_MSG = """for each in $(git rev-list {which}); do
    git log -1 --format=%B "$each" > .git/COMMIT_EDITMSG
    {run} .git/COMMIT_EDITMSG || {{
        echo "The hook refuses '$(head -1 .git/COMMIT_EDITMSG)'. submit_work takes a subject."; exit 1; }}
done
"""


async def find(source: Source) -> list[Path]:
    """Those that git would run for a commit of the user's own."""
    if not (source.branch and source.environment.commit_hooks):
        return []
    theirs = mirrors.users_repository(source)
    *chosen, _ours = await theirs.names("config", "-z", "--path", "--get-all", "core.hooksPath")
    folder = source.folder / (chosen[-1] if chosen else f"{await theirs.run('rev-parse', '--git-common-dir')}/hooks")
    if folder.parts[-2:] == (".husky", "_"):  # its stubs run these with sh
        return [hook for name in NAMES if (hook := folder.parent / name).is_file()]
    return [hook for name in NAMES if (hook := folder / name).is_file() and os.access(hook, os.X_OK)]


def script(source: Source, hook: Path, *, on_base: bool) -> str:
    """On the base, nothing is staged, and the message is the last that somebody wrote.

    A hook that the repository tracks runs from its place there, from which it may look for other files.
    """
    copy = f"{COPIED}/{hook.name}"
    own = f"./{hook.relative_to(source.folder)}" if hook.is_relative_to(source.folder) else copy
    shell = "sh -e " if hook.parent.name == ".husky" else ""
    run = f'hook={shlex.quote(own)}; [ -f "$hook" ] || hook={copy}; {shell}"$hook"'
    if hook.name == "pre-commit":
        return _PRE_COMMIT.format(run=run, before="HEAD" if on_base else "HEAD^")
    return _COMMIT_MSG.format(run=run, which="-1 --no-merges HEAD" if on_base else "HEAD^..HEAD")


async def copy_into(home: Path, source: Source, folder: Path, hooks: Sequence[Path]) -> None:
    """With the scripts beside them, into a checkout in which no command has run yet."""
    (folder / COPIED).mkdir()
    is_on_a_worker = bool(hooks and worker_home.worker_of(home))
    files = await errands.ask("hooks", source=source.id) if is_on_a_worker else _read(hooks)
    for name, content in files.items():
        (folder / COPIED / name).write_bytes(base64.b64decode(content))
        (folder / COPIED / name).chmod(0o755)


async def pack(_: Path, source: int) -> dict[str, str]:
    """On the main machine, for a worker."""
    return _read(await find(await Source.get(source)))


def _read(hooks: Sequence[Path]) -> dict[str, str]:
    files = {*hooks, *(each for hook in hooks for each in hook.parent.glob("*.sh") if each.is_file())}
    return {file.name: base64.b64encode(file.read_bytes()).decode() for file in files}
