"""What the sandbox shows of the machine: the system and the toolchains, less their secrets."""

# os.path answers False for a path in a folder that we may not enter, where pathlib raises.
# ruff: noqa: PTH110, PTH114, PTH115

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from core.base.sandbox.environment import CERTIFICATES
from core.base.sandbox.package_indexes import has_credentials
from core.base.sandbox.toolchains import toolchain_paths

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix")
_MACOS = (
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Applications/Xcode.app"),
    *("/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java"),
    *("/Library/Preferences/com.apple.dt.Xcode.plist", "/Library/Preferences/.GlobalPreferences.plist"),
    *("/Library/Perl", "/Library/Ruby"),
    *("/var/db/timezone", "/var/db/xcode_select_link", "/var/select"),
)
_XCODE_LINKS = ("/var/db/xcode_select_link", "/var/select/developer_dir")
_NEVER_WHOLE = ("/tmp", "/var/tmp", "/run", "/proc", "/sys", "/dev", "/mnt", "/media", "/home")
_SECRET = ("/etc/environment", "/etc/ssl/private", "/etc/pki/tls/private")
_MAY_HOLD_TOKENS = ("pip.conf", "xdg/pip/pip.conf", "npmrc", ".npmrc", "uv/uv.toml", ".condarc", "gitconfig")


@dataclass(frozen=True)
class SystemView:
    shown: frozenset[Path]
    links: dict[Path, str]
    """The links on the way to what is shown, with their targets."""
    secrets: frozenset[Path]


def survey() -> SystemView:
    certificates = (os.environ.get(name, "") for name in CERTIFICATES)
    reached = {
        Path(path) for path in (*_SYSTEM, *_MACOS, *certificates) if path.startswith("/") and os.path.exists(path)
    }
    reached |= toolchain_paths() | _chosen_xcode()
    shown = frozenset(real for path in reached if not _is_too_wide(real := path.resolve()))
    secrets = {*map(Path, _SECRET), *_private_in("/etc"), *_token_files(shown)}
    links = {link: target for path in reached for link, target in links_to(path)}
    return SystemView(shown, links, frozenset(Path(os.path.realpath(path)) for path in secrets))


def _chosen_xcode() -> set[Path]:
    """Apple's git, make and clang run from the one that `xcode-select` names, and need the whole of it."""
    chosen = [Path(os.path.realpath(link)) for link in _XCODE_LINKS if os.path.exists(link)]
    return {next((each for each in folder.parents if each.suffix == ".app"), folder) for folder in chosen}


def links_to(path: Path, depth: int = 0) -> Iterator[tuple[Path, str]]:
    """Each link that is followed on the way to `path`."""
    here = Path("/")
    for part in path.parts[1:]:
        here = here.parent if part == ".." else here / part
        if os.path.islink(here) and depth < 40:
            target = os.readlink(here)
            yield here, target
            yield from links_to(here.parent / target, depth + 1)
            here = Path(os.path.realpath(here))


def _is_too_wide(path: Path) -> bool:
    home = Path.home().resolve()
    kept = (home / ".local/share", home / ".config", home / ".ssh", home / ".cargo", *map(Path, _NEVER_WHOLE))
    return str(path) not in _SYSTEM and any(folder.is_relative_to(path) for folder in kept)


def _private_in(folder: str) -> Iterator[Path]:
    """What we can read and others cannot. Dropping capabilities does not stop root reading root's own files."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if entry.is_symlink():
                    continue
                if not entry.stat().st_mode & stat.S_IROTH:
                    if os.access(entry, os.X_OK if entry.is_dir() else os.R_OK):
                        yield Path(entry.path)
                elif entry.is_dir():
                    yield from _private_in(entry.path)


def _token_files(folders: Iterable[Path]) -> Iterator[Path]:
    for file in (folder / name for folder in folders if folder.is_dir() for name in _MAY_HOLD_TOKENS):
        with contextlib.suppress(OSError):
            if has_credentials(file.read_text(errors="replace")):
                yield file
