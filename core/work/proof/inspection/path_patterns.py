"""Which files a pattern in a command or a setting means. Tools differ, so each common reading of it counts."""

import re
from collections.abc import Iterable
from fnmatch import translate

MOST_WILDCARDS = 6
"""A pattern with more could take very long to match, and is taken to mean nothing."""


def selected(patterns: Iterable[str], folder: str, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that any of these means, as a file, a folder, a glob or a regular expression."""
    readings = [reading for pattern in patterns for reading in _readings(pattern)]
    inside = [(path, "/" + path.removeprefix(f"{folder}/")) for path in paths if path.startswith(folder)]
    return {path for path, relative in inside if any(reading.search(relative) for reading in readings)}


def _readings(pattern: str) -> list[re.Pattern[str]]:
    pattern = re.sub(r"^(<rootDir>/?|\./|\^?/|\^)|/?\.\.\.$|/$|::.*", "", pattern.strip())
    if pattern in ("", "."):
        return [re.compile("")]
    if len(re.findall(r"\*+|\+", pattern)) > MOST_WILDCARDS:
        return []
    globs = [each.replace("**/", "*").replace("**", "*") for each in _alternatives(pattern)]
    found = [re.compile("/" + translate(each)) for glob in globs for each in (glob, f"{glob}/*", f"{glob}.*")]
    if re.search(r"\\|\.[*+]|\||\$$", pattern) and not re.search(r"[*+]\)[*+{]", pattern):
        try:
            found.append(re.compile(pattern))
        except re.error:
            return found
    return found


def _alternatives(glob: str) -> list[str]:
    """Spells out `{a,b}`, and the groups of extended globs such as `?(x)`."""
    found = [glob]
    for _ in range(MOST_WILDCARDS):
        spelt = []
        for each in found:
            group = re.search(r"\{([^{}]*)\}|([?@+*])\(([^()]*)\)", each)
            choices = re.split(r"[,|]", group[1] or group[3] or "") if group else []
            choices += [""] if group and group[2] in ("?", "*") else []
            spelt += [each[: group.start()] + choice + each[group.end() :] for choice in choices] if group else [each]
        found = spelt[:100]
    return found
