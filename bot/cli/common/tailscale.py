"""Publishing the web view with `tailscale serve`: over HTTPS, and to the user's own devices only."""

import json
import shutil
import subprocess
from typing import Any

import click

from bot.cli.common.screen import show, show_wrapped
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, save_settings

PORTS = (443, 8443, 10000)
WITHOUT_TAILSCALE = (
    "To reach it from a phone, install Tailscale here and there and run `pocketcrew web publish`, "
    "or put a reverse proxy in front and set POCKETCREW_WEB_URL."
)


def offer(settings: Settings) -> None:
    if settings.web_url:
        show(f"It is at {settings.web_url}. /web in chat signs you in.")
    elif not shutil.which("tailscale"):
        show_wrapped(f"`pocketcrew web link` opens it on this machine. {WITHOUT_TAILSCALE}")
    elif click.confirm("Tailscale is here. Publish the web view to your own devices with it?", default=True):
        try:
            publish(settings)
        except Refusal as refusal:
            show(f"That did not work. {refusal}")


def publish(settings: Settings) -> None:
    if not shutil.which("tailscale"):
        raise Refusal(f"Tailscale is not installed. {WITHOUT_TAILSCALE}")
    if not settings.port:
        raise Refusal("The port changes at every start: set POCKETCREW_PORT to a fixed one first.")
    status = _ask("status")
    name = (status.get("Self") or {}).get("DNSName", "").rstrip(".")
    if status.get("BackendState") != "Running" or not name:
        raise Refusal("Tailscale is not connected: run `tailscale up`, and then `pocketcrew web publish`.")
    target = f"http://127.0.0.1:{settings.port}"
    port = _our_port(name, target) or _free_port()
    # Not captured: on a network without HTTPS it prints where to turn that on, and waits.
    if subprocess.run(["tailscale", "serve", "--bg", f"--https={port}", target]).returncode or not _our_port(
        name, target
    ):
        raise Refusal("Tailscale did not publish it: do as it says above, and then run `pocketcrew web publish`.")
    address = f"https://{name}" + (f":{port}" if port != PORTS[0] else "")
    save_settings(settings.home, {"web_url": address})
    show(f"The web view is at {address} from the next start of `pocketcrew up`. /web in chat signs you in.")
    if not settings.preview_url:
        _publish_previews(settings, status["Self"].get("TailscaleIPs") or [])


def _publish_previews(settings: Settings, addresses: list[str]) -> None:
    """Cookies know no ports, and Tailscale gives a machine one name. So previews get its address, which is another."""
    port = settings.preview_port or settings.port + 1
    target, address = f"127.0.0.1:{port}", next((each for each in addresses if "." in each), "")
    if address and _forward_of(port) is None:
        subprocess.run(["tailscale", "serve", "--bg", f"--tcp={port}", f"tcp://{target}"], capture_output=True)
    if address and (_forward_of(port) or {}).get("TCPForward") == target:
        save_settings(settings.home, {"preview_url": f"http://{address}:{port}", "preview_port": str(port)})
        show(f"Previews are at http://{address}:{port}.")
    else:
        show(f"Previews could not be published on port {port}: set POCKETCREW_PREVIEW_PORT, and run this again.")


def _forward_of(port: int) -> dict[str, Any] | None:
    found: dict[str, Any] | None = _ask("serve", "status").get("TCP", {}).get(str(port))
    return found


def _our_port(name: str, target: str) -> int | None:
    sites = _ask("serve", "status").get("Web", {})
    proxied = {port: sites.get(f"{name}:{port}", {}).get("Handlers", {}).get("/", {}).get("Proxy") for port in PORTS}
    return next((port for port in PORTS if proxied[port] == target), None)


def _free_port() -> int:
    """Whatever else the user serves is left alone."""
    taken = _ask("serve", "status").get("TCP", {})
    for port in PORTS:
        if str(port) not in taken:
            return port
    raise Refusal(f"Tailscale serves other things on ports {', '.join(map(str, PORTS))}: free one of them.")


def _ask(*command: str) -> dict[str, Any]:
    done = subprocess.run(["tailscale", *command, "--json"], capture_output=True, text=True)
    if done.returncode:
        raise Refusal(f"Tailscale says: {done.stderr.strip() or done.stdout.strip()}")
    return json.loads(done.stdout) or {}
