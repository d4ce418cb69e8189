"""Under WSL, the Windows host has an address of its own, which can change at each start."""

import ipaddress
import sys
from pathlib import Path

HOST = "windows.wsl"
"""Stands for that address in an account's."""
RELEASE, ROUTES = Path("/proc/sys/kernel/osrelease"), Path("/proc/net/route")
ADVICE = (
    "To use Ollama on Windows, set networkingMode=mirrored in .wslconfig, or set OLLAMA_HOST=0.0.0.0 there and start "
    "it again (which also opens it to your network)."
)


def is_inside() -> bool:
    try:
        return "microsoft" in RELEASE.read_text().lower()
    except OSError:
        return False


def resolved(url: str) -> str:
    return url.replace(f"//{HOST}:", f"//{_proxy()}:", 1) if f"//{HOST}:" in url else url


def _proxy() -> str:
    routes = [line.split() for line in ROUTES.read_text().splitlines()[1:]] if is_inside() else []
    for _, destination, proxy, *_ in routes:
        if destination == "00000000":
            return str(ipaddress.ip_address(int(proxy, 16).to_bytes(4, sys.byteorder)))
    return HOST
