"""Making a cluster: it appears whole, or not at all."""

import base64
import hashlib
import hmac
import os
import secrets
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from core.base.store import locks, programs

INITDB_OPTIONS = (
    "--pwfile=/dev/stdin",
    "--auth=scram-sha-256",
    "--encoding=UTF8",
    "--locale=C",
    "--no-sync",
    "--no-instructions",
)


def create(binaries: Path, data: Path, user: str, *, password_file: Path, alive: Path, log: Path) -> None:
    draft = data.with_suffix(".new")
    if draft.exists():
        shutil.rmtree(draft)
    draft.mkdir(mode=0o700)
    password = secrets.token_hex(32)
    with locks.open_private(password_file, "w") as file:
        file.write(password.encode())
    since = log.stat().st_size
    with tempfile.TemporaryFile(dir=data.parent) as verifier:
        verifier.write(_scram_verifier(password).encode())
        verifier.seek(0)
        command: list[str | Path] = [binaries / "initdb", f"--username={user}", *INITDB_OPTIONS]
        initdb = programs.launch(command, draft, alive=alive, log=log, stdin=verifier)
    if initdb.wait():
        raise programs.failure(log, since)
    # Side by side, a thousand small files share a few flushes of the disk.
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(_sync, [password_file, draft, *draft.rglob("*")]))
    draft.rename(data)
    _sync(data.parent)


def _scram_verifier(password: str) -> str:
    """With one round, not 4,096: stretching adds nothing to 256 random bits, and every connection would pay for it."""
    salt = secrets.token_bytes(16)
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 1)
    stored_key = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
    server_key = hmac.digest(salted, b"Server Key", "sha256")
    return "SCRAM-SHA-256$1:{}${}:{}".format(*(base64.b64encode(x).decode() for x in (salt, stored_key, server_key)))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
