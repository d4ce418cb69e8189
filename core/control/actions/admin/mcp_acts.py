"""Giving agents further MCP servers. One may be a program that runs outside the sandbox, so only an owner may."""

import re
from contextlib import aclosing

from core.base.engines.common.mcp_client import Address, Connection
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.act_result import ActResult
from core.team.agents import agents, mcp_grants
from core.team.agents.mcp_grants import ADDRESS, TOOLS, ToolServer
from core.team.permissions.rights import as_person
from core.team.workspace.people import Person

MOST_SERVERS = 100


async def add_server(
    person: Person,
    workspace_id: int,
    settings: Settings,
    name: str,
    address: Address,
    *,
    agent: str = "",
    role: str = "",
) -> ActResult[list[str]]:
    """It is started once now, to list its tools. Adding it again lists them anew. The facts are their names."""
    if not re.fullmatch(r"[a-z][a-z0-9]{0,15}", name):
        raise Refusal("A server's name is 1 to 16 small letters and digits, and starts with a letter.")
    if not address.words or bool(agent) == bool(role):
        raise Refusal("Give the server's command or address, and either an agent or a role to have it.")
    async with as_person(person, workspace_id, "owner"):
        holder = {"agent": None, "role": None} | (
            {"agent": (await agents.named(workspace_id, agent)).id}
            if agent
            else {"role": (await agents.role_named(workspace_id, role)).id}
        )
    async with aclosing(Connection(settings.home, address)) as connection:
        tools = await connection.tools()
    data = {"address_data": ADDRESS.dump_json(address).decode(), "tools_data": TOOLS.dump_json(tools).decode()}
    async with as_person(person, workspace_id, "owner"):
        present = await mcp_grants.of(workspace_id)
        same = [each for each in present if (each.name, each.agent, each.role) == (name, *holder.values())]
        if same:
            await same[0].change(**data)
        elif len(present) >= MOST_SERVERS:
            raise Refusal(f"A workspace takes {MOST_SERVERS} MCP servers at most: remove one first.")
        else:
            await ToolServer.add(workspace=workspace_id, name=name, **holder, **data)
    names, who = [tool.name for tool in tools], agent or f"every {role}"
    return ActResult(names, f"From its next turn, {who} has: {', '.join(names)}.")


async def remove_server(person: Person, workspace_id: int, name: str) -> ActResult[None]:
    """From everyone who has it."""
    async with as_person(person, workspace_id, "owner") as workspace:
        if not (found := [each for each in await mcp_grants.of(workspace_id) if each.name == name]):
            raise Refusal(f"{workspace.name} has no MCP server called {name[:40]}.")
        for server in found:
            await server.remove()
    return ActResult(None, f"Removed the MCP server {name}.")
