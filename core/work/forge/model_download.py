"""The Forge's own local model: which one fits this machine, its download, and the record that it is there."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from core.base.store import conda_forge, locks
from core.base.system import atomic_files
from core.base.system.model_files import Progress, model_folder
from core.base.system.refusal import Refusal

MEMORY_NEEDED = {"7b": 16, "1.5b": 6, "0.5b": 0}
"""In GB, with room for the team's own work beside it. 3b is left out: its licence is for research only."""
CORES_FOR_7B = 8
QUANTISED = "q4_k_m"


@dataclass(frozen=True)
class Installed:
    program: Path
    weights: Path

    @property
    def name(self) -> str:
        return self.weights.stem


_RECORD = TypeAdapter(Installed)


def installed(home: Path) -> Installed | None:
    try:
        found = _RECORD.validate_json((home / "forge/local.json").read_bytes())
    except (OSError, ValidationError):
        return None
    return found if found.program.exists() and found.weights.exists() else None


def record(home: Path, found: Installed) -> None:
    (home / "forge").mkdir(exist_ok=True)
    atomic_files.write(home / "forge/local.json", _RECORD.dump_json(found, indent=2))


def size_for(gigabytes: float, cores: int) -> str:
    """A machine reports a little less memory than it was sold with."""
    fitting = (size for size, needed in MEMORY_NEEDED.items() if gigabytes >= needed * 0.9)
    return next(size for size in fitting if size != "7b" or cores >= CORES_FOR_7B)


def hub_name(size: str | None) -> str:
    import psutil

    size = size or size_for(psutil.virtual_memory().total / 2**30, os.cpu_count() or 1)
    return f"Qwen/Qwen2.5-Coder-{size.upper()}-Instruct-GGUF"


def fetch_weights(name: str, progress: Progress) -> Path:
    """`name` is a GGUF file, or a folder or hub name that has one quantised as usual."""
    if (file := Path(name).expanduser()).is_file():
        return file.absolute()
    pattern = "*" + "".join(f"[{each}{each.upper()}]" for each in QUANTISED) + ".gguf"
    return min(model_folder(name, "--model", [pattern], progress=progress).glob(pattern)).absolute()


def program_on_hand(home: Path) -> Path | None:
    if found := shutil.which("llama-server"):
        return Path(found).absolute()
    return home / "forge/server/bin/llama-server" if (home / "forge/server/complete").exists() else None


def fetch_program(home: Path) -> Path:
    """conda-forge's build: for the CPU on Linux, and with Metal on a Mac."""
    (prefix := home / "forge/server").parent.mkdir(exist_ok=True)
    with locks.hold(prefix.with_suffix(".lock")):
        if found := program_on_hand(home):
            return found
        shutil.rmtree(prefix, ignore_errors=True)
        build = "llama.cpp * cpu*" if sys.platform == "linux" else "llama.cpp"
        argv = [sys.executable, "-I", conda_forge.__file__, str(prefix), build]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2][:200].rstrip(".") or "it was interrupted"
            raise Refusal(
                f"llama.cpp could not be downloaded ({cause}): check the network, or put llama-server on PATH."
            )
        (prefix / "complete").touch()
    return prefix / "bin/llama-server"
