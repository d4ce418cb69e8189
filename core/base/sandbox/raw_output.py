"""A command's output for code to read: an outcome's own is clipped, and has lost NULs and whatever is not UTF-8."""

import asyncio
import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.sandbox.runner import Command, Runner

LARGEST = 20 * 2**20


@dataclass(frozen=True)
class Printed:
    stdout: str
    """Its first 20 MB, with a lone surrogate for each byte that is not UTF-8."""
    stderr: str
    ok: bool

    @property
    def names(self) -> list[str]:
        """Of a list that ends each name with a NUL."""
        return self.stdout.split("\0")[:-1]


async def run(runner: Runner, command: Command) -> Printed:
    with tempfile.TemporaryDirectory(prefix="pocketcrew-") as folder:
        path = Path(folder, "stdout")
        outcome = await runner.run(replace(command, stdout_to=path))
        with path.open("rb") as file:
            return Printed(os.fsdecode(await asyncio.to_thread(file.read, LARGEST)), outcome.output, outcome.ok)
