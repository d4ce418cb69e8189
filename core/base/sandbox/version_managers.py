"""The versions that a checkout, or else the user, has chosen with mise, asdf, nvm or rustup.

These managers go by a shell's hooks or by settings in the user's home, and a command has neither. So the chosen
version is looked up here, among those that are installed. pyenv and rbenv find theirs by themselves.
"""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path

from core.base.sandbox.toolchains import toolchain_variables

LARGEST_FILE = 100_000
_OTHER_NAMES = {"node": "nodejs", "go": "golang"}
_MISE_FILES = (".mise.toml", "mise.toml", ".config/mise.toml", ".config/mise/config.toml", "mise/config.toml")
_PLAIN = re.compile(r"\w[\w.+-]{0,60}", re.ASCII)


def with_chosen(path: list[Path], folders: Iterable[Path]) -> list[Path]:
    """`path`, after the versions that `folders` choose, and with the user's own choices before their shims."""
    roots = toolchain_variables()
    shims = [Path(roots[name], "shims") for name in ("MISE_DATA_DIR", "ASDF_DATA_DIR") if name in roots]
    first_shim = next((index for index, entry in enumerate(path) if entry in shims), None)
    if first_shim is not None:
        path = [*path[:first_shim], *_installed(_choices(Path.home()), roots), *path[first_shim:]]
    return [*(entry for folder in folders for entry in _installed(_choices(folder), roots)), *path]


def variables(checkout: Path) -> dict[str, str]:
    """mise would ask whether to trust the checkout, and rustup would write to its own folder, which it cannot."""
    roots, found = toolchain_variables(), {}
    if "MISE_DATA_DIR" in roots:
        found["MISE_TRUSTED_CONFIG_PATHS"] = str(checkout)
    wish = _read(checkout / "rust-toolchain.toml") or _read(checkout / "rust-toolchain")
    if wish and "RUSTUP_HOME" in roots and "RUSTUP_TOOLCHAIN" not in roots:
        named = re.search(r"""(?m)^\s*(?:channel\s*=\s*["']([\w.-]+)|([\w.-]+)\s*$)""", wish)
        channel, rustup = (named[1] or named[2]) if named else "", Path(roots["RUSTUP_HOME"])
        if channel and any(rustup.glob(f"toolchains/{channel}*")):
            found["RUSTUP_TOOLCHAIN"] = channel
        elif channel in ("", "stable"):
            found["RUSTUP_TOOLCHAIN"] = str(_toml(rustup / "settings.toml").get("default_toolchain", ""))
    return found


def _choices(folder: Path) -> dict[str, str]:
    """Each tool's version, or the start of one."""
    for_node = (_read(folder / ".nvmrc") or _read(folder / ".node-version")).split()
    found = {"node": for_node[0]} if for_node else {}
    found |= dict(re.findall(r"(?m)^([\w-]+)[ \t]+([^\s#]+)", _read(folder / ".tool-versions")))
    for name in _MISE_FILES:
        tools = _toml(folder / name).get("tools")
        for tool, value in tools.items() if isinstance(tools, dict) else ():
            first = value[0] if isinstance(value, list) and value else value
            found[tool] = str(first.get("version") if isinstance(first, dict) else first)
    usual_names = {other: name for name, other in _OTHER_NAMES.items()}
    named = {usual_names.get(tool, tool): version.removeprefix("v") for tool, version in found.items()}
    return {tool: version for tool, version in named.items() if _PLAIN.fullmatch(tool) and _PLAIN.fullmatch(version)}


def _installed(choices: Mapping[str, str], roots: Mapping[str, str]) -> list[Path]:
    found = []
    for tool, version in choices.items():
        shelves = [
            Path(roots[root], "installs", name)
            for root in ("MISE_DATA_DIR", "ASDF_DATA_DIR")
            for name in (tool, _OTHER_NAMES.get(tool, tool))
            if root in roots
        ]
        if tool == "node" and "NVM_DIR" in roots:
            shelves.append(Path(roots["NVM_DIR"], "versions/node"))
        fitting = [each for shelf in shelves for each in shelf.glob("*") if _fits(each.name, version)]
        if fitting:
            newest = max(fitting, key=lambda each: [int(number) for number in re.findall(r"\d+", each.name)])
            found.append(next((each for each in (newest / "go/bin", newest / "bin") if each.is_dir()), newest))
    return found


def _fits(installed: str, version: str) -> bool:
    return version == "latest" or f"{installed.removeprefix('v')}.".startswith(f"{version}.")


def _toml(file: Path) -> dict[str, object]:
    try:
        return tomllib.loads(_read(file))
    except (ValueError, RecursionError):
        return {}


def _read(file: Path) -> str:
    """A builder may have put a pipe there."""
    try:
        with os.fdopen(os.open(file, os.O_RDONLY | os.O_NONBLOCK), "rb") as opened:
            return (opened.read(LARGEST_FILE) or b"").decode("utf-8-sig", "replace") if file.is_file() else ""
    except OSError:
        return ""
