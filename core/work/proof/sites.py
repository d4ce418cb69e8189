"""Where a proof's commands run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.sandbox.runner import Command, Outcome, Runner


@dataclass(frozen=True)
class Site:
    """A clean checkout of one commit that has been set up. It is thrown away afterwards, with its home."""

    runner: Runner
    template: Command
    """What every command here gets: views, variables, hosts and the time limit."""

    @property
    def folder(self) -> Path:
        return self.template.views.cwd

    @property
    def home(self) -> Path:
        """Commands see it at the same path, and can write there. So trust no link in it."""
        return self.template.views.home

    async def run(self, script: str, env: Mapping[str, str] = {}, seconds: float | None = None) -> Outcome:
        seconds = min(seconds or self.template.seconds, self.template.seconds)
        command = replace(self.template, script=script, env={**self.template.env, **env}, seconds=seconds)
        return await self.runner.run(command)
