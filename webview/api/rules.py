"""What agents may do without asking."""

from litestar import Router, get, put
from litestar.params import FromPath, JSONBody

from core.control.actions.admin import mcp_acts, rule_acts
from core.control.reports import rule_reports
from core.team.permissions import rule_lines
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, delete, post


class NewRule(Body):
    subject: str
    """The words that a command starts with, or a host."""
    is_host: bool = False
    denies: bool = False
    source: str = ""


class Mode(Body):
    mode: str
    """ask, sandbox, trust or default."""


@get("/rules")
async def list_rules(request: Visit) -> list[rule_lines.RuleLine]:
    return await rule_lines.of(request.workspace.id)


@post("/rules")
async def add_rule(request: Visit, data: JSONBody[NewRule]) -> Done:
    return Done.of(await rule_acts.add_rule(*request.within, **data.model_dump()))


@delete("/rules/{number:int}")
async def forget_rule(request: Visit, number: FromPath[int]) -> Done:
    return Done.of(await rule_acts.forget_rule(*request.within, number))


@get("/modes")
async def list_modes(request: Visit) -> list[rule_reports.ModeLine]:
    return await rule_reports.mode_lines(request.workspace.id, request.settings)


@put("/agents/{name:str}/mode")
async def set_mode(request: Visit, name: FromPath[str], data: JSONBody[Mode]) -> Done:
    """It binds the agent and all beneath it."""
    return Done.of(await rule_acts.set_mode(*request.within, name, data.mode, request.settings))


@delete("/mcp-servers/{name:str}")
async def remove_server(request: Visit, name: FromPath[str]) -> Done:
    return Done.of(await mcp_acts.remove_server(*request.within, name))


router = Router(
    "/", route_handlers=[list_rules, add_rule, forget_rule, list_modes, set_mode, remove_server], tags=["permissions"]
)
