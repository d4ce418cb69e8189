"""The page of a module, of a document and of a folder."""

import posixpath

from core.knowledge.generated.source_map import Atlas, bullets, code, described, paragraphs, section
from core.knowledge.outlines import languages
from core.knowledge.outlines.shapes import Outline, Symbol
from core.knowledge.source_files.skip_rules import is_doc
from core.knowledge.wiki import markup
from core.knowledge.wiki.generated import Draft

MOST_LISTED = 300
_SPEAK_FOR_THEIR_FOLDER = ("__init__.py", "doc.go", "mod.rs", "lib.rs", "package-info.java", "README.md", "index.md")


def of_files(atlas: Atlas, outlines: dict[str, Outline]) -> list[Draft]:
    return [_of_file(atlas, path, outline) for path, outline in outlines.items()]


def _of_file(atlas: Atlas, path: str, outline: Outline) -> Draft:
    folder = atlas.link(posixpath.dirname(path))
    if is_doc(path):
        text = markup.with_wikilinks(outline.text, path, lambda to: atlas.title(to) if atlas.has_page(to) else None)
        return Draft(atlas.title(path), "doc", path, paragraphs(f"{code(path)}, a document in {folder}", text))
    beside = posixpath.dirname(path) + "/"
    imported = [atlas.link(each, each.removeprefix(beside)) for each in atlas.linker.targets(path, outline.imports)]
    text = paragraphs(
        outline.summary,
        f"{code(path)}, {languages.of(path)}, in {folder}",
        "The parser could not follow all of it, so symbols may be missing." if outline.is_damaged else "",
        section("Imports", bullets(imported, MOST_LISTED)),
        section("Symbols", "\n".join(map(_symbol, outline.symbols))),
    )
    return Draft(atlas.title(path), "module", path, text)


def of_folder(atlas: Atlas, folder: str, summaries: dict[str, str]) -> Draft:
    """`summaries` has those of the files in it."""
    name, above = posixpath.basename, atlas.link(posixpath.dirname(folder))
    inside = sorted(atlas.children[folder])
    text = paragraphs(
        summary_of(folder, summaries),
        f"{code(folder)}, a folder in {above}",
        section(
            "Folders", bullets([atlas.link(each, name(each)) for each in inside if each in atlas.children], MOST_LISTED)
        ),
        section("Files", files_in(atlas, folder, summaries)),
    )
    return Draft(atlas.title(folder), "folder", folder, text)


def files_in(atlas: Atlas, folder: str, summaries: dict[str, str]) -> str:
    files = sorted(each for each in atlas.children.get(folder, ()) if each not in atlas.children)
    lines = [described(atlas.link(each, posixpath.basename(each)), summaries.get(each, "")) for each in files]
    return bullets(lines, MOST_LISTED)


def summary_of(folder: str, summaries: dict[str, str]) -> str:
    return next(filter(None, (summaries.get(f"{folder}/{name}") for name in _SPEAK_FOR_THEIR_FOLDER)), "")


def _symbol(symbol: Symbol) -> str:
    return "  " * symbol.depth + "- " + described(f"{code(symbol.signature)} (line {symbol.line})", symbol.summary)
