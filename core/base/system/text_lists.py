"""Lists that stay short enough for a phone."""

from collections.abc import Sequence

MOST_LINES = 12


def section(heading: str, lines: list[str], left_out: int = 0) -> str:
    """A heading with a bullet for each line; empty if there are none."""
    if not lines:
        return ""
    left_out += max(len(lines) - MOST_LINES, 0)
    shown = lines[:MOST_LINES] + ([and_more(left_out)] if left_out else [])
    return "\n".join([heading, *(f"• {line}" for line in shown)])


def some_of(names: Sequence[str], most: int) -> str:
    """As "a, b and 3 more"."""
    shown = ", ".join(names[:most])
    return f"{shown} {and_more(len(names) - most)}" if len(names) > most else shown


def and_more(count: int) -> str:
    return f"and {count:,} more"
