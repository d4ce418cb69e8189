"""Puts uv's program from PyPI at a path: `python fetch_uv.py VERSION PATH`. Needs neither pip nor venv."""

import hashlib
import html
import importlib.util
import platform
import re
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from pathlib import Path
from urllib.parse import urljoin

LOCK = Path(__file__).parent.parent / "uv.lock"


def fetch(version: str, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as name:
        folder = Path(name)
        # pip knows the user's mirror and certificates, but Debian's Python comes without it.
        download = with_pip if importlib.util.find_spec("pip") else without_pip
        download(version, folder)
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            (folder / "uv").write_bytes(wheel.read(f"uv-{version}.data/scripts/uv"))
        (folder / "uv").chmod(0o755)
        (folder / "uv").replace(target)


def with_pip(version: str, folder: Path) -> None:
    options = ["--quiet", "--disable-pip-version-check", "--only-binary=:all:", f"--dest={folder}"]
    pip = subprocess.run(
        [sys.executable, "-I", "-m", "pip", "download", *options, f"uv=={version}"], capture_output=True
    )
    if pip.returncode:
        raise LookupError(pip.stderr.decode(errors="replace").strip().rpartition("\n")[2])


def without_pip(version: str, folder: Path) -> None:
    index = re.findall(r'registry = "([^"]+)"', LOCK.read_text(encoding="utf-8"))[0].rstrip("/") + "/uv/"
    system = "macosx" if sys.platform == "darwin" else "musllinux"  # linked statically, so it runs on any Linux
    wheel = rf"uv-{re.escape(version)}-py3-none-[\w.]*{system}[\w.]*_{re.escape(platform.machine())}[\w.]*\.whl"
    link = re.search(rf'href="([^"]*{wheel})#sha256=(\w+)"', read(index).decode())
    if not link:
        raise LookupError(f"there is none for {platform.platform()}")
    content = read(urljoin(index, html.unescape(link[1])))
    if hashlib.sha256(content).hexdigest() != link[2]:
        raise LookupError("the file arrived damaged")
    (folder / "uv.whl").write_bytes(content)


def read(address: str) -> bytes:
    with urllib.request.urlopen(
        urllib.request.Request(address, headers={"Accept": "text/html, */*"}), timeout=60
    ) as reply:
        return bytes(reply.read())


if __name__ == "__main__":
    try:
        fetch(sys.argv[1], Path(sys.argv[2]))
    except (OSError, LookupError) as error:
        sys.exit(f"uv could not be downloaded ({error}): check the network, or install uv yourself and run this again.")
