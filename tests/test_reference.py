import subprocess
import sys

import click

from bot.cli import main
from core.base.system.settings import Settings
from tests import reference
from tests.product import PROGRAM


def test_the_reference_page_is_what_the_code_would_write():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run: python -m tests.reference"


def test_help_has_each_commands_own_summary_and_imports_none_of_them():
    assert main.SUMMARIES.read_text(encoding="utf-8") == reference.summaries(), "run: python -m tests.reference"
    done = subprocess.run([sys.executable, "-X", "importtime", PROGRAM, "--help"], capture_output=True, text=True)
    assert "File, find, change" in done.stdout
    assert "bot.cli.main" in done.stderr and "pydantic" not in done.stderr and "piccolo" not in done.stderr


def every_command(group):
    context = click.Context(group)
    for name in group.list_commands(context):
        yield (command := group.get_command(context, name))
        if isinstance(command, click.Group):
            yield from every_command(command)


def test_every_command_option_and_setting_says_what_it_is_for():
    commands = list(every_command(main.cli))
    options = [(each.name, option) for each in commands for option in each.params if isinstance(option, click.Option)]
    assert [each.name for each in commands if not each.help] == []
    assert [f"{name} {option.opts[0]}" for name, option in options if not (option.help or option.hidden)] == []
    assert [name for name, field in Settings.model_fields.items() if not field.description] == []
