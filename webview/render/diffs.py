"""A patch's lines in colour."""

from markupsafe import Markup

from core.base.system.patch_files import File, Hunk, Line
from webview.render.syntax_colours import highlighted


def in_colour(file: File, hunk: Hunk) -> list[tuple[Line, Markup]]:
    """Each side is highlighted as the text that it is, so that a string or comment over several lines comes out."""
    old, new = (
        iter(highlighted([line.code for line in hunk.lines if line.sign != other], file.path)) for other in "+-"
    )
    drawn = []
    for line in hunk.lines:
        before = next(old) if line.sign != "+" else Markup()
        drawn.append((line, before if line.sign == "-" else next(new)))
    return drawn
