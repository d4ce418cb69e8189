"""Postgres's programs: those on the machine, else a copy from conda-forge."""

import glob
import os
import re
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from core.base.store import locks
from core.base.system.refusal import Refusal

OLDEST_MAJOR = 15
DOWNLOADED_MAJOR = 17
USUAL_PLACES = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/usr/lib/postgresql[0-9]*/bin",
    "/usr/libexec/postgresql[0-9]*",
    "/usr/local/pgsql/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


@dataclass(frozen=True)
class Binaries:
    folder: Path
    major: int


def installed_binaries(home: Path) -> Path | None:
    """The folder of the programs that this state folder's cluster would use, if they need no download."""
    found = _find(cluster_major(home))
    return found.folder if found else None


def require_binaries(home: Path) -> Binaries:
    major = cluster_major(home)
    return _find(major) or _download(major)


def cluster_major(home: Path) -> int | None:
    """The version that made the cluster, which is the only one that can open it."""
    path = home / "postgres" / "data" / "PG_VERSION"
    try:
        return int(path.read_text())
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        raise Refusal(f"{path} cannot be read: run as the user who made it, or restore a backup.") from None


def downloads_folder() -> Path:
    """Shared by all state folders. Root's lies outside its home, which Postgres's account cannot enter."""
    import platformdirs

    cache = platformdirs.site_cache_path if os.geteuid() == 0 else platformdirs.user_cache_path
    return cache("pocketcrew")


def _find(wanted: int | None) -> Binaries | None:
    for folder in _candidates():
        major = _major(folder)
        if major >= OLDEST_MAJOR and wanted in (None, major):
            return Binaries(folder, major)
    return None


def _candidates() -> Iterator[Path]:
    for entry in os.get_exec_path():
        if Path(entry).is_absolute() and (program := shutil.which("postgres", path=entry)):
            yield Path(program).resolve().parent
    for pattern in USUAL_PLACES:
        yield from map(Path, sorted(glob.glob(pattern), reverse=True))  # noqa: PTH207
    yield from (mark.parent / "bin" for mark in sorted(downloads_folder().glob("postgres-*/complete"), reverse=True))


def _major(folder: Path) -> int:
    """0 for a folder with no server that we can run."""
    try:
        if not (folder / "initdb").exists() or (os.geteuid() == 0 and not _open_to_all(folder.resolve())):
            return 0
        answer = subprocess.run([folder / "postgres", "--version"], capture_output=True, env={}, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return 0
    version = re.search(rb"\(PostgreSQL\) (\d+)", answer.stdout)
    return int(version[1]) if version else 0


def _open_to_all(folder: Path) -> bool:
    return all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.parents))


def _download(wanted: int | None) -> Binaries:
    major = wanted or DOWNLOADED_MAJOR
    prefix = downloads_folder() / f"postgres-{major}"
    try:
        _install_once(prefix, major)
    except subprocess.CalledProcessError as error:
        raise _no_download(wanted, error.stderr.strip().rpartition("\n")[2][:200] or "it was interrupted") from None
    except OSError as error:
        raise _no_download(wanted, f"{error.filename}: {error.strerror}") from None
    if _major(prefix / "bin") != major:
        raise _no_download(wanted, f"the copy in {prefix} does not run")
    return Binaries(prefix / "bin", major)


def _install_once(prefix: Path, major: int) -> None:
    """The programs have their folder's path built in, so a mark, not a rename, says that they are whole."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    if os.geteuid() == 0:
        prefix.parent.chmod(0o755)
    with locks.hold(prefix.with_suffix(".lock")) as lock:
        if (prefix / "complete").exists():
            return
        print(f"Downloading Postgres {major} from conda-forge (once, about 70 MB)...", file=sys.stderr, flush=True)
        shutil.rmtree(prefix, ignore_errors=True)
        subprocess.run(
            [sys.executable, "-I", Path(__file__).with_name("conda_forge.py"), prefix, f"postgresql {major}.*"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            check=True,
            umask=0o022,
            pass_fds=[lock.fileno()],  # If we are killed, the next download waits for this one to end.
        )
        (prefix / "complete").touch()


def _no_download(wanted: int | None, cause: str) -> Refusal:
    version = f"{wanted}, which made your database," if wanted else f"{OLDEST_MAJOR} or newer"
    package = "brew install postgresql@{}" if sys.platform == "darwin" else "apt install postgresql"
    fix = package.format(wanted or DOWNLOADED_MAJOR) + (f"-{wanted}" if wanted and sys.platform != "darwin" else "")
    return Refusal(
        f"Postgres {version} is not on this machine and could not be downloaded ({cause.rstrip('.')}): "
        f"check the network, install it (`{fix}`), or set POCKETCREW_DATABASE_URL."
    )
