"""Whether a set-up could have come out differently with a file changed, by what it was seen to do."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from core.work.checkouts import set_up_traces
from core.work.checkouts.set_up_traces import Trace
from core.work.repositories import dependency_files

_ABSENT = "000000"
_PLAIN_MODES = (_ABSENT, "100644", "100755")
_INSTALLED = re.compile(
    r"(?:^|/)(?:\.?venv|node_modules|__pycache__|[^/]+\.egg-info|\.git|\.husky|\.yarn|\.pnp\.[^/]+|vendor|[^/]+\.lock)"
    r"(?:/|$)"
)
# Installers look for these by name, so nothing is opened where there is none.
_LOOKED_FOR = re.compile(
    r"\..*|patches|prisma|vendor|binding\.gyp|MANIFEST\.in|build\.rs|rust-toolchain.*|(?:hatch|pdm)_build\.py"
    r"|(?:site|user)customize\.py|(?:hatch|poetry|pdm|mise)\.toml|GNUmakefile|[Mm]akefile|tsconfig.*\.json"
)


@dataclass(frozen=True)
class Difference:
    path: str
    old_mode: str
    new_mode: str
    """As git gives them."""


def matters(trace: Trace, difference: Difference) -> bool:
    path, modes = PurePosixPath(difference.path), (difference.old_mode, difference.new_mode)
    if difference.path in trace.read or dependency_files.is_one(difference.path) or path.name == ".gitattributes":
        return True
    if any(mode not in _PLAIN_MODES for mode in modes):  # a link is followed unseen, and a submodule is many files
        return True
    if any(str(each) in trace.made for each in (path, *path.parents)):
        return True
    return _ABSENT in modes and _presence_matters(trace, path)


def _presence_matters(trace: Trace, path: PurePosixPath) -> bool:
    """Of a file that has been added or removed."""
    if str(path) in trace.folders:
        return True
    folder = next(each for each in path.parents if str(each) in trace.folders)
    names = path.relative_to(folder).parts
    if any(_LOOKED_FOR.fullmatch(name) or name in trace.words for name in names) or path.stem in trace.words:
        return True
    if str(folder) not in trace.listed:
        return False
    if not all(map(_INSTALLED.search, trace.made)):  # it builds something, perhaps from the list of files alone
        return True
    sources = [
        PurePosixPath(name)
        for name in trace.read
        if not (dependency_files.is_one(name) or set_up_traces.is_prose(name))
    ]
    if folder.name:
        return any(each.is_relative_to(folder) for each in sources)
    return any(each.suffix == path.suffix for each in sources)  # nearly every program lists the top folder
