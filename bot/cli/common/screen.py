"""Prints for people at a terminal."""

import re
import shutil
import sys
import textwrap
from typing import Any

import click

from bot.chat.render.rich_text import show_invisible
from core.team.messages.asks import Ask
from core.team.workspace.events import Event

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_COMMAND = re.compile(r"`[^`]+`")


def show(text: str = "", *, bold: bool = False) -> None:
    """Models' words are printed too, so nothing in `text` may steer the terminal."""
    click.secho(_harmless(text), bold=bold or None)


def show_wrapped(text: str, indent: str = "") -> None:
    """Prose, which a terminal would break in mid-word. A `command` or an address stays whole, to be copied."""
    if not sys.stdout.isatty():
        return show(text)
    wrapper = textwrap.TextWrapper(
        shutil.get_terminal_size().columns, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    lines = (_COMMAND.sub(lambda match: match[0].replace(" ", "\0"), line) for line in _harmless(text).split("\n"))
    return show("\n".join(map(wrapper.fill, lines)).replace("\0", " "))


def show_table(rows: list[dict[str, Any]]) -> None:
    """Only a terminal gets long cells wrapped: a program that reads the output wants a row on a line."""
    from bot.cli.common import table_layout

    heading = [name.replace("_", " ") for name in rows[0]]
    cells = [[_harmless("" if value is None else str(value)).expandtabs() for value in row.values()] for row in rows]
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    first, *rest = table_layout.laid_out([heading, *cells], width)
    click.secho(first, bold=True)
    click.echo("\n".join(rest))


def show_card(ask: Ask, *, with_command: bool = True) -> None:
    card = ask.card
    show(f"┌ {card.title}", bold=True)
    body = "\n\n".join(filter(None, [card.text, show_invisible(card.code)]))
    show(textwrap.indent(body, "│ ", lambda line: True))
    buttons = "  ".join(f"[{option.label}]" for option in card.options)
    show(f"└ {buttons}" + (f"\n  To answer: pocketcrew ask answer {ask.id} BUTTON" if with_command else ""))


async def show_event(event: Event, *, with_command: bool = True) -> None:
    if event.kind in ("ask", "ask_changed"):
        show_card(await Ask.get(event.ask), with_command=with_command)
    elif event.kind == "ask_closed":
        ask = await Ask.get(event.ask)
        show(f"{ask.card.title} → {ask.outcome}")
    elif event.kind == "file":
        show(f"{event.author}: {event.text} ({event.path})")
    elif event.kind in ("reply", "notice", "progress", "trouble"):
        show(f"{event.author}: {event.text}" if event.author else event.text)


def _harmless(text: str) -> str:
    return _CONTROL.sub(lambda match: show_invisible(match[0]), text.replace("\r\n", "\n"))
