"""The agents that speak the Agent Client Protocol, and how each is started."""

import re
import shlex
from dataclasses import dataclass

from core.base.engines.common.engine_process import locate
from core.base.engines.common.protocol import EngineFailure
from core.base.system.settings import Settings

OWN_TOOLS = (
    "It has file and shell tools of its own, which pocketcrew cannot confine, so an owner is asked on a card before "
    "it first starts."
)


@dataclass(frozen=True)
class Preset:
    title: str
    command: str
    """With its variables in front, as in a shell."""
    variables: str
    """Matches the names that it gets from our environment."""
    install: str
    caution: str = ""
    is_confined: bool = False
    """Whether we can switch its own tools off."""


PRESETS = {
    "opencode": Preset(
        "opencode",
        "opencode acp",
        r"OPENCODE_(CONFIG|CONFIG_DIR|DISABLE_\w+)|\w+_API_KEY|(?i:npm_config_\w+)",
        "install it with `npm install -g opencode-ai`, and sign in with `opencode auth login`",
        is_confined=True,
    ),
    "antigravity": Preset(
        "Antigravity",
        "agy_acp_server.par --uid=",
        r"(GEMINI|GOOGLE)_\w+",
        "put Google's agy_acp_server.par on your PATH",
        f"This preset is untried. Google's terms may not allow other programs to use your plan. {OWN_TOOLS}",
    ),
    "muse": Preset(
        "Muse Code",
        "MUSE_EXPERIMENTAL_ACP=on muse acp",
        r"(MUSE|META)_\w+",
        "install `muse`, and sign in with it",
        f"This preset is untried. {OWN_TOOLS}",
    ),
    "acp": Preset("ACP agent", "", r"\w+_API_KEY", "set POCKETCREW_ACP_COMMAND to what starts it", OWN_TOOLS),
}


def unconfined_command(settings: Settings, engine: str) -> str:
    """What starts an engine whose own tools we cannot switch off; empty for any other. A key among its variables is
    left out, since this is shown."""
    preset = PRESETS.get(engine)
    if preset is None or preset.is_confined:
        return ""
    try:
        command_of(settings, engine)
    except EngineFailure:  # it cannot start, and its turn will say why
        return ""
    return re.sub(
        r"""(?i)(\w*(?:key|token|secret|password)\w*[= ])("[^"]*"|'[^']*'|\S+)""",
        r"\1…",
        preset.command or settings.acp_command,
    )


def command_of(settings: Settings, engine: str) -> tuple[list[str], dict[str, str]]:
    """The program's full path with its arguments, and the variables that its command line sets."""
    preset, env = PRESETS[engine], {}
    try:
        words = shlex.split(preset.command or settings.acp_command)
    except ValueError as error:
        raise EngineFailure(f"POCKETCREW_ACP_COMMAND cannot be read: {str(error).lower()}.", passing=False) from None
    while words and (name := words[0].partition("=")[0]).isidentifier() and name != words[0]:
        env[name] = words.pop(0).partition("=")[2]
    if not words or (program := locate(words[0])) is None:
        raise EngineFailure(f"{preset.title} was not found: {preset.install}.", passing=False)
    return [str(program), *words[1:]], env
