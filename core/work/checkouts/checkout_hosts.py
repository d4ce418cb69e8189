"""Which hosts the commands in a checkout may reach."""

from dataclasses import replace
from pathlib import Path

from core.base.sandbox import download_hosts
from core.base.sandbox.hosts import AllowList
from core.team.agents.agents import Agent
from core.team.permissions import rules
from core.team.workspace.sources import Source
from core.work.repositories import dependency_files


async def for_agent(home: Path, agent: Agent, source: Source | None) -> AllowList:
    by_people = await rules.allow_list(agent.workspace, source.id if source else None, agent.id)
    return await with_downloads(home, source, by_people)


async def for_set_up(home: Path, source: Source) -> AllowList:
    """Those of an agent's commands, less what was allowed for one agent alone. A stranger's code only downloads."""
    by_people = await rules.allow_list(source.workspace, source.id)
    return await with_downloads(home, source, replace(by_people, allowed=()) if source.is_stand_in else by_people)


async def with_downloads(home: Path, source: Source | None, by_people: AllowList) -> AllowList:
    if source is None:
        return replace(by_people, downloads=download_hosts.usual())
    return replace(
        by_people,
        downloads=download_hosts.usual(source.environment.variables),
        public_downloads=await dependency_files.hosts_named(home, source),
    )
