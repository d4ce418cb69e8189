import sys

import click

from bot.cli.common.screen import show_wrapped


def test_prose_is_wrapped_only_at_a_terminal_and_a_command_stays_whole(capsys, monkeypatch):
    advice = "No phone is paired, so run `pocketcrew up --pair` for a code."
    monkeypatch.setenv("COLUMNS", "40")
    show_wrapped(advice, "  ")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    show_wrapped(advice, "  ")
    lines = click.unstyle(capsys.readouterr().out).splitlines()
    assert lines == [advice, "No phone is paired, so run", "  `pocketcrew up --pair` for a code."]
