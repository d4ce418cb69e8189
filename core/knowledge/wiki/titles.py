"""Titles, and the names by which a link finds a page."""

import re
import unicodedata
from collections.abc import Iterable

from core.base.system.refusal import Refusal
from core.base.system.text import well_formed

LONGEST_TITLE = 200
LONGEST_KEY = 500

# These would end a link. Their wide forms read the same, and `key` folds them back.
_LINKABLE = str.maketrans("[]|#^`\\", "［］｜＃＾｀＼")
_OF_A_MEMORY = re.compile(r"(decision|learning|memory) [0-9]+")


def linkable(title: str) -> str:
    printable = "".join(each if each.isprintable() else " " for each in well_formed(title))
    return " ".join(unicodedata.normalize("NFC", printable).translate(_LINKABLE).split())


def valid(title: str) -> str:
    title = linkable(unbracketed(title))
    if not 0 < len(title) <= LONGEST_TITLE:
        raise Refusal(f"A page's title takes 1 to {LONGEST_TITLE} characters.")
    if not key(title):
        raise Refusal(f"No link could lead to a page called {title}: add a word.")
    if _OF_A_MEMORY.fullmatch(key(title)):
        raise Refusal(f"{title} is the name of a memory, and cannot be a page's: add a word or two.")
    return title


def unbracketed(title: str) -> str:
    title = title.strip()
    return title[2:-2].partition("|")[0] if title.startswith("[[") and title.endswith("]]") else title


def key(name: str) -> str:
    folded = " ".join(unicodedata.normalize("NFKC", well_formed(name)).casefold().split())
    return folded.strip("/").removesuffix(".md")[-LONGEST_KEY:]


def endings(title: str) -> list[str]:
    """As in Obsidian, `a/b/c` is also found as `b/c` and as `c`."""
    parts = key(title).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def names(title: str, aliases: Iterable[str]) -> list[str]:
    """The title's own key comes first."""
    return list(dict.fromkeys([*endings(title), *map(key, aliases)]))
