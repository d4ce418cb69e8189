"""The command line and environment that make Claude Code one of our agents, and nothing more."""

import json
from pathlib import Path

from core.base.engines.common.engine_process import Launch, without_git
from core.base.engines.common.own_questions import may_ask
from core.base.engines.common.protocol import Brief
from core.base.engines.common.token_sizes import SMALL_WINDOW
from core.base.engines.providers.claude_program import claude_environment
from core.base.system.settings import Settings

ASKING = "AskUserQuestion"
TEAM_PREFIX = "mcp__team__"
_READING = ("Read", "Glob", "Grep")
_BUILDING = ("Edit", "Write", "Bash")
_BASH_NOTE = (
    "\n\nEach Bash call starts afresh in your working folder, and what it starts ends with it. Background commands "
    "and /tmp last only until your turn ends."
)
_CACHE_ENDS = "\n__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__\n"
"""Claude Code caches what comes before this line by itself, but only in a prompt that takes the place of its own."""
_FLAGS = (
    *("--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"),
    *(
        "--include-partial-messages",
        "--system-prompt-snapshot=off",
    ),
    *("--permission-mode=manual", "--permission-prompt-tool=stdio"),
    *("--setting-sources=", "--strict-mcp-config", "--disable-slash-commands", "--no-chrome"),
)
_SWITCHED_OFF = (
    # Attachments read files again when they change, unseen by our hooks.
    "ATTACHMENTS",
    *("AUTO_MEMORY", "CLAUDE_MDS", "CRON", "FILE_CHECKPOINTING", "GIT_INSTRUCTIONS"),
    "TERMINAL_TITLE",
)
_VARIABLES = {
    **{f"CLAUDE_CODE_DISABLE_{feature}": "1" for feature in _SWITCHED_OFF},
    "CLAUDE_CODE_ENTRYPOINT": "sdk-py",
    "CLAUDE_CODE_EAGER_FLUSH": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "CLAUDE_CODE_MAX_TOOL_USE_CONCURRENCY": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "ENABLE_TOOL_SEARCH": "false",
    "MAX_MCP_OUTPUT_TOKENS": "100000",
    "MCP_CONNECT_TIMEOUT_MS": "30000",
}


def prepare_launch(program: Path, settings: Settings, brief: Brief, scratch: Path, url: str, bearer: str) -> Launch:
    instructions = scratch / "instructions.md"
    builds = bool(brief.views.writable)
    shared, own = brief.instructions[: brief.shared_length], brief.instructions[brief.shared_length :]
    text = shared + (_BASH_NOTE if builds else "") + (_CACHE_ENDS if shared else "") + own
    instructions.write_text(text, encoding="utf-8", errors="replace")
    team = {"type": "http", "url": url, "headers": {"Authorization": "Bearer ${TEAM_BEARER}"}, "alwaysLoad": True}
    tools = [*_READING, *(_BUILDING if builds else ()), *([ASKING] if may_ask(brief) else [])]
    argv = [
        str(program),
        *_FLAGS,
        f"--tools={','.join(tools)}",
        f"--system-prompt-file={instructions}",
        f"--mcp-config={json.dumps({'mcpServers': {'team': team}})}",
        *(f"--add-dir={view}" for view in brief.views.readable + brief.views.writable if view.is_dir()),
        *([f"--model={brief.model}"] if brief.model else []),
        *([f"--effort={brief.effort}"] if brief.effort else []),
    ]
    env = (
        claude_environment(settings, brief.account)
        | _VARIABLES
        | {"TEAM_BEARER": bearer, "CLAUDE_CODE_TMPDIR": str(scratch)}
        | _sized_for(brief.window)
    )
    return Launch(argv, without_git(env, scratch), brief.views.cwd)


def _sized_for(window: int) -> dict[str, str]:
    """So that it compacts in time on another server. Told of a small window, it would refuse even to begin."""
    sizes = {"CONTEXT": window, "OUTPUT": min(window // 8, 32_000)} if window >= SMALL_WINDOW else {}
    return {f"CLAUDE_CODE_MAX_{name}_TOKENS": str(size) for name, size in sizes.items()}
