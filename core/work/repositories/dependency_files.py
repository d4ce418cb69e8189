"""A source's manifests and lock files, as a commit has them, and the hosts that they install from."""

import asyncio
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from core.base.sandbox import hosts
from core.base.system.git import Repository
from core.team.workspace.sources import Source
from core.work.repositories import mirrors

MOST_FILES = 1000
MOST_HOSTS = 200
LARGEST_FILE = 30 * 2**20

_NAMES = re.compile(
    r"(?:.*/)?(?:package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-(?:lock|workspace)\.yaml|yarn\.lock|bun\.lock"
    r"|bunfig\.toml|deno\.(?:jsonc?|lock)|\.npmrc|\.yarnrc(?:\.yml)?"
    r"|pyproject\.toml|(?:uv|poetry|pdm|pixi|Pipfile|Cargo|Gemfile|composer|mix|pubspec)\.lock|pylock[\w.]*\.toml"
    r"|(?:uv|pixi|Cargo)\.toml|Pipfile|setup\.(?:py|cfg)|pip\.conf|environment\.ya?ml"
    r"|[\w.-]*(?:requirements|constraints)[\w.-]*\.(?:txt|in)|requirements/[\w.-]+\.(?:txt|in)"
    r"|\.cargo/config(?:\.toml)?|go\.(?:mod|sum|work)|Gemfile|composer\.json|mix\.exs|pubspec\.yaml|(?i:nuget\.config)"
    r"|pom\.xml|(?:build|settings)\.gradle(?:\.kts)?|(?:gradle|maven)-wrapper\.properties"
    r"|bun\.lockb|\.nvmrc|\.(?:node|python|ruby)-version|\.tool-versions|\.?mise\.toml|rust-toolchain(?:\.toml)?"
    r"|\.gitmodules|\.pre-commit-config\.yaml)"
)
_NOT_OWN = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|fixtures?|__fixtures__|testdata)/")
# A lock file repeats what each dependency says of itself, and its author can read the logs of any such site.
_ABOUT = re.compile(
    r"(?i)funding|home[-_]?page|bugs|repository|documentation|urls|project_urls|authors?|maintainers|contributors"
    r"|description|deprecated|licen[sc]es?|support|\$schema|readme|suggest|extra|keywords"
)
_NOT_A_SOURCE = re.compile(r"\s*(?:#|//|;|\*|<!--|deprecated:|<project\b|xmlns|xsi:)")

_known: dict[Path, tuple[str, dict[str, tuple[str, ...]]]] = {}
"""By mirror: the tip that was last read, and the hosts in each of its files' contents."""


def is_one(path: str) -> bool:
    return bool(_NAMES.fullmatch(path)) and not _NOT_OWN.search(path)


async def listed(mirror: Repository, commit: str, also_named_in: str = "") -> dict[str, str]:
    """The id of each one's content, by its path. A set-up command may name further files, such as a script."""
    named = {word.removeprefix("./") for word in also_named_in.split()}
    found = {}
    for entry in await mirror.names("ls-tree", "-r", "-z", commit):
        facts, _, path = entry.partition("\t")
        if (path in named or is_one(path)) and " blob " in facts:
            found[path] = facts.rpartition(" ")[2]
    return dict(sorted(found.items(), key=lambda each: each[0].count("/"))[:MOST_FILES])


async def hosts_named(home: Path, source: Source) -> tuple[str, ...]:
    """On the target branch, so that a builder cannot name one for itself."""
    mirror = mirrors.mirror_of(home, source)
    tip = mirrors.tip_on_disk(mirror)
    read_at, by_content = _known.get(mirror.path, ("", {}))
    if tip != read_at:
        earlier, by_content = by_content, {}
        for path, content in (await listed(mirror, tip) if tip else {}).items():
            by_content[content] = earlier[content] if content in earlier else await _hosts_in(mirror, path, content)
        _known[mirror.path] = tip, by_content
    return tuple(dict.fromkeys(host for found in by_content.values() for host in found))[:MOST_HOSTS]


async def _hosts_in(mirror: Repository, path: str, content: str) -> tuple[str, ...]:
    text = await mirror.run("cat-file", "blob", content)
    return await asyncio.to_thread(hosts_in, path, text) if len(text) <= LARGEST_FILE else ()


def hosts_in(path: str, text: str) -> tuple[str, ...]:
    text = text.removeprefix("\ufeff")
    try:
        is_json = text.lstrip().startswith("{")
        places = list(_texts_in(json.loads(text) if is_json else tomllib.loads(text)))
    except (ValueError, RecursionError):
        places = [line.partition(" #")[0] for line in text.splitlines() if not _NOT_A_SOURCE.match(line)]
    if path.endswith(".properties"):
        places = [line.replace("\\:", ":") for line in places]
    if path.endswith("go.mod"):  # for a module that the proxy does not serve
        places += [f"https://{name}" for name in re.findall(r"(?m)^\s*(?:require )?([\w-]+\.[\w.-]+)/\S* v", text)]
    return hosts.in_addresses("\n".join(place for place in places if "://" in place))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _texts_in(each)
    elif isinstance(value, dict):
        for key, each in value.items():
            if not _ABOUT.fullmatch(key):
                yield from _texts_in(each)
