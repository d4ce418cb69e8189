"""What every outgoing connection needs to know."""

import ipaddress
import os
import socket
import ssl
from functools import cache
from urllib.parse import urlsplit

from core.base.system.refusal import Refusal


def is_loopback(url: str) -> bool:
    """Whether `url` names this machine, which a proxy would take for itself."""
    try:
        host = (urlsplit(url).hostname or "").rstrip(".")
        if host == "localhost" or host.endswith(".localhost"):
            return True
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def proxy_for(url: str) -> str | None:
    """The user's, for a library that does not look for it by itself."""
    from urllib.request import getproxies, proxy_bypass  # slow to import

    address = urlsplit(url)
    if is_loopback(url) or proxy_bypass(address.hostname or ""):
        return None
    proxies = getproxies()
    return proxies.get(address.scheme) or proxies.get("all")


def is_on_the_internet(url: str) -> bool:
    """As opposed to this machine, a private network or a tailnet. It looks the name up, so call it in a thread."""
    try:
        found = socket.getaddrinfo(urlsplit(url).hostname, None)
    except (OSError, ValueError):
        return False
    return any(ipaddress.ip_address(each[4][0]).is_global for each in found)


@cache
def ssl_context() -> ssl.SSLContext:
    """It trusts what the system does. One for the process, since reading the certificates is slow."""
    if file := os.environ.get("SSL_CERT_FILE"):
        try:
            return ssl.create_default_context(cafile=file)
        except OSError:
            raise Refusal(f"SSL_CERT_FILE names {file}, which holds no certificates: correct or unset it.") from None
    if folder := os.environ.get("SSL_CERT_DIR"):
        return ssl.create_default_context(capath=folder)
    import certifi
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())  # for a machine that has no store of its own
    return context
