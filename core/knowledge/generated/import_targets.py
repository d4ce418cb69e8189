"""Finds the file or folder of a source that an import means."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from core.knowledge.outlines import languages
from core.knowledge.outlines.shapes import Import, Outline

FOLDER_FILES = ("__init__", "index", "mod", "lib", "main")
"""A file of such a name stands for its folder."""
_FAMILIES = dict.fromkeys(("JavaScript", "TypeScript", "Vue", "Svelte", "CSS"), "script")
_ECOSYSTEMS = {"Node.js": "script", "Go": "Go", "Rust": "Rust"}
_ENDING = re.compile(r"(\.d)?\.\w+$")


def known_as(path: str) -> set[str]:
    """The last names by which an import or a link may mean this file, or its folder."""
    folder, name = posixpath.split(path)
    return {name, _ENDING.sub("", name), posixpath.basename(folder)}


class Linker:
    def __init__(self, paths: Collection[str], manifests: dict[str, Outline]) -> None:
        self._paths = paths
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in paths:
            folder, _, name = path.rpartition("/")
            self._by_name[stem := _ENDING.sub("", name)].append(path)
            if stem in FOLDER_FILES:
                self._by_name[folder.rpartition("/")[2]].append(path)
        self._by_ending: dict[tuple[str, str], dict[str, list[tuple[str, str]]]] = {}
        self._folders = {path.rpartition("/")[0] for path in paths}
        self._packages: dict[tuple[str, str], str] = {}
        for path, outline in manifests.items():
            if (manifest := outline.manifest) and manifest.name and (family := _ECOSYSTEMS.get(manifest.ecosystem)):
                name = manifest.name.replace("-", "_") if family == "Rust" else manifest.name
                self._packages.setdefault((family, name), posixpath.dirname(path))

    def targets(self, path: str, imports: list[Import]) -> list[str]:
        """Each once, in the order of the imports."""
        found = (next(self._meanings(path, each), path) for each in imports)
        return [target for target in dict.fromkeys(found) if target != path]

    def _meanings(self, path: str, wanted: Import) -> Iterator[str]:
        family = _family(path)
        for module in wanted.modules:
            places = [module] if wanted.reach == "exact" else self._in_packages(family, module)
            if family == "Go":
                yield from (place for place in places if place in self._folders)
                continue
            for place in places:
                yield from (file for root, file in self._files(family, place) if not root)
            if wanted.reach == "search" and family != "Rust":
                yield from self._nearest(path, module)

    def _in_packages(self, family: str, module: str) -> list[str]:
        """Where the module would be, if it is in one of the source's own packages."""
        parts = module.split("/")
        for length in range(len(parts), 0, -1):
            if (folder := self._packages.get((family, "/".join(parts[:length])))) is not None:
                insides = [""] if family == "Go" else ["src", ""]
                return [posixpath.join(folder, inside, *parts[length:]).strip("/") for inside in insides]
        return []

    def _nearest(self, path: str, module: str) -> list[str]:
        family, name = _family(path), module.lstrip("/")
        if family == "script" and "/" not in module:
            return []  # a package
        found = [
            file for root, file in self._files(family, name) if family != "Python" or self._is_root(root, path, name)
        ]
        if family == "Java" and not found and name.islower():
            found = sorted(folder for folder in self._folders if f"/{folder}".endswith(f"/{name}"))
        return sorted(found, key=lambda file: -len(posixpath.commonpath([file, path])))

    def _is_root(self, root: str, importer: str, module: str) -> bool:
        """Whether Python could import from there: `import redis` does not mean examples/redis.py."""
        is_likely = "/" in module or importer.startswith(root) or f"{root}{module}/__init__.py" in self._paths
        return (is_likely or root.endswith(("src/", "lib/"))) and not (root and f"{root}__init__.py" in self._paths)

    def _files(self, family: str, module: str) -> list[tuple[str, str]]:
        """Those whose module ends so, each after the part of its path that comes before."""
        key = family, posixpath.basename(module)
        if key not in self._by_ending:
            self._by_ending[key] = self._endings(*key)
        return self._by_ending[key].get(module, [])

    def _endings(self, family: str, last: str) -> dict[str, list[tuple[str, str]]]:
        """Worked out once for each name, since a repository may have a thousand files called types.ts."""
        found = defaultdict(list)
        for file in sorted(self._by_name.get(last, ())):
            bare = _ENDING.sub("", file)
            as_folder = [posixpath.dirname(bare)] if _stands_for_folder(family, posixpath.basename(bare)) else []
            for name in (bare, *as_folder) if _family(file) == family else ():
                parts = name.split("/")
                for ending in ("/".join(parts[start:]) for start in range(len(parts))):
                    found[ending].append((name.removesuffix(ending), file))
        return found


def _family(path: str) -> str:
    return _FAMILIES.get(language := languages.of(path), language)


def _stands_for_folder(family: str, stem: str) -> bool:
    return stem in {"Python": ("__init__",), "script": ("index",), "Rust": ("mod", "lib", "main")}.get(family, ())
