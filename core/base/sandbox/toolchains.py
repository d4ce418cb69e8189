"""Finds the compilers and interpreters that the user's PATH leads to, and the least that each needs to run."""

# os.path answers False for a path in a folder that we may not enter, where pathlib raises.
# ruff: noqa: PTH110, PTH112, PTH113

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

_HOMES = {
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "NVM_DIR": ".nvm",
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "RUSTUP_HOME": ".rustup",
}
_ROOTS = (*_HOMES, "ASDF_DIR", "GOROOT", "JAVA_HOME", "DOTNET_ROOT")
_CHOICES = ("PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN", "GOTOOLCHAIN", "DEVELOPER_DIR", "SDKROOT")
_WHOLE_IF_IT_HAS = ("conda-meta", "pkg/tool", "lib/modules", "Cellar")
_PARTS = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
_INSTALLERS = (
    *("python", "python3", "pip", "uv", "poetry", "pdm", "conda", "node", "npm", "pnpm", "yarn", "bun", "deno"),
    *("go", "cargo", "rustc", "java", "mvn", "gradle", "ruby", "bundle", "php", "composer", "dotnet", "mix", "cc"),
)
_CHOICE_FILES = (
    ".tool-versions",
    ".pyenv/version",
    ".rbenv/version",
    ".rustup/settings.toml",
    ".config/mise/config.toml",
)
_DISTRIBUTION = ("/usr/bin", "/usr/sbin", "/bin", "/sbin")


def search_path() -> list[Path]:
    """The user's PATH, and then uv's Pythons, which uv would not find from another HOME."""
    entries = [Path(entry) for entry in (os.environ.get("PATH") or os.defpath).split(os.pathsep)]
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    pythons = Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or data / "uv/python")
    return [entry for entry in entries if entry.is_absolute()] + sorted(pythons.glob("*/bin"), reverse=True)


def toolchain_variables() -> dict[str, str]:
    """Commands have another HOME, so each toolchain is told where it lives."""
    home = Path.home()
    found = {name: str(home / folder) for name, folder in _HOMES.items() if os.path.isdir(home / folder)}
    if any(home.glob(".local/lib/python*")):
        found["PYTHONUSERBASE"] = str(home / ".local")
    return found | {name: os.environ[name] for name in (*_ROOTS, *_CHOICES) if os.environ.get(name)}


def versions() -> list[object]:
    """It differs once one of the usual compilers, interpreters or installers has been changed for another."""
    path = os.pathsep.join(map(str, search_path()))
    files = [*(shutil.which(name, path=path) for name in _INSTALLERS), *(Path.home() / name for name in _CHOICE_FILES)]
    real = [Path(os.path.realpath(file)) for file in files if file and os.path.exists(file)]
    # A version manager writes its shims anew at every start of a shell.
    stamps = [(str(file), file.parent.name == "shims" or file.stat().st_mtime_ns) for file in real]
    return [path, sorted(toolchain_variables().items()), *stamps]


def toolchain_paths() -> set[Path]:
    """The files and folders to show, as they are reached: any of them may be, or pass through, a link."""
    found = {Path(value) for name, value in toolchain_variables().items() if name in _ROOTS}
    found.update(_installation(Path(os.path.realpath(sys.executable)).parent))  # it opens the socket bridge
    for entry in search_path():
        found.update(_installation(entry))
        if str(entry) not in _DISTRIBUTION:
            found.update(path for link in _links_in(entry) for path in _program(link))
    return {path for path in found if path.is_absolute() and os.path.exists(path)}


def _installation(folder: Path) -> Iterator[Path]:
    """What the programs in `folder` need. Its parent may be a project or hold credentials, so is seldom all shown."""
    yield folder
    prefix = Path(os.path.realpath(folder)).parent
    if folder.name == ".bin" and prefix.name == "node_modules":
        yield prefix
    if folder.name not in ("bin", "sbin", "condabin") or prefix == Path.home().resolve():
        return
    if prefix.name != ".local" and any(os.path.exists(prefix / sign) for sign in _WHOLE_IF_IT_HAS):
        yield prefix
    yield from (prefix / part for part in _PARTS)
    if (base := _base_interpreter(prefix)) and not _base_interpreter(base.parent):
        yield from _installation(base)


def _program(link: Path) -> Iterator[Path]:
    real = Path(os.path.realpath(link))
    if not os.path.isfile(real):
        return
    yield link
    if "node_modules" in real.parts:
        yield Path(*real.parts[: real.parts.index("node_modules") + 1])
    elif real.parent.name == "bin":
        yield from _installation(real.parent)


def _links_in(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return [Path(entry.path) for entry in entries if entry.is_symlink()]
    except OSError:
        return []


def _base_interpreter(venv: Path) -> Path | None:
    try:
        match = re.search(r"^home\s*=\s*(/.*\S)", (venv / "pyvenv.cfg").read_text(errors="replace"), re.MULTILINE)
    except OSError:
        return None
    return Path(match[1]) if match else None
