"""What the short commands share: the store for as long as they run, the person at the terminal, and the output."""

import asyncio
import functools
import json
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass
from typing import Any

import click
from pydantic_core import to_jsonable_python

from bot.cli.common.screen import show, show_table
from core.base.store.cluster import Cluster
from core.base.store.presence_connection import is_up
from core.base.store.store_session import open_store
from core.base.system.settings import Settings, load_settings
from core.team.workspace import people, threads, workspaces
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace


@dataclass(frozen=True)
class Session:
    settings: Settings
    person: Person
    workspace_name: str | None
    as_json: bool

    async def workspace(self) -> Workspace:
        return workspaces.choose(await people.workspaces_of(self.person), self.workspace_name)

    async def thread(self) -> Thread:
        """The workspace's home thread, in which the terminal speaks."""
        return await Thread.get(await threads.home((await self.workspace()).id))

    def say(self, text: str, data: object = None) -> None:
        if self.as_json:
            click.echo(json.dumps({"message": text} if data is None else data, indent=2))
        else:
            show(text)

    def remark(self, text: str) -> None:
        """On standard error, beside output that a script may read. With --json it is left out."""
        if not self.as_json:
            click.echo(text, err=True)

    def facts(self, facts: Mapping[str, object]) -> None:
        """A line each, less the empty ones."""
        self.say("\n".join(f"{key}: {value}" for key, value in facts.items() if value not in ("", None, [], {})), facts)

    def table(self, rows: list[dict[str, Any]], if_empty: str) -> None:
        if self.as_json or not rows:
            self.say(if_empty, rows)
        else:
            show_table(rows)


def plain(facts: object) -> dict[str, Any]:
    """A report's dataclass, ready for JSON."""
    return dict(to_jsonable_python(facts))


async def hint_to_start_up() -> str:
    """To follow the sentence of an act that only `up` carries out."""
    return "" if await is_up() else " That starts once `pocketcrew up` is running."


def with_session(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Gives a command --workspace and --json, and runs it with the store open, whether or not `up` is running."""

    @click.option("--workspace", "workspace_name", metavar="NAME", help="Which workspace, if there are several.")
    @click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
    @functools.wraps(command)
    def run(workspace_name: str | None, as_json: bool, **arguments: object) -> None:
        async def in_store(settings: Settings, cluster: Cluster) -> None:
            async with open_store(settings, cluster):
                await command(Session(settings, await people.at_terminal(), workspace_name, as_json), **arguments)

        run_with_cluster(in_store)

    return run


def run_with_cluster(work: Callable[[Settings, Cluster], Coroutine[None, None, None]]) -> None:
    settings = load_settings()
    cluster = Cluster(settings.home)
    try:
        asyncio.run(work(settings, cluster))
    finally:
        cluster.leave()
