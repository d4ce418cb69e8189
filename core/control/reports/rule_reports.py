"""What agents may do: the rules, each agent's mode, and the further MCP servers."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from core.base.system.settings import Settings
from core.base.system.text_length import clip
from core.team.agents import agents, chart, mcp_grants, permission_modes
from core.team.permissions import rules
from core.team.workspace import sources


@dataclass(frozen=True)
class RuleLine:
    id: int
    answer: str
    """"allow" or "deny"."""
    kind: str
    """"exact" for a whole command line, "start" for the commands that start so, "host", "upload" or "engine"."""
    subject: str
    scope: str
    """The one source or agent that it holds for, if any."""
    full_rights: bool

    @property
    def in_words(self) -> str:
        subject, scope = clip(self.subject, 200), f", for {self.scope}" if self.scope else ""
        if self.kind == "exact":
            return subject + (" (with full rights)" if self.full_rights else "")
        if self.kind == "engine":
            return f"{self.answer.capitalize()} the engine {subject}, with full rights"
        if self.kind == "upload":
            return f"Deny all but downloads from {subject}{scope}"
        what = f"the host {subject}" if self.kind == "host" else f"commands that start with {subject}"
        return f"{self.answer.capitalize()} {what}{scope}"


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


async def rule_lines(workspace_id: int) -> list[RuleLine]:
    agent_names = {each.id: each.name for each in await agents.active(workspace_id)}
    folders = {each.id: each.name for each in await sources.of(workspace_id)}
    return [
        RuleLine(
            rule.id,
            "deny" if rule.denies else "allow",
            rule.kind,
            rule.command,
            agent_names.get(rule.agent) or folders.get(rule.source, ""),
            full_rights=not (rule.sandboxed or rule.denies or rule.kind == "host"),
        )
        for rule in await rules.of(workspace_id)
    ]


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
