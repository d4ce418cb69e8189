"""What agents may do: each agent's mode, and the further MCP servers."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from core.base.system.settings import Settings
from core.team.agents import agents, chart, mcp_grants, permission_modes


@dataclass(frozen=True)
class ModeLine:
    agent: str
    mode: str
    own: str
    """What is set on the agent itself, if anything."""


@dataclass(frozen=True)
class ServerLine:
    name: str
    given_to: str
    runs: str
    """Its program or its host. The rest may hold a key."""
    tools: list[str]


async def mode_lines(workspace_id: int, settings: Settings) -> list[ModeLine]:
    team = await chart.load(workspace_id)
    return [
        ModeLine(
            agent.name,
            permission_modes.narrowest(settings.permissions, *(each.mode for each in [agent, *team.above(agent)])),
            agent.mode,
        )
        for agent in team.subtree(team.ceo)
    ]


async def server_lines(workspace_id: int) -> list[ServerLine]:
    agent_names = {each.id: each.name for each in await agents.every(workspace_id)}
    roles = {each.id: f"every {each.name}" for each in await agents.roster(workspace_id)}
    return [
        ServerLine(
            server.name,
            agent_names[server.agent] if server.agent else roles[server.role],
            str(urlsplit(address.words[0]).hostname) if (address := server.address).is_web else address.words[0],
            [tool.name for tool in server.tools],
        )
        for server in await mcp_grants.of(workspace_id)
    ]
