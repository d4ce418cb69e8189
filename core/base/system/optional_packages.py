"""Packages that an installation may lack: those with no wheel for this machine, Claude Code and Playwright."""

import importlib
import importlib.util
import logging
import platform
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from core.base.system.refusal import Refusal

log = logging.getLogger(__name__)

ROOT = Path(__file__).parents[3]
NEEDED_FOR = {
    "Voice notes": ("av", "ctranslate2", "faster_whisper", "onnxruntime"),
    "Spoken replies": ("av",),
    "Search by meaning": ("onnxruntime", "tokenizers"),
}
NO_SDK = "Claude Code needs pocketcrew's `claude` extra: install it again as pocketcrew[claude]."
NO_PLAYWRIGHT = "The browser needs pocketcrew's `browser` extra: install it again as pocketcrew[browser]."
_INSTALL = 'set -eu; pc_root=$0; . "$0/deploy/environment.sh"; install_packages "$1"'
_installs = {"claude": threading.Lock(), "browser": threading.Lock()}


def lack_for(feature: str) -> str:
    """Why one of `NEEDED_FOR` cannot work here; empty if it can."""
    missing = [name for name in NEEDED_FOR[feature] if importlib.util.find_spec(name) is None]
    if not missing:
        return ""
    return (
        f"{feature} cannot work without {' and '.join(missing)}, which this installation lacks: there may be no build "
        f"for Python {platform.python_version()} on this machine. Install pocketcrew with Python 3.13, or with "
        "deploy/start, which chooses a Python that fits."
    )


def require(feature: str) -> None:
    if lack := lack_for(feature):
        raise Refusal(lack)


def has_claude() -> bool:
    return importlib.util.find_spec("claude_agent_sdk") is not None


def has_playwright() -> bool:
    return importlib.util.find_spec("playwright") is not None


def can_fetch() -> bool:
    """Only into the environment that deploy/start made. Any other is its user's to change."""
    return (ROOT / "deploy/environment.sh").is_file() and Path(sys.prefix).resolve() == (ROOT / ".venv").resolve()


def obtain_claude() -> None:
    """It is a third of an installation, so it comes when somebody first chooses it. This blocks meanwhile."""
    _obtain("claude", has_claude, "Claude Code", 150, NO_SDK)


def obtain_playwright() -> None:
    """Likewise, when the browser is first used."""
    _obtain("browser", has_playwright, "Playwright", 50, NO_PLAYWRIGHT)


def _obtain(extra: str, is_there: Callable[[], bool], name: str, megabytes: int, otherwise: str) -> None:
    with _installs[extra]:
        if is_there():
            return
        if not can_fetch():
            raise Refusal(otherwise)
        log.warning("Fetching %s, once. It is a download of about %d MB.", name, megabytes)
        done = subprocess.run(
            ["sh", "-c", _INSTALL, ROOT, extra], stdin=subprocess.DEVNULL, capture_output=True, cwd=ROOT
        )
        importlib.invalidate_caches()
        if done.returncode or not is_there():
            log.info("%s could not be installed: %s", name, done.stderr.decode(errors="replace"))
            raise Refusal(f"{name} could not be downloaded: check the network, and try again. pocketcrew.log has more.")
