"""The tasks, which are in tasks.toml, and the hidden checks that judge what was merged."""

import secrets
import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path

from core.base.sandbox.runner import Command, Runner
from core.base.sandbox.views import Views
from core.base.system.git import Repository

CHECK = "python3 -m unittest -q"
CHECK_SECONDS = 60


@dataclass(frozen=True)
class Task:
    name: str
    request: str
    files: dict[str, str]
    hidden: str
    """Python that no agent sees. It tests only what `request` asks for, and what worked before."""


def every() -> dict[str, Task]:
    written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Task(name, **parts) for name, parts in written.items()}


async def lay_out(task: Task, folder: Path) -> None:
    await Repository(folder).begin({".gitignore": "__pycache__/\n"} | task.files, "Begin")


async def fault_in(task: Task, folder: Path, runner: Runner) -> str:
    """Empty if the folder passes. It holds a model's code, which could also exit early with status 0."""
    reached_the_end = secrets.token_hex(8)
    program = f"{task.hidden}\nprint({reached_the_end!r})"
    views = Views(cwd=folder, home=folder.with_name(f"{folder.name}-home"), readable=(folder,))
    outcome = await runner.run(Command(f"python3 -B -c {shlex.quote(program)}", views, seconds=CHECK_SECONDS))
    if outcome.ok and reached_the_end in outcome.output:
        return ""
    return outcome.output.strip().rpartition("\n")[2][:200] or "it did not run to its end"
