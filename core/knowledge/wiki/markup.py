"""Links, tags and headings in a page's Markdown. Nothing inside code counts."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote

from core.knowledge.wiki import titles

_FENCE = re.compile(r"[ \t>]*(`{3,}(?=[^`]*$)|~{3,})(.*)")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`).{1,300}?(?<!`)\1(?!`)")
_WIKILINK = re.compile(r"\[\[([^\[\]\n]{1,1000})\]\]")
_MARKDOWN_LINK = re.compile(r"(?<![!\[])\[([^\[\]\n|]{1,300})\]\((<[^<>\n]{1,500}>|[^()\s]{1,500})\)")
_TAG = re.compile(r"(?<!\S)#([\w/-]{1,100})")
_BEFORE_A_HEADING = re.compile(r"(?!(?<=\s)#[0-9])#(?![\s/]|$)")
"""Not the # of `C# notes`, `F#` or `Bug #12`, which is part of a title."""
_HEADING = re.compile(r"^(#{1,6})[ \t]+(.+)", re.MULTILINE)


@dataclass(frozen=True)
class Link:
    """`[[target#heading|label]]`. With no target it stays on its page."""

    target: str
    heading: str = ""
    label: str = ""
    bar: str = "|"
    """In a table it is escaped."""

    @staticmethod
    def parse(inside: str) -> "Link":
        address, _, label = inside.partition("|")
        target, heading, *_ = *_BEFORE_A_HEADING.split(address.removesuffix("\\"), maxsplit=1), ""
        return Link(target.strip(), heading.strip(), label.strip(), "\\|" if address.endswith("\\") else "|")

    def to(self, target: str) -> "Link":
        """The same words, leading elsewhere."""
        return replace(self, target=target, label=self.label or self.target)

    def __str__(self) -> str:
        return (
            f"[[{self.target}{'#' if self.heading else ''}{self.heading}{self.bar if self.label else ''}{self.label}]]"
        )


def links(text: str) -> list[Link]:
    return [Link.parse(text[slice(*match.span(1))]) for match in _WIKILINK.finditer(_without_code(text))]


def targets(text: str) -> list[str]:
    return list(dict.fromkeys(titles.key(link.target) for link in links(text) if link.target))


def relink(text: str, change: Callable[[Link], Link | str | None]) -> str:
    """A link for which `change` gives None is left exactly as it was."""
    return _replace(_WIKILINK, text, lambda inside: change(Link.parse(inside)))


def retarget(text: str, moved: dict[str, str]) -> str:
    """`moved` gives a title for the key of each target that is to change."""
    return relink(text, lambda link: replace(link, target=to) if (to := moved.get(titles.key(link.target))) else None)


def with_wikilinks(text: str, path: str, title_of: Callable[[str], str | None]) -> str:
    """Turn the relative Markdown links of the file at `path` into wikilinks, where `title_of` knows their file."""

    def change(label: str, address: str) -> Link | None:
        target, heading = _locate(path, address)
        title = title_of(target) if target else None
        return Link(title, titles.linkable(heading), label) if title else None

    return _replace(_MARKDOWN_LINK, text, change)


def linked_paths(text: str, path: str) -> list[str]:
    found = (_locate(path, match[2])[0] for match in _MARKDOWN_LINK.finditer(_without_code(text)))
    return list(dict.fromkeys(filter(None, found)))


def tags(text: str) -> list[str]:
    """`#12` is an issue, not a tag."""
    found = _TAG.findall(_WIKILINK.sub("_", _without_code(text)))
    return [tag for tag in found if not tag.replace("-", "").replace("/", "").isdigit()]


def headings(text: str) -> list[str]:
    return [name for _, name, _ in _headings(text)]


def section(text: str, heading: str) -> str | None:
    """From that heading to the next that is as high."""
    found = list(_headings(text))
    for place, (level, name, start) in enumerate(found):
        if _slug(name) == _slug(heading.rpartition("#")[2]):
            return text[start : next((at for depth, _, at in found[place + 1 :] if depth <= level), None)].strip()
    return None


def as_words(text: str) -> str:
    """For a reader who cannot follow wikilinks."""
    return relink(text, lambda link: link.label or link.target or link.heading)


def _headings(text: str) -> Iterator[tuple[int, str, int]]:
    for match in _HEADING.finditer(_without_code(text)):
        yield len(match[1]), text[slice(*match.span(2))].strip(), match.start()


def _slug(heading: str) -> str:
    return re.sub(r"[\W_]", "", titles.key(heading))


def _locate(path: str, address: str) -> tuple[str, str]:
    target, _, heading = address.strip("<>").partition("#")
    if not target or ":" in target:
        return "", ""
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(target))).lstrip("/"), unquote(heading)


def _replace(pattern: re.Pattern[str], text: str, change: Callable[..., Link | str | None]) -> str:
    pieces, done = [], 0
    for match in pattern.finditer(_without_code(text)):
        new = change(*(text[start:end] for start, end in match.regs[1:]))
        if new is not None:
            pieces += [text[done : match.start()], str(new)]
            done = match.end()
    return "".join(pieces) + text[done:]


def _without_code(text: str) -> str:
    """As long as `text`, so that a place in one is the same place in the other."""
    lines, fence = text.split("\n"), ""
    for number, line in enumerate(lines):
        mark = _FENCE.match(line)
        if fence or mark:
            lines[number] = "\0" * len(line)
            if mark and (not fence or (mark[1].startswith(fence) and not mark[2].strip())):
                fence = "" if fence else mark[1]
        elif "`" in line:
            lines[number] = _CODE_SPAN.sub(lambda span: "\0" * len(span[0]), line)
    return "\n".join(lines)
