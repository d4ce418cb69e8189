"""Where a preview may be shown. Its pass is a cookie, and those know no ports, so it has a host name of its own."""

from urllib.parse import urlsplit

from core.base.sandbox.machine import Machine
from core.base.system.network import is_loopback
from core.base.system.refusal import Refusal

HOW = "Run `pocketcrew web publish`, or set POCKETCREW_PREVIEW_URL and POCKETCREW_PREVIEW_PORT."


def pattern(machine: Machine, web_origin: str) -> str:
    """A `*` in it stands for a preview's name. Empty for `*.localhost`, at whatever port previews are served on."""
    settings = machine.settings
    if not settings.preview_url:
        if not is_loopback(web_origin):
            raise Refusal(f"Previews have no address that this device can reach. {HOW}")
        return ""
    if not settings.preview_port:
        raise Refusal("Set POCKETCREW_PREVIEW_PORT to the port that POCKETCREW_PREVIEW_URL leads to.")
    for ours in filter(None, (web_origin, settings.web_url)):
        if urlsplit(ours).hostname == urlsplit(settings.preview_url).hostname:
            raise Refusal(
                f"A preview at {settings.preview_url} would share its cookies with {ours}, and with whatever else "
                "is served under that name. Give POCKETCREW_PREVIEW_URL another host name."
            )
    return settings.preview_url
