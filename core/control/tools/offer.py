"""Which tools each kind of role gets, and the one way in which they are called."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cache

from core.base.engines.common.protocol import ToolCall, ToolResult
from core.base.system.refusal import Refusal
from core.control.tools import (
    ahead,
    exchanging,
    fetching,
    files,
    forging,
    history,
    issues,
    knowing,
    linking,
    searching,
    sending,
    shell,
    staff,
    team,
)
from core.control.tools.further import FurtherTool
from core.control.tools.tool import Desk, Tool, Use
from core.team.turns import call_ledger

INTERRUPTED = (
    "This call was interrupted before its result was stored, and it has not been run again. It may have done all, "
    "part or none of its work: find out which before you repeat it."
)

Functions = tuple[Callable[..., Awaitable[str]], ...]

_EVERYONE: Functions = (issues.read_issues, sending.send_file, searching.search_knowledge)
_TALKING: Functions = (team.send_mail, team.read_thread, team.ask_human, issues.note_issue, ahead.watch)
_GIT: Functions = (history.git_status, history.git_diff, history.git_log)
_BY_KIND: dict[str, Functions] = {
    "manager": (
        *(issues.create_issue, issues.spawn_agent, issues.update_issue, issues.cancel_issue, issues.propose_plan),
        *(staff.read_team, staff.hire_agent, staff.change_agent, staff.ask_for_credits),
    ),
    "builder": (team.submit_work,),
    "reviewer": (team.submit_review,),
    "scout": (fetching.fetch_page,),
}
_CEO: Functions = (staff.propose_team, staff.propose_role, exchanging.import_issues, exchanging.export_issues)
_CEO += (ahead.propose_schedule, ahead.set_goal, linking.link_github)
_READING: Functions = (files.read_file, files.search_files)
_WRITING: Functions = (files.write_file, files.edit_file, shell.run_command)


@cache
def offered(
    kind: str, *, outside: bool, aside: bool = False, is_ceo: bool = False, forges: bool = False
) -> dict[str, Tool]:
    """`outside` is for an engine that brings its own file and shell tools. Those cannot edit every encoding."""
    ours = () if outside else _READING
    if kind == "builder":
        ours += (files.edit_file,) if outside else _WRITING
    talking = () if aside else _TALKING
    ours += knowing.BY_KIND[kind] + (forging.forge, forging.forge_take_over) * forges
    return {
        function.__name__: Tool(function)
        for function in _BY_KIND[kind] + _CEO * is_ceo + _EVERYONE + talking + _GIT + ours
    }


async def call_tool(
    desk: Desk, tools: Mapping[str, Tool | FurtherTool], call: ToolCall, unread_kinds: Callable[[], Awaitable[set[str]]]
) -> ToolResult:
    if earlier := await call_ledger.find(desk.lease.agent.id, call.key):
        return ToolResult(INTERRUPTED, failed=True) if earlier.result is None else ToolResult(earlier.result)
    if "stop" in await unread_kinds():
        return ToolResult("Not run: a person stopped you before this call.", failed=True)
    if call.name not in tools:
        return ToolResult(f"You have no tool called {call.name}. Yours are {', '.join(tools)}.", failed=True)
    use = Use(desk, call.key, call.name, unread_kinds)
    try:
        return ToolResult(await tools[call.name].run(use, call.arguments), images=use.images)
    except Refusal as refusal:
        return ToolResult(str(refusal), failed=True)
    except ValueError as error:  # such as a NUL in a path or a command
        return ToolResult(f"That cannot be done with those arguments: {error}.", failed=True)
    except OSError as error:
        if error.filename is None:
            raise  # the database, not a file
        return ToolResult(f"{error.strerror}: {error.filename}", failed=True)
