"""The tools of the MCP servers that an agent has been given, for one turn."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from core.base.engines import images
from core.base.engines.mcp_servers import Connection
from core.base.engines.protocol import ToolSpec
from core.base.system.clipping import clip
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.control.actions import trusting
from core.control.tools.tool import Desk, Use
from core.team import tool_servers

LONGEST_NAME = 50  # providers take 64, and engines put a prefix in front
LONGEST_RESULT = 24_000


@dataclass(frozen=True)
class FurtherTool:
    spec: ToolSpec
    own_name: str
    connection: Connection

    async def run(self, use: Use, given: Mapping[str, Any] | str) -> str:
        try:
            arguments = json.loads(given or "{}") if isinstance(given, str) else given
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, Mapping):
            raise Refusal(f"{self.spec.name} takes its arguments as an object. Mend the call.")
        await use.begin()
        result = await self.connection.call(self.own_name, dict(arguments), use.desk.machine.settings.command_seconds)
        use.images.extend([await images.shrunk(each.data) for each in result.images[: images.MOST_AT_ONCE]])
        text = await use.keep(well_formed(clip(result.text, LONGEST_RESULT)))
        if result.failed:
            raise Refusal(text)
        return text


async def tools_of(desk: Desk) -> dict[str, FurtherTool]:
    """Each is named after its server, in the characters that every engine leaves as they are."""
    found = {}
    own = await trusting.servers(desk.machine, desk.sources, desk.source) if desk.kind == "builder" else []
    given = [(each.name, each.address, each.tools) for each in await tool_servers.given_to(desk.lease.agent)]
    for server, address, tools in [*own, *given]:
        connection = Connection(desk.machine.settings.home, address)
        for spec in tools:
            name = re.sub(r"[^A-Za-z0-9]+", "_", f"{server}_{spec.name}")[:LONGEST_NAME]
            found[name] = FurtherTool(replace(spec, name=name), spec.name, connection)
    return found
