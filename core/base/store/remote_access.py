"""The embedded Postgres, opened to other machines: on one private address, over TLS, and to workers' roles alone."""

import ipaddress
import json
import os
import socket
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from core.base.system import atomic_files
from core.base.system.refusal import Refusal

USUAL_PORT = 7459  # the web view has 7457, and previews that Tailscale publishes have 7458
WORKERS = "pocketcrew_workers"
RULES = f"local all all scram-sha-256\nhostssl postgres +{WORKERS} all scram-sha-256\n"
BRIDGES = ("docker", "br-", "veth", "virbr", "vmnet", "bridge", "cni", "podman")


@dataclass(frozen=True)
class Doorway:
    address: str
    port: int = USUAL_PORT

    @property
    def obstacle(self) -> str:
        """Why Postgres cannot listen there now, as when a VPN is not up yet."""
        try:
            with socket.create_server((self.address, self.port)):
                return ""
        except OSError as error:
            return os.strerror(error.errno or 0)

    @property
    def settings(self) -> dict[str, object]:
        """Postgres would not start at all on an address that it cannot have."""
        heard = "" if self.obstacle else self.address
        return {"listen_addresses": heard, "port": self.port, "ssl": "on", "max_connections": 100}


def of(data: Path) -> Doorway | None:
    with suppress(FileNotFoundError):
        return Doorway(**json.loads((data / "doorway.json").read_text()))
    return None


def certificate(data: Path) -> str:
    return (data / "server.crt").read_text()


def private_address(given: str = "") -> str:
    """That one, or else the only one that this machine has."""
    if given:
        with suppress(ValueError):
            if _is_private(address := ipaddress.IPv4Address(given.strip())):
                return str(address)
        raise Refusal(f"{given[:60]} is not a private IPv4 address: give this machine's own on your network or VPN.")
    import psutil

    found = [
        each.address
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if each.family == socket.AF_INET and not name.startswith(BRIDGES)
        if _is_private(address := ipaddress.IPv4Address(each.address)) and not address.is_loopback
    ]
    if len(found) != 1:
        have = f"has {' and '.join(found)}" if found else "has no private address"
        raise Refusal(f"This machine {have}: say with --address at which one the other machine reaches it.")
    return found[0]


def make(data: Path, doorway: Doorway) -> None:
    """It holds from Postgres's next start. The certificate is made once, so earlier invitations stay good."""
    if not (data / "server.crt").exists():
        for name, content in zip(("server.key", "server.crt"), _key_and_certificate(), strict=True):
            _write(data / name, content)
    _write(data / "pg_hba.conf", RULES.encode())
    _write(data / "doorway.json", json.dumps(asdict(doorway)).encode())


def _is_private(address: ipaddress.IPv4Address) -> bool:
    return not (address.is_global or address.is_unspecified or address.is_link_local or address.is_multicast)


def _write(path: Path, content: bytes) -> None:
    owner = path.parent.stat()
    with atomic_files.replacing(path, atomic_files.PRIVATE) as file:
        file.write(content)
        os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
        file.flush()
        os.fsync(file.fileno())


def _key_and_certificate() -> tuple[bytes, bytes]:
    """Workers trust this one certificate and no other, so it needs no host name and no authority."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=pocketcrew")
    since = datetime.now(UTC) - timedelta(days=2)
    until = since + timedelta(days=30 * 365)
    signed = x509.CertificateBuilder(name, name, key.public_key(), 1, since, until).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret, signed.public_bytes(pem)
