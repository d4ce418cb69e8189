"""The tools of the MCP servers that an agent has been given, for one turn."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from core.base.engines.common import images
from core.base.engines.common.mcp_client import Connection
from core.base.engines.common.protocol import ToolSpec
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_length import clip
from core.control.tools import repo_mcp_servers
from core.control.tools.arguments import as_object
from core.control.tools.repo_mcp_servers import RepositoryServer
from core.control.tools.tool import ToolUse, TurnContext, called_wrongly, no_such_arguments
from core.team.agents import mcp_grants

LONGEST_NAME = 50  # providers take 64, and engines put a prefix in front
LONGEST_RESULT = 24_000
_MORE_ARGUMENTS = ("additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref", "then")


@dataclass(frozen=True)
class FurtherTool:
    spec: ToolSpec
    own_name: str
    connection: Connection
    in_repository: RepositoryServer | None = None

    async def run(self, use: ToolUse, given: Mapping[str, Any] | str) -> str:
        arguments = as_object(given, self.spec.name)
        self._refuse_unknown(arguments)
        if self.in_repository:
            await self.in_repository.catch_up()
        await use.begin()
        try:
            seconds = use.context.machine.settings.command_seconds
            result = await self.connection.call(self.own_name, dict(arguments), seconds)
        except Refusal as refusal:
            raise Refusal(f"{refusal}{await self._hindrance()}") from None
        use.images.extend([await images.shrunk(each.data) for each in result.images[: images.MOST_AT_ONCE]])
        text = await use.keep(well_formed(clip(result.text, LONGEST_RESULT)) + await self._hindrance())
        if result.failed:
            raise Refusal(text)
        return text

    def _refuse_unknown(self, arguments: Mapping[str, Any]) -> None:
        """Unless its schema has room for more than it names."""
        schema = self.spec.parameters
        known = schema.get("properties")
        if isinstance(known, dict) and known and all(schema.get(word, False) is False for word in _MORE_ARGUMENTS):
            unknown = [name for name in arguments if name not in known]
            if unknown:
                raise called_wrongly(self.spec.name, [no_such_arguments(unknown, known)])

    async def _hindrance(self) -> str:
        note = await self.in_repository.what_hindered() if self.in_repository else ""
        return f"\n\n[From pocketcrew] {note}" if note else ""


async def tools_of(context: TurnContext) -> dict[str, FurtherTool]:
    """Each is named after its server, in the characters that every engine leaves as they are."""
    found = {}

    def add(server: str, tools: list[ToolSpec], connection: Connection, own: RepositoryServer | None = None) -> None:
        for spec in tools:
            name = re.sub(r"[^A-Za-z0-9]+", "_", f"{server}_{spec.name}")[:LONGEST_NAME]
            found[name] = FurtherTool(replace(spec, name=name), spec.name, connection, own)

    for name, own, tools in await repo_mcp_servers.of(context) if context.kind == "builder" else []:
        add(name, tools, own.connection, own)
    for each in await mcp_grants.given_to(context.lease.agent):
        add(each.name, each.tools, Connection(context.machine.settings.home, each.address))
    return found
