import inspect
import io

import pytest

from bot.cli.common.session import Session
from bot.cli.main import cli


@pytest.fixture
def run(crew, capsys, monkeypatch):
    """A command line, in this process. Gives all that it printed."""

    async def run_line(line, *typed):
        group, name, *words = line.split()
        command = cli.get_command(None, group).get_command(None, name)
        arguments = command.make_context(name, words).params
        session = Session(crew.settings, crew.owner, arguments.pop("workspace_name"), arguments.pop("as_json"))
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{answer}\n" for answer in typed)))
        await inspect.unwrap(command.callback)(session, **arguments)
        return "".join(capsys.readouterr())

    return run_line
