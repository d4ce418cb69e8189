"""Where the machine's Chromium is, and what to tell somebody who has none."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from core.base.system.refusal import Refusal
from core.base.system.settings import Settings

NAMES = (
    *("chromium-headless-shell", "chrome-headless-shell"),  # these start in a quarter of the time
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge", "brave-browser"),
)
APPLICATIONS = ("Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser")
PLAYWRIGHTS_CACHES = (".cache/ms-playwright", "Library/Caches/ms-playwright")
IN_PLAYWRIGHTS_CACHE = ("chromium_headless_shell-*/*/*headless?shell", "chromium-*/chrome-linux*/chrome")


def find(settings: Settings) -> Path:
    """With its links resolved."""
    if settings.browser_path:
        if named := shutil.which(Path(settings.browser_path).expanduser()):
            return Path(named).resolve()
        raise Refusal(f"POCKETCREW_BROWSER_PATH names {settings.browser_path}, which is not a program.")
    for program in _candidates():
        if os.access(program, os.X_OK) and not _is_a_snap(program):
            return program.resolve()
    raise Refusal(
        "This machine has no Chromium that can run in the sandbox. Install Chrome or Chromium (not as a snap), or run "
        "`npx playwright install --only-shell chromium`."
    )


def files_of(program: Path) -> Path:
    """What the sandbox has to show for it to run: never a folder that holds the user's home."""
    folder = next((each for each in program.parents if each.suffix == ".app"), program.parent)
    return program if Path.home().resolve().is_relative_to(folder) else folder


def _candidates() -> Iterator[Path]:
    yield from (Path(found) for found in map(shutil.which, NAMES) if found)
    for cache in PLAYWRIGHTS_CACHES:
        for pattern in IN_PLAYWRIGHTS_CACHE:
            yield from sorted((Path.home() / cache).glob(pattern), reverse=True)
    yield from (Path(f"/Applications/{name}.app/Contents/MacOS/{name}") for name in APPLICATIONS)


def _is_a_snap(program: Path) -> bool:
    """A snap needs a sandbox of its own. Ubuntu's `chromium-browser` is a script that starts one."""
    if program.resolve().name == "snap":
        return True
    with program.open("rb") as file:
        start = file.read(4096)
    return start.startswith(b"#!") and b"/snap/" in start
