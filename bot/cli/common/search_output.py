"""What `kb search`, `kb index` and `issue similar` share."""

import sys

import click

from core.base.search.index_entries import Progress

WORTH_TELLING = 100
TEXT = click.argument("text", nargs=-1, required=True)
LIMIT = click.option("--limit", type=int, default=10, show_default=True, help="How many to show.")


def progress_lines(*, quiet: bool) -> Progress:
    """One line that changes at a terminal, and elsewhere a line for each tenth."""
    told: set[tuple[str, int]] = set()

    def tell(what: str, done: int, total: int) -> None:
        line, tenth = f"Indexing {what}: {done:,} of {total:,}", (what, done * 10 // max(total, 1))
        if sys.stderr.isatty():
            click.echo(f"\r\x1b[K{line if done < total else ''}", err=True, nl=False)
        elif done and total >= WORTH_TELLING and tenth not in told and not quiet:
            told.add(tenth)
            click.echo(line, err=True)

    return tell


def clear_progress() -> None:
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)


def remark(note: str) -> None:
    if note:
        click.echo(note, err=True)
