"""Lays text out in columns. Rich's own table takes seconds over ten thousand rows."""

import textwrap
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

GAP = "  "
NARROWEST = 2
"""The width of one East Asian character."""


def laid_out(rows: list[list[str]], width: int | None) -> list[str]:
    """Each row as its lines. To fit `width`, the widest columns give way."""
    widths = [max(cell_len(line) for cell in column for line in cell.split("\n")) for column in zip(*rows, strict=True)]
    widest = max(widths)
    if width:
        room, widest = width - len(GAP) * (len(widths) - 1), min(widest, width)
        while widest > NARROWEST and sum(min(each, widest) for each in widths) > room:
            widest -= 1
    widths = [min(each, widest) for each in widths]
    return [_row(row, widths) for row in rows]


def _row(cells: list[str], widths: list[int]) -> str:
    lines = []
    for parts in zip_longest(*map(_wrapped, cells, widths), fillvalue=""):
        padded = (part + " " * (width - cell_len(part)) for part, width in zip(parts, widths, strict=True))
        lines.append(GAP.join(padded).rstrip())
    return "\n".join(lines)


def _wrapped(cell: str, width: int) -> list[str]:
    lines = []
    for line in cell.split("\n"):
        if cell_len(line) <= width:
            lines.append(line)
            continue
        for part in textwrap.wrap(line, width, break_on_hyphens=False):  # which counts a wide character as one
            lines += [part] if cell_len(part) <= width else chop_cells(part, width)
    return lines
