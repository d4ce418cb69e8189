"""The `pocketcrew` command. Each command's module is imported only when it is wanted."""

import importlib
import os
import sys
from pathlib import Path

import click

from core.base.system import worker_home
from core.base.system.imports import lasting_imports
from core.base.system.refusal import Refusal
from core.base.system.telemetry import OPT_OUTS

TOPICS = {
    "Start here": {"setup": "setup", "up": "up", "demo": "demo.demo_run", "doctor": "doctor"},
    "Every day": {
        "say": "say",
        "status": "status",
        "attention": "status",
        "ask": "ask",
        "web": "web",
        "pause": "pause",
        "resume": "pause",
        "stop": "pause",
    },
    "Issues and changes": {
        "issue": "issue.commands",
        "take": "takeover",
        "give": "takeover",
        "adopt": "takeover",
        "sessions": "takeover",
        "undo": "undo",
        "prove": "prove",
    },
    "The team": {
        "team": "team",
        "agent": "agent",
        "role": "role",
        "seat": "seat",
        "mail": "mail",
        "people": "people",
        "workspace": "workspace",
        "source": "source",
    },
    "Models and spending": {
        "account": "account",
        "eval": "evaluation.eval_command",
        "forge": "forge",
        "budget": "budget",
        "cost": "cost",
    },
    "Standing orders": {"schedule": "schedule", "watch": "watch", "goal": "goal"},
    "Knowledge and speech": {"kb": "kb", "memory": "memory", "skill": "skill", "voice": "voice"},
    "Permissions": {"rule": "rule", "mcp": "mcp"},
    "Deployment": {
        "service": "service.commands",
        "worker": "worker",
        "hub": "hub",
        "backup": "backup",
        "restore": "backup",
    },
}
"""The headings of `--help`, and under each its commands with their modules."""
MODULES = {name: module for topic in TOPICS.values() for name, module in topic.items()}
ON_A_WORKER = (
    "worker",
    "service",
    "account",
    "forge",
    "status",
    "attention",
    "pause",
    "resume",
    "stop",
    "cost",
    "prove",
)
"""The rest need what only the main machine has: the user's repositories, sent files, or the chat."""
SUMMARIES = Path(__file__).with_name("command_summaries.txt")
"""So that `--help` need not import every command. `python -m tests.reference` writes it from their docstrings."""
LONGEST_SUMMARY = 200
WSL_STEPS = (
    "pocketcrew runs on Windows inside WSL: run `wsl --install` in PowerShell as administrator, restart, open Ubuntu, "
    "and clone pocketcrew and your repository there."
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        with lasting_imports():
            command: click.Command = getattr(importlib.import_module(f"bot.cli.{MODULES[cmd_name]}"), cmd_name)
        _sum_up(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, MODULES))
        summaries = dict(line.split(" ", 1) for line in SUMMARIES.read_text(encoding="utf-8").splitlines())
        for topic, names in TOPICS.items():
            with formatter.section(topic):
                formatter.write_dl([(f"{name:{width}}", summaries[name]) for name in names])


def _sum_up(command: click.Command) -> None:
    """A list of commands shows the whole first sentence of each, which click would cut off at the margin."""
    command.short_help = command.get_short_help_str(limit=LONGEST_SUMMARY)
    for each in command.commands.values() if isinstance(command, click.Group) else ():
        _sum_up(each)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="`pocketcrew COMMAND --help` tells more of each.",
)
@click.version_option(package_name="pocketcrew")
@click.pass_context
def cli(context: click.Context) -> None:
    """A team of AI coding agents on your own machine, steered from your phone."""
    from core.base.system.logs import keep_terminal_plain
    from core.base.system.settings import state_folder

    keep_terminal_plain()
    if context.invoked_subcommand not in ON_A_WORKER and worker_home.worker_of(state_folder()):
        raise Refusal(f"This machine is a worker: run `pocketcrew {context.invoked_subcommand}` on the main machine.")


def main() -> None:
    if sys.platform in ("win32", "cygwin"):
        sys.exit(WSL_STEPS)
    os.environ.update(OPT_OUTS)
    try:
        sys.exit(cli(prog_name="pocketcrew", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        _fail(f"{error.format_message()} See `{error.ctx.command_path if error.ctx else 'pocketcrew'} --help`.", 2)
    except Refusal as refusal:
        _fail(str(refusal), 1)
    except click.Abort:
        sys.exit(130)
    except Exception as error:
        from bot.cli.common.failure_text import in_words

        _fail(in_words(error), 1)


def _fail(message: str, status: int) -> None:
    click.echo(" ".join(message.split()), err=True)
    sys.exit(status)
