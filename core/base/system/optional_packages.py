"""Packages that an installation may lack: those with no wheel for this Python or machine, and Claude Code."""

import importlib
import importlib.util
import logging
import platform
import subprocess
import sys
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
_INSTALL_CLAUDE = 'set -eu; pc_root=$0; . "$0/deploy/environment.sh"; install_packages claude'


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


def can_fetch_claude() -> bool:
    """Only into the environment that deploy/start made. Any other is its user's to change."""
    return (ROOT / "deploy/environment.sh").is_file() and Path(sys.prefix).resolve() == (ROOT / ".venv").resolve()


def obtain_claude() -> None:
    """It is a third of an installation, so it comes when somebody first chooses it. This blocks meanwhile."""
    if has_claude():
        return
    if not can_fetch_claude():
        raise Refusal(NO_SDK)
    log.warning("Fetching Claude Code, once. It is a download of about 150 MB.")
    done = subprocess.run(["sh", "-c", _INSTALL_CLAUDE, ROOT], stdin=subprocess.DEVNULL, capture_output=True, cwd=ROOT)
    importlib.invalidate_caches()
    if done.returncode or not has_claude():
        log.info("Claude Code could not be installed: %s", done.stderr.decode(errors="replace"))
        raise Refusal("Claude Code could not be downloaded: check the network, and try again. pocketcrew.log has more.")
