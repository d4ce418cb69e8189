"""Says why the sandbox cannot be used, and the exact fix."""

import platform
import sys
from pathlib import Path

from core.base.sandbox.self_test import CANNOT_RUN

_ELSEWHERE = "To have one, run pocketcrew in a Linux virtual machine."
_WITHOUT = f"Answer each command's card, or set POCKETCREW_PERMISSIONS=trust to be asked about none. {_ELSEWHERE}"
_INSTALL = {
    "debian": "sudo apt install bubblewrap",
    "ubuntu": "sudo apt install bubblewrap",
    "fedora": "sudo dnf install bubblewrap",
    "rhel": "sudo dnf install bubblewrap",
    "arch": "sudo pacman -S bubblewrap",
    "suse": "sudo zypper install bubblewrap",
    "alpine": "sudo apk add bubblewrap",
    "nixos": "nix-env -iA nixos.bubblewrap",
}


def explain_absence() -> str:
    if sys.platform != "linux":
        lack = "sandbox-exec is missing" if sys.platform == "darwin" else f"there is none for {platform.system()}"
        return f"The sandbox cannot be used here: {lack}. {_ELSEWHERE}"
    command = next((_INSTALL[name] for name in _distributions() if name in _INSTALL), None)
    fix = f"Run `{command}`" if command else "Install your distribution's bubblewrap package"
    return f"The sandbox needs bubblewrap, which is not installed. {fix}, then start pocketcrew again."


def explain_failure(program: str, output: str, root: Path = Path("/")) -> str:
    reason = (output.strip().splitlines() or ["it gave no reason"])[-1][:160].partition(". ")[0].rstrip(".")
    return f"The sandbox failed its self-test ({reason}). {_WITHOUT if CANNOT_RUN in reason else _fix(program, root)}"


def _fix(program: str, root: Path) -> str:
    if sys.platform == "darwin":
        return f"Seatbelt does not work inside another sandbox, so start pocketcrew from a terminal. {_ELSEWHERE}"
    if (root / ".dockerenv").exists() or (root / "run/.containerenv").exists():
        return (
            "Start this container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
            "--security-opt systempaths=unconfined` (on Podman, `--security-opt unmask=ALL`)."
        )
    if _setting(root, "kernel/apparmor_restrict_unprivileged_userns") == "1":
        rule = f"abi <abi/4.0>, profile bwrap {program} flags=(unconfined) {{ userns, }}"
        return (
            f"Let AppArmor give it user namespaces: `echo '{rule}' | sudo tee /etc/apparmor.d/bwrap "
            "&& sudo apparmor_parser -r /etc/apparmor.d/bwrap`."
        )
    if _setting(root, "kernel/unprivileged_userns_clone") == "0":
        return "Allow user namespaces: `sudo sysctl -w kernel.unprivileged_userns_clone=1`."
    if _setting(root, "user/max_user_namespaces") == "0":
        return "Allow user namespaces: `sudo sysctl -w user.max_user_namespaces=15000`."
    return "It needs a kernel that lets users make namespaces (on Windows, WSL 2): `unshare -Urn true` must work."


def _setting(root: Path, name: str) -> str:
    try:
        return (root / "proc/sys" / name).read_text().strip()
    except OSError:
        return ""


def _distributions() -> list[str]:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return []
    return [release["ID"], *release.get("ID_LIKE", "").split()]
