"""Reaches a source's remote with the user's own credentials. Git runs in our folders, so no ref of theirs moves."""

import asyncio
import os
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from core.base.sandbox.process_tree import new_process_tree
from core.base.system.git import GitFailure, Repository
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source

SECONDS = 600
QUIETLY = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
ABOUT_REACHING = r"^(credential|http|url|ssh|protocol|gpg)\.|^core\.(sshcommand|askpass|gitproxy)$|^user\.signingkey$"
_OF_A_REPOSITORY = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|OBJECT_DIRECTORY|CONFIG_PARAMETERS)")
_UNATTENDED = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "GIT_LFS_SKIP_SMUDGE": "1"}
_PLAINLY = {"core.hooksPath": os.devnull, "core.fsmonitor": "false", "gc.auto": "0", "maintenance.auto": "false"}


async def usual(folder: Path, branch: str) -> str:
    """The name of the remote that the branch follows, else origin, else the only one; empty if there is none."""
    theirs = Repository(folder, users_own=True)
    names = (await theirs.run("remote")).splitlines()
    followed = await theirs.run("config", f"branch.{branch}.remote", ok=(0, 1))
    return next((name for name in (followed, "origin") if name in names), names[0] if len(names) == 1 else "")


async def address(source: Source, *, to_push: bool = False, of: str = "") -> str:
    """As the user's repository has it now. It may hold a password: show it through `without_login`.

    `of` names another remote than the source's.
    """
    if not (of or source.remote):
        raise Refusal(f"{source.name} has no remote: add one with git, then run `pocketcrew source set`.")
    theirs = Repository(source.folder, users_own=True)
    url = await theirs.run("remote", "get-url", *(["--push"] if to_push else []), "--", of or source.remote)
    return url if ":" in url.partition("/")[0] else str(source.folder / Path(url).expanduser())


async def as_user(
    home: Path,
    source: Source | None,
    folder: Path,
    *arguments: str,
    more: Mapping[str, str] = {},
    seconds: float = SECONDS,
) -> str:
    """Run a git command that reaches a remote, or signs, in `folder`, which must be ours.

    It gets the user's environment, and what their git config says of logins, proxies, addresses and keys.
    """
    theirs = Repository(source.folder if source else Path("/"), users_own=True)
    entries = await theirs.names("config", "-z", "--get-regexp", ABOUT_REACHING, ok=(0, 1))
    settings = [*(each.split("\n", 1) if "\n" in each else (each, "true") for each in entries), *_PLAINLY.items()]
    settings.append(("credential.helper", f"!{shlex.quote(sys.executable)} -I -m core.base.code_hosts.credential"))
    env = {name: value for name, value in os.environ.items() if not _OF_A_REPOSITORY.fullmatch(name)} | _UNATTENDED
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": str(len(settings))}
    env["POCKETCREW_HOME"] = str(home)
    for number, (key, value) in enumerate(settings):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    streams = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE}
    async with new_process_tree(
        home, contained=True
    ) as process_tree:  # a credential cache or a shared ssh connection may stay
        with (process_tree.scratch() / "errors").open("w+b") as errors:
            process = await process_tree.spawn(
                ["git", *arguments], env | dict(more), cwd=folder, stderr=errors, **streams
            )
            try:
                output, _ = await asyncio.wait_for(process.communicate(), seconds)
            except TimeoutError:
                raise GitFailure.with_advice(f"git {arguments[0]} got no answer in {seconds:g} seconds.") from None
            errors.seek(0)
            detail = " ".join((errors.read() + output).decode(errors="replace").split())
    if process.returncode:
        raise GitFailure.with_advice(f"git {arguments[0]} failed: {without_login(detail)[:600]}")
    return os.fsdecode(output).removesuffix("\n")


def without_login(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]+@", "", text)
