"""Gets the outlines of files, from the subprocess wherever that takes parsing."""

from core.base.system import priority
from core.base.system.helper_process import Worker, WorkerDied
from core.knowledge.outlines import file_outline, prose
from core.knowledge.outlines.shapes import Import, Outline
from core.knowledge.source_files.skip_rules import is_doc
from core.knowledge.wiki import front_matter, markup

IDLE_SECONDS = 5
PATIENCE_SECONDS = 60


def new_parser() -> Worker:
    return Worker(
        "core.knowledge.outlines.parser_process", "The parser", idle_seconds=IDLE_SECONDS, niceness=priority.BEHIND
    )


async def outlines(parser: Worker, texts: dict[str, str]) -> dict[str, Outline]:
    found, to_parse = {}, []
    for path, text in texts.items():
        if is_doc(path):
            found[path] = _of_document(path, text)
        elif file_outline.takes_parsing(path):
            to_parse.append((path, text))
        else:
            found[path] = file_outline.outline(path, text)
    return found | await _parsed(parser, to_parse)


async def _parsed(parser: Worker, files: list[tuple[str, str]]) -> dict[str, Outline]:
    """A file that brings the parser down costs only its own outline."""
    try:
        answers = await parser.ask(files, patience=PATIENCE_SECONDS) if files else []
    except WorkerDied:
        if len(files) == 1:
            return {files[0][0]: Outline(is_damaged=True)}
        return await _parsed(parser, files[: len(files) // 2]) | await _parsed(parser, files[len(files) // 2 :])
    return {path: Outline.load(answer) for (path, _), answer in zip(files, answers, strict=True)}


def _of_document(path: str, text: str) -> Outline:
    text = front_matter.split(text)[1].strip()
    linked = [Import([target], "exact") for target in markup.linked_paths(text, path)]
    return Outline(summary=prose.of_document(text), imports=linked, text=text)
