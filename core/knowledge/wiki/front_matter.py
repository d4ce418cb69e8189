"""The YAML at the top of a note. Any that cannot be read is only text."""

import re
from dataclasses import dataclass

LONGEST = 10_000
_BLOCK = re.compile(rf"---[ \t]*\n(.{{0,{LONGEST}}}?\n)??(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_STARTS_WITH_A_KEY = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*[\w-]+:(?:\s|$)")


@dataclass(frozen=True)
class Properties:
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()


def split(text: str) -> tuple[str, str]:
    """The front matter with its dashes, and the rest. Prose between two rules is part of the rest."""
    match = _BLOCK.match(text)
    if match and (not (match[1] or "").strip() or _STARTS_WITH_A_KEY.match(match[1]) or fields(text)):
        return match[0], text[match.end() :]
    return "", text


def beyond_tags(text: str) -> str:
    """The front matter as it was typed, unless it has only what a page shows anyway."""
    names = fields(text).keys()
    return "" if names and names <= {"tag", "tags"} else split(text)[0].strip("-. \t\n")


def fields(text: str) -> dict[str, object]:
    if not (match := _BLOCK.match(text)):
        return {}
    import yaml

    try:
        read = yaml.load(match[1] or "", yaml.BaseLoader)  # which makes only strings, lists and mappings
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return {}
    return {str(name).lower(): value for name, value in read.items()} if isinstance(read, dict) else {}


def properties(text: str) -> Properties:
    found = fields(text)
    tags = [word.lstrip("#") for tag in _listed(found.get("tags") or found.get("tag")) for word in tag.split()]
    return Properties(tuple(filter(None, tags)), _listed(found.get("aliases") or found.get("alias")))


def _listed(value: object) -> tuple[str, ...]:
    given = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return tuple(each.strip() for each in given if isinstance(each, str) and each.strip())
