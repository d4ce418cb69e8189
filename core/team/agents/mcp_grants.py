"""The further MCP servers that an owner has given an agent, or every agent of a role."""

from piccolo.columns import Text
from pydantic import TypeAdapter

from core.base.engines.common.mcp_client import Address
from core.base.engines.common.protocol import ToolSpec
from core.base.store.rows import Row, link
from core.team.agents.agents import Agent, Role
from core.team.workspace.workspaces import Workspace

ADDRESS, TOOLS = TypeAdapter(Address), TypeAdapter(list[ToolSpec])


class ToolServer(Row):
    workspace = link(Workspace)
    name = Text()
    agent = link(Agent, null=True)
    role = link(Role, null=True)
    address_data = Text()
    tools_data = Text()
    """As it listed them when it was added, so that no turn starts it unless it uses it, and the list stays cached."""

    rules = (
        "CREATE UNIQUE INDEX tool_server_once ON tool_server (workspace, name, coalesce(agent, 0), coalesce(role, 0))",
        "ALTER TABLE tool_server ADD CONSTRAINT one_holder CHECK ((agent IS NULL) <> (role IS NULL))",
    )

    @property
    def address(self) -> Address:
        return ADDRESS.validate_json(self.address_data)

    @property
    def tools(self) -> list[ToolSpec]:
        return TOOLS.validate_json(self.tools_data)


async def of(workspace_id: int) -> list[ToolServer]:
    return await ToolServer.query("SELECT * FROM tool_server WHERE workspace = $1 ORDER BY id", workspace_id)


async def given_to(agent: Agent) -> list[ToolServer]:
    """Its own server takes the place of its role's of the same name."""
    sql = """
        SELECT DISTINCT ON (name) * FROM tool_server WHERE workspace = $1 AND (agent = $2 OR role = $3)
        ORDER BY name, agent"""
    return await ToolServer.query(sql, agent.workspace, agent.id, agent.role)
