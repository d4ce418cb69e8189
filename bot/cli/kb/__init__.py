"""`kb`."""

import click

from bot.cli.kb import export, index, pages
from bot.cli.kb.search import search

kb = click.Group("kb", help="The wiki, and the search over it and the sources.")
for command in (index.index, search, *pages.COMMANDS, export.export, export.import_notes):
    kb.add_command(command)
