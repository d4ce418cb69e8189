"""Which tools each kind of role gets, and the one way in which they are called."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cache

from core.base.engines.common.protocol import ToolCall, ToolResult, no_such_tool
from core.base.system.refusal import Refusal
from core.control.tools import (
    agent_tools,
    attachment_tools,
    browser_tools,
    change_tools,
    code_host_tools,
    command_tools,
    file_tools,
    forge_tools,
    git_tools,
    goal_tools,
    issue_import_tools,
    issue_tools,
    mail_tools,
    memory_tools,
    schedule_tools,
    search_tools,
    shell_tools,
    skill_tools,
    submit_tools,
    team_tools,
    watchdog_tools,
    web_tools,
    wiki_tools,
)
from core.control.tools.mcp_tools import FurtherTool
from core.control.tools.tool import Tool, ToolUse, TurnContext
from core.team.turns import call_ledger

INTERRUPTED = (
    "This call was interrupted before its result was stored, and it has not been run again. It may have done all, "
    "part or none of its work: find out which before you repeat it."
)

NOT_HANDED_IN = (
    "Nothing was handed in, since a call before this one in the same answer failed. Look at its result, mend what is "
    "wrong, and call {name} again."
)

Functions = tuple[Callable[..., Awaitable[str]], ...]

_EVERYONE: Functions = (issue_tools.read_issues, attachment_tools.send_file, search_tools.search_knowledge)
_TALKING: Functions = (
    mail_tools.send_mail,
    mail_tools.read_thread,
    mail_tools.ask_human,
    issue_tools.note_issue,
    watchdog_tools.watch,
)
_GIT: Functions = (git_tools.git_status, git_tools.git_diff, git_tools.git_log)
_BY_KIND: dict[str, Functions] = {
    "manager": (
        *(
            issue_tools.create_issue,
            agent_tools.spawn_agent,
            issue_tools.update_issue,
            issue_tools.cancel_issue,
            issue_tools.propose_plan,
        ),
        *(team_tools.read_team, agent_tools.hire_agent, agent_tools.change_agent, team_tools.ask_for_credits),
        change_tools.read_change,
    ),
    "builder": (submit_tools.submit_work, web_tools.fetch_page),
    "reviewer": (submit_tools.submit_review,),
    "scout": (web_tools.fetch_page, change_tools.read_change),
}
_KNOWLEDGE_BY_KIND: dict[str, Functions] = {
    "manager": (wiki_tools.read_page, wiki_tools.write_page, memory_tools.record_decision, memory_tools.update_state),
    "builder": (wiki_tools.read_page, wiki_tools.write_page, memory_tools.record_decision),
    "reviewer": (wiki_tools.read_page,),
    "scout": (wiki_tools.read_page, wiki_tools.write_page, skill_tools.propose_skill),
}
_CEO: Functions = (
    team_tools.propose_team,
    team_tools.propose_role,
    issue_import_tools.import_issues,
    issue_import_tools.export_issues,
)
_CEO += (schedule_tools.propose_schedule, goal_tools.set_goal, code_host_tools.link_github)
_READING: Functions = (file_tools.read_file, file_tools.search_files)
_WRITING: Functions = (file_tools.write_file, file_tools.edit_file, shell_tools.run_command)


@cache
def offered(
    kind: str, *, outside: bool, aside: bool = False, is_ceo: bool = False, forges: bool = False, mends: bool = False
) -> dict[str, Tool]:
    """`outside` is for an engine that brings its own file and shell tools. Those cannot edit every encoding."""
    ours = () if outside else _READING
    if kind == "builder":
        ours += (file_tools.edit_file,) if outside else _WRITING
    if kind == "reviewer" and not outside:
        ours += (shell_tools.run_command,)
    if kind in ("builder", "reviewer"):
        ours += (shell_tools.background_output, browser_tools.browser)
    if mends:
        ours += (command_tools.try_commands,)
    talking = () if aside else _TALKING
    ours += _KNOWLEDGE_BY_KIND[kind] + ((forge_tools.forge, forge_tools.forge_take_over) if forges else ())
    return {
        function.__name__: Tool(function)
        for function in _BY_KIND[kind] + (_CEO if is_ceo else ()) + _EVERYONE + talking + _GIT + ours
    }


async def call_tool(
    context: TurnContext,
    tools: Mapping[str, Tool | FurtherTool],
    call: ToolCall,
    unread_kinds: Callable[[], Awaitable[set[str]]],
    *,
    follows_a_failure: bool = False,
) -> ToolResult:
    """`follows_a_failure` says that the model wrote this call together with one that has failed."""
    if earlier := await call_ledger.find(context.lease.agent.id, call.key):
        return ToolResult(INTERRUPTED, failed=True) if earlier.result is None else ToolResult(earlier.result)
    if "stop" in await unread_kinds():
        return ToolResult("Not run: a person stopped you before this call.", failed=True)
    if call.name not in tools:
        return no_such_tool(call.name, tools)
    if follows_a_failure and call.name in submit_tools.NAMES:
        return ToolResult(NOT_HANDED_IN.format(name=call.name), failed=True)
    use = ToolUse(context, call.key, call.name, unread_kinds)
    try:
        text = await tools[call.name].run(use, call.arguments)
        return ToolResult(text, images=use.images, last_words=use.last_words)
    except Refusal as refusal:
        return ToolResult(str(refusal), failed=True)
    except ValueError as error:  # such as a NUL in a path or a command
        return ToolResult(f"That cannot be done with those arguments: {error}.", failed=True)
    except OSError as error:
        if error.filename is None:
            raise  # the database, not a file
        return ToolResult(f"{error.strerror}: {error.filename}", failed=True)
