"""The subprocess that outlines files."""

from core.base.system.helper_process import Report, serve
from core.knowledge.outlines import languages, prose, syntax
from core.knowledge.outlines.shapes import Outline


def outline(path: str, text: str) -> Outline:
    """A file that cannot be made sense of is still a file of the source."""
    try:
        if not (language := languages.of(path)):
            from core.knowledge.outlines import manifests

            found = Outline(manifest=manifests.read(path, text))
        elif language in syntax.GRAMMARS:
            found = syntax.outline(path, text)
        else:
            found = Outline(summary=prose.of_opening_comment(text))
    except (ValueError, SyntaxError, TypeError, AttributeError, LookupError, RecursionError):
        found = Outline(is_damaged=True)
    found.is_program |= text.startswith(("#!/", "#! /")) or path.endswith("__main__.py")
    return found


def _answer(files: list[list[str]], report: Report) -> list[str]:
    return [outline(path, text).dump() for path, text in files]


if __name__ == "__main__":
    serve(_answer)
