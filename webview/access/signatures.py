"""Addresses that carry their own proof, for pictures and downloads, with which a browser sends no header of ours."""

import hmac
import secrets
from urllib.parse import quote

from core.team.workspace import web_keys
from core.team.workspace.web_keys import WebKey

PARAMETER = "signature"


class Signatures:
    """Each is good for reading one path, while its key lasts and this process runs."""

    def __init__(self) -> None:
        self._secret = secrets.token_bytes(32)

    def address(self, key: WebKey, path: str) -> str:
        return f"{quote(path)}?{PARAMETER}={key.id}.{self._proof(str(key.id), path)}"

    async def key_behind(self, signature: str, path: str) -> WebKey | None:
        number, _, proof = signature.partition(".")
        if not hmac.compare_digest(proof.encode(errors="replace"), self._proof(number, path).encode()):
            return None
        return await web_keys.numbered(int(number))

    def _proof(self, number: str, path: str) -> str:
        return hmac.digest(self._secret, f"{number} {path}".encode(errors="replace"), "sha256").hex()
