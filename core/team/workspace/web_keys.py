"""Keys to the web view: one-time links, the sessions that they open, and API tokens. Only their digests are kept."""

import hashlib
import secrets
from datetime import datetime, timedelta
from typing import Literal

from piccolo.columns import Text, Timestamptz

from core.base.store.database import fetch, transaction
from core.base.store.rows import Row, link, now
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.team.workspace.people import IN_NO_WORKSPACE, NotAllowed, Person, is_admitted

Kind = Literal["link", "session", "token"]
LINK_MINUTES = 10
SESSION_DAYS = 30
MOST_TOKENS = 50
LONGEST_NAME = 80
NOTED_EVERY = timedelta(minutes=10)


class WebKey(Row):
    person = link(Person)
    kind = Text()
    digest = Text()
    name = Text()
    used = Timestamptz()

    rules = (
        "CREATE UNIQUE INDEX web_key_digest ON web_key (digest)",
        "ALTER TABLE web_key ADD CONSTRAINT known_kind CHECK (kind IN ('link', 'session', 'token'))",
    )

    @property
    def last_used(self) -> datetime | None:
        """A session is used by being opened."""
        return None if self.kind == "token" and self.used == self.created else self.used


IS_LIVE = f"""(kind = 'token' OR used > now() - CASE kind
    WHEN 'link' THEN interval '{LINK_MINUTES} minutes' ELSE interval '{SESSION_DAYS} days' END)"""


async def issue(person: Person, kind: Kind, name: str = "") -> str:
    """The secret, which cannot be had again."""
    name = one_line(name, LONGEST_NAME)
    if kind == "token" and not name:
        raise Refusal("Give the token a name, so that you know later which one to revoke.")
    if kind == "token" and sum(key.kind == "token" for key in await of(person)) >= MOST_TOKENS:
        raise Refusal(f"You have {MOST_TOKENS} tokens already: revoke one first.")
    await fetch(f"DELETE FROM web_key WHERE NOT {IS_LIVE}")
    secret = ("pct_" if kind == "token" else "") + secrets.token_hex(24)
    async with transaction():
        if not await is_admitted(person):
            raise NotAllowed(IN_NO_WORKSPACE)
        moment = now()
        await WebKey.add(person=person.id, kind=kind, digest=_digest(secret), name=name, created=moment, used=moment)
    return secret


async def spend_link(secret: str) -> Person | None:
    sql = f"DELETE FROM web_key WHERE digest = $1 AND kind = 'link' AND {IS_LIVE} RETURNING *"
    key = await WebKey.first(sql, _digest(secret))
    return await Person.get(key.person) if key else None


async def find(secret: str, kind: Kind) -> WebKey | None:
    """Using a session keeps it alive."""
    key = await WebKey.first(
        f"SELECT * FROM web_key WHERE digest = $1 AND kind = $2 AND {IS_LIVE}", _digest(secret), kind
    )
    if key and (key.last_used is None or now() - key.used > NOTED_EVERY):
        await key.change(used=now())
    return key


async def numbered(number: int) -> WebKey | None:
    return await WebKey.first(f"SELECT * FROM web_key WHERE id = $1 AND {IS_LIVE}", number)


async def of(person: Person) -> list[WebKey]:
    sql = f"SELECT * FROM web_key WHERE person = $1 AND kind <> 'link' AND {IS_LIVE} ORDER BY id"
    return await WebKey.query(sql, person.id)


async def revoke(person: Person, number: int) -> WebKey:
    sql = "DELETE FROM web_key WHERE person = $1 AND id = $2::numeric RETURNING *"
    if key := await WebKey.first(sql, person.id, number):
        return key
    raise Refusal(f"You have no token or session {number}. It may have been revoked already.")


async def sign_out_everywhere(person: Person) -> None:
    await fetch("DELETE FROM web_key WHERE person = $1 AND kind <> 'token'", person.id)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()
