"""The bubblewrap command line that confines one command."""

# os.path answers False for a path in a folder that we may not enter, where pathlib raises.
# ruff: noqa: PTH110

import os
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from core.base.sandbox.proxy import Proxy
from core.base.sandbox.socket_bridge import Ports, SocketBridge, opened
from core.base.sandbox.system_view import SystemView, links_to, survey
from core.base.sandbox.views import Views

_SURVEY_SECONDS = 30
# No --new-session: the tree has already left the terminal, and bubblewrap's init must stay in its process group.
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev")
GIVEN = "given"
"""The folder of a command's scratch folder that it can read. It has the certificates."""
_TEMPORARY = {"/tmp": "tmp", "/var/tmp": "var-tmp", "/dev/shm": "shm"}
"""They are folders of the command's scratch folder, so that they count as disk and take no memory."""


class Sandbox:
    contains = True
    """Whether a command's processes cannot stray from it."""

    def __init__(self, program: str, state: Path) -> None:
        self._program = program
        self._state = state
        self._surveyed: tuple[float, SystemView] | None = None

    def prefix(
        self, views: Views, scratch: Path, *, network: bool, bridge: SocketBridge, tmp: Path | None = None
    ) -> list[str]:
        """What to put before a program's own arguments. This reads the disk, so call it in a thread."""
        words = [self._program, *_ISOLATION, *(["--share-net"] if network else [])]
        for inside, name in _TEMPORARY.items():
            folder = tmp if tmp and inside == "/tmp" else scratch / name
            folder.mkdir(exist_ok=True)
            words += ["--bind", str(folder), inside]
        words += ["--ro-bind", str(scratch / GIVEN), str(self.given_as_seen(scratch))]
        words += ["--remount-ro", "/dev", *_mounts(views, *self._layout(views, network=network))]
        for theirs, ours in bridge.stand_ins.items():
            if os.path.exists(theirs):
                words += ["--ro-bind", str(ours), os.path.realpath(theirs)]
        return [*words, "--remount-ro", "/", "--chdir", str(views.cwd), "--"]

    def given_as_seen(self, scratch: Path) -> Path:
        return Path("/run/pocketcrew-command")

    def bridge(self, proxy: Proxy, ports: Ports, given: Path) -> AbstractAsyncContextManager[SocketBridge]:
        return opened(proxy, ports, given)

    def _layout(self, views: Views, *, network: bool) -> tuple[dict[Path, str], dict[Path, str]]:
        """Which paths to show, mask, read and write; and the links on the way to them, with their targets."""
        system = self._system()
        closed = {self._state, *views.hidden}
        shown, links = set(system.shown), dict(system.links)
        if network and (resolver := Path("/etc/resolv.conf")).exists():
            shown.add(resolver.resolve())
            links.update(links_to(resolver))
        shown = {path for path in shown if not _within(path, closed) and os.path.exists(path)}
        links = {link: target for link, target in links.items() if not _within(link, closed)}
        masked = {*closed, *system.secrets, Path.home().resolve()} - {Path("/")}
        wanted = dict.fromkeys(shown, "show") | {path: "mask" for path in masked - shown if os.path.exists(path)}
        wanted |= dict.fromkeys(views.readable, "read") | dict.fromkeys((views.home, *views.writable), "write")
        return wanted, links

    def _system(self) -> SystemView:
        if self._surveyed is None or time.monotonic() - self._surveyed[0] > _SURVEY_SECONDS:
            self._surveyed = time.monotonic(), survey()
        return self._surveyed[1]


def _mounts(views: Views, wanted: dict[Path, str], links: dict[Path, str]) -> Iterator[str]:
    """Outer paths come first, so the innermost rule decides: a view may lie in a mask, and a mask in a view."""
    made: dict[Path, str] = {}
    for path, rule in sorted(wanted.items()):
        is_visible = _is_visible(path, made)
        if (rule == "show" and is_visible) or (rule == "mask" and not is_visible):
            continue
        made[path] = rule
        yield from _mount(path, rule)
    for link, target in links.items():
        if not _is_visible(link, made):
            yield from ("--symlink", target, str(link))
    if not _is_visible(views.cwd, made):
        yield from ("--dir", str(views.cwd))
    # A write to a made-up folder should fail, and not seem to work.
    for path in (path for path, rule in made.items() if rule == "mask" and path.is_dir()):
        yield from ("--remount-ro", str(path))


def _mount(path: Path, rule: str) -> tuple[str, ...]:
    if rule == "mask":
        return ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", os.devnull, str(path))
    return "--bind" if rule == "write" else "--ro-bind-try", str(path), str(path)


def _is_visible(path: Path, made: dict[Path, str]) -> bool:
    return next((made[outer] != "mask" for outer in (path, *path.parents) if outer in made), False)


def _within(path: Path, folders: Collection[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
