"""One-time codes that make a chat account an operator."""

import hashlib
import secrets
from datetime import timedelta

from piccolo.columns import Text

from core.base.store.database import fetch, transaction
from core.base.store.rows import Row, now
from core.team import people

LIFETIME = timedelta(hours=24)


class PairingCode(Row):
    digest = Text()


async def new_code() -> str:
    code = secrets.token_urlsafe(18)
    await PairingCode.add(digest=_digest(code))
    return code


async def redeem(code: str, platform: str, account: str, name: str) -> people.Person | None:
    """Using one code ends them all: a link from an earlier start may still be on a screen."""
    async with transaction():
        if not await fetch(
            "DELETE FROM pairing_code WHERE digest = $1 AND created > $2 RETURNING id", _digest(code), now() - LIFETIME
        ):
            return None
        await PairingCode.delete(force=True)
        return await people.admit_operator(platform, account, name)


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()
