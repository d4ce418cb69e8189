"""The certificate authority with which the proxy looks inside HTTPS, and the authorities that the user trusts.

Its key is made anew in each process and never leaves memory. Only commands in the sandbox are told to trust it.
"""

import ipaddress
import os
import re
import ssl
import tempfile
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import certifi
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, pkcs12
from cryptography.x509.oid import ExtendedKeyUsageOID

from core.base.sandbox.environment import CERTIFICATES, SYSTEM_BUNDLES, TrustFiles

_NAME = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "pocketcrew's sandbox")])
_PEM = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
_SIGNS_CERTIFICATES = x509.KeyUsage(True, False, False, False, False, True, True, False, False)


def write_trust(files: TrustFiles, *, meets_others: bool) -> None:
    """In the forms that tools read. Only a command that may meet a host itself needs the user's authorities beside
    ours, and some tools read them all again for each connection."""
    ours = _authority()[1].public_bytes(Encoding.PEM).decode()
    others = _users_files() if meets_others else ()
    files.bundle.write_text(ours + _pem_of(others))
    files.for_node.write_text(ours + _pem_of((os.environ.get("NODE_EXTRA_CA_CERTS", ""),)))
    files.for_java.write_bytes(_java_store(others))


def context_posing_as(name: str) -> ssl.SSLContext:
    key, (authority_key, _) = ec.generate_private_key(ec.SECP256R1()), _authority()
    try:
        alias: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        alias = x509.DNSName(name)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name[-64:])])
    certificate = (
        _draft(subject, key, days=30)
        .add_extension(x509.SubjectAlternativeName([alias]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()), critical=False)
        .sign(authority_key, hashes.SHA256())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as file:  # `ssl` reads keys from files only
        file.write(key.private_bytes(Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        file.write(certificate.public_bytes(Encoding.PEM))
        file.flush()
        context.load_cert_chain(file.name)
    return context


def context_for_hosts(*, verifies: bool) -> ssl.SSLContext:
    """We check a host's certificate in the tool's place, so we trust whatever any of the user's tools does."""
    if verifies:
        return _verifying(_users_files())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


@cache
def _authority() -> tuple[ec.EllipticCurvePrivateKey, x509.Certificate]:
    key = ec.generate_private_key(ec.SECP256R1())
    draft = _draft(_NAME, key, days=3650).add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
    return key, draft.add_extension(_SIGNS_CERTIFICATES, critical=True).sign(key, hashes.SHA256())


def _draft(subject: x509.Name, key: ec.EllipticCurvePrivateKey, *, days: int) -> x509.CertificateBuilder:
    """It holds as long before now as after, since the clock may be put back."""
    now, span = datetime.now(UTC), timedelta(days=days)
    draft = x509.CertificateBuilder(_NAME, subject, key.public_key(), x509.random_serial_number())
    identifier = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
    return draft.not_valid_before(now - span).not_valid_after(now + span).add_extension(identifier, critical=False)


def _users_files() -> tuple[str, ...]:
    named = [os.environ.get(name, "") for name in CERTIFICATES]
    return tuple(dict.fromkeys([*named, *SYSTEM_BUNDLES, ssl.get_default_verify_paths().cafile or "", certifi.where()]))


@cache
def _pem_of(files: tuple[str, ...]) -> str:
    found: list[str] = []
    for file in files:
        with suppress(OSError):
            found += _PEM.findall(Path(file).read_text(errors="replace"))
    return "".join(f"{each}\n" for each in dict.fromkeys(found))


@cache
def _verifying(files: tuple[str, ...]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=_pem_of(files), capath=os.environ.get("SSL_CERT_DIR") or None)
    return context


@cache
def _java_store(files: tuple[str, ...]) -> bytes:
    trusted = [_authority()[1]]
    for each in _PEM.findall(_pem_of(files)):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # some old roots break today's rules
            trusted.append(x509.load_pem_x509_certificate(each.encode()))
    entries = [pkcs12.PKCS12Certificate(each, str(number).encode()) for number, each in enumerate(trusted)]
    return pkcs12.serialize_java_truststore(entries, serialization.NoEncryption())
