"""What `kb search` and `issue similar` share."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from core.base.search.index_entries import Progress

TEXT = click.argument("text", nargs=-1, required=True)
LIMIT = click.option("--limit", type=int, default=10, show_default=True, help="How many to show.")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import Progress as Bars

    console = Console(stderr=True)
    with Bars(console=console, transient=True, disable=not console.is_terminal) as bars:
        bar = bars.add_task("Getting ready", total=None)
        yield lambda what, done, total: bars.update(bar, description=f"Indexing {what}", completed=done, total=total)


def remark(note: str) -> None:
    if note:
        click.echo(note, err=True)
