"""The outline of one file that is not a document."""

from core.knowledge.outlines import languages, manifests, prose
from core.knowledge.outlines.shapes import Outline


def takes_parsing(path: str) -> bool:
    """Of any other file, only the opening is read."""
    return languages.of(path) in languages.WITH_A_GRAMMAR or manifests.reader_of(path) is not None


def outline(path: str, text: str) -> Outline:
    """A file that cannot be made sense of is still a file of the source."""
    try:
        if not (language := languages.of(path)):
            found = Outline(manifest=manifests.read(path, text))
        elif language in languages.WITH_A_GRAMMAR:
            from core.knowledge.outlines import syntax

            found = syntax.outline(path, text)
        else:
            found = Outline(summary=prose.of_opening_comment(text))
    except (ValueError, SyntaxError, TypeError, AttributeError, LookupError, RecursionError):
        found = Outline(is_damaged=True)
    found.is_program |= text.startswith(("#!/", "#! /")) or path.endswith("__main__.py")
    return found
