"""The subprocess that outlines files."""

from core.base.system.helper_process import Report, serve
from core.knowledge.outlines.file_outline import outline


def _answer(files: list[list[str]], report: Report) -> list[str]:
    return [outline(path, text).dump() for path, text in files]


if __name__ == "__main__":
    serve(_answer)
