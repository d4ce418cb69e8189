"""A source as a whole: its files and folders, and what their pages are called."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from core.base.system.text_length import one_line
from core.knowledge.generated.import_targets import Linker
from core.knowledge.outlines import languages
from core.knowledge.outlines.shapes import Outline
from core.knowledge.source_files.skip_rules import is_doc
from core.knowledge.wiki import titles
from core.knowledge.wiki.markup import Link
from core.team.workspace.sources import Source

MOST_FOLDERS = 60


@dataclass(frozen=True)
class Atlas:
    source: Source
    paths: Collection[str]
    notable: dict[str, Outline]

    @cached_property
    def linker(self) -> Linker:
        return Linker(self.paths, self.notable)

    @cached_property
    def children(self) -> dict[str, set[str]]:
        """The paths directly in each folder. The top one is ""."""
        children: defaultdict[str, set[str]] = defaultdict(set)
        for path in self.paths:
            while path and path not in children[folder := path.rpartition("/")[0]]:
                children[folder].add(path)
                path = folder
        return dict(children)

    @cached_property
    def top_folders(self) -> dict[str, int]:
        """Those at the top and those with the most code, each with how many files are beneath it."""
        sizes, code_files = Counter[str](), Counter[str]()
        kinds = Counter((path.rpartition("/")[0], bool(languages.of(path))) for path in self.paths)
        for (folder, is_code), count in kinds.items():
            while folder:
                sizes[folder] += count
                code_files[folder] += count if is_code else 0
                folder = folder.rpartition("/")[0]
        worthy = [folder for folder in sizes if "/" not in folder or code_files[folder] > 1]
        largest = sorted(worthy, key=lambda folder: ("/" in folder, -code_files[folder], folder))[:MOST_FOLDERS]
        return {folder: sizes[folder] for folder in sorted(largest, key=lambda folder: folder.split("/"))}

    def has_page(self, path: str) -> bool:
        return path in self.children or (path in self.paths and bool(is_doc(path) or languages.of(path)))

    def title(self, path: str) -> str:
        return titles.linkable(f"{self.source.name}/{path}") if path else self.overview("layout")

    def overview(self, subject: str = "") -> str:
        return f"{self.source.name} {subject}".strip()

    def link(self, path: str, label: str = "") -> str:
        """Or its name as code, if it has no page."""
        label = (label or path or self.source.name) + ("/" if path in self.children else "")
        return str(Link(self.title(path), label=titles.linkable(label))) if self.has_page(path) else code(label)


def code(text: str) -> str:
    text = one_line(text, 300)
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def bullets(lines: list[str], most: int) -> str:
    rest = [f"- and {len(lines) - most:,} more"] if len(lines) > most else []
    return "\n".join([*(f"- {line}" for line in lines[:most]), *rest])


def section(heading: str, text: str) -> str:
    return f"## {heading}\n\n{text}" if text else ""


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def described(name: str, summary: str) -> str:
    return f"{name}: {summary}" if summary else name
