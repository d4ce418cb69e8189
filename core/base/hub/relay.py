"""The mail that lies at our hub. It is offered in every poll until its receiver acknowledges it."""

import asyncio
import json
import secrets
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from piccolo.columns import Boolean, Text

from core.base.hub import registry, uploads, wire
from core.base.hub.registry import HubOrg
from core.base.hub.uploads import HubFile
from core.base.hub.wire import Receipt, Rejected, Sending
from core.base.store.database import fetch, transaction
from core.base.store.presence_connection import Presence, signal
from core.base.store.rows import Row, link, now

TOPIC = "hub"
RETENTION_DAYS = 30
LONGEST_WAIT = 55
MOST_IN_A_POLL = 50
MOST_A_MINUTE = 120
MOST_WAITING = 1000
"""From one organisation to one other."""


class HubMessage(Row):
    key = Text()
    sender = link(HubOrg)
    receiver = link(HubOrg)
    envelope = Text()
    """JSON, as its receiver gets it. It is emptied once they have it."""
    fetched_at = Text()
    delivered_at = Text()
    read_at = Text()
    has_news = Boolean()
    """Whether its sender is owed a receipt."""

    rules = (
        "CREATE UNIQUE INDEX hub_message_key ON hub_message (key)",
        "CREATE INDEX hub_message_waiting ON hub_message (receiver, id) WHERE fetched_at = ''",
        "CREATE INDEX hub_message_sender ON hub_message (sender, created)",
        "CREATE INDEX hub_message_news ON hub_message (sender) WHERE has_news",
    )


LOAD = """
    SELECT count(*) FILTER (WHERE created > $3), count(*) FILTER (WHERE receiver = $2 AND fetched_at = '')
    FROM hub_message WHERE sender = $1"""
WAITING = "SELECT envelope FROM hub_message WHERE receiver = ANY($1) AND fetched_at = '' ORDER BY id LIMIT $2"
OWED = """
    UPDATE hub_message SET has_news = false WHERE sender = ANY($1) AND has_news
    RETURNING key AS id, nullif(fetched_at, '') AS fetched_at, nullif(delivered_at, '') AS delivered_at,
        nullif(read_at, '') AS read_at,
        CASE WHEN read_at <> '' THEN 'read' WHEN delivered_at <> '' THEN 'delivered' ELSE 'fetched' END AS state"""
FORGET_ORGS = """
    DELETE FROM hub_org WHERE seen < $1
        AND NOT EXISTS (SELECT FROM hub_message WHERE hub_org.id IN (sender, receiver))
        AND NOT EXISTS (SELECT FROM hub_file WHERE hub_org.id IN (owner, receiver))"""


async def send(callers: list[HubOrg], given: Sending) -> dict[str, object]:
    """Sending an id again changes nothing, so a client that is in doubt just does."""
    sender = next((org for org in callers if given.sender in ("", org.slug)), None)
    if sender is None:
        raise Rejected(401, "sender credentials required")
    key = given.id or secrets.token_hex(16)
    async with transaction():
        await fetch("LOCK TABLE hub_message IN SHARE ROW EXCLUSIVE MODE")
        earlier = await HubMessage.first("SELECT * FROM hub_message WHERE key = $1", key)
        if earlier and earlier.sender != sender.id:
            raise Rejected(422, "that id belongs to another sender's message")
        message = earlier or await _accept(sender, key, given)
    return {"id": key, "received_at": wire.stamp(message.created), "duplicate": earlier is not None}


async def poll(presence: Presence, callers: list[HubOrg], seconds: float) -> dict[str, list[Any]]:
    """Its messages and receipts, as soon as there are any."""
    ids = [org.id for org in callers]
    with presence.watch(TOPIC) as stirred:
        if not any((news := await _news(ids)).values()):
            with suppress(TimeoutError):
                async with asyncio.timeout(min(seconds, LONGEST_WAIT)):
                    while await stirred.get() not in ids:
                        pass
            return await _news(ids)
        return news


async def acknowledge(callers: list[HubOrg], keys: list[str]) -> int:
    return await _note(callers, keys, "fetched_at", wire.stamp(now()), also=", envelope = ''")


async def record(callers: list[HubOrg], receipts: list[Receipt]) -> int:
    known = [each for each in receipts if each.state in ("delivered", "read")]
    return sum([await _note(callers, [each.id], f"{each.state}_at", each.at or wire.stamp(now())) for each in known])


async def counts() -> dict[str, int]:
    sql = """SELECT (SELECT count(*) FROM hub_org WHERE listed) AS orgs,
        (SELECT count(*) FROM hub_message WHERE fetched_at = '') AS queued"""
    return dict((await fetch(sql))[0])


async def forget_old(home: Path) -> None:
    """A file's row lasts as long again as its bytes, so that a late reader is told that it has expired."""
    cutoff = now() - timedelta(days=RETENTION_DAYS)
    await fetch("DELETE FROM hub_message WHERE created < $1", cutoff)
    await fetch("UPDATE hub_file SET size = 0 WHERE created < $1 AND size > 0", cutoff)
    await fetch("DELETE FROM hub_file WHERE created < $1", cutoff - timedelta(days=RETENTION_DAYS))
    await fetch(FORGET_ORGS, cutoff - timedelta(days=RETENTION_DAYS))
    kept = {row[0]: row[1] for row in await fetch("SELECT key, created >= $1 FROM hub_file", cutoff)}
    for path in home.glob(f"{uploads.FOLDER}/*"):
        with suppress(FileNotFoundError):
            if not kept.get(path.name, path.stat().st_mtime > cutoff.timestamp()):  # with no row, a killed upload
                path.unlink()


async def _accept(sender: HubOrg, key: str, given: Sending) -> HubMessage:
    if (receiver := await registry.called(given.to.strip())) is None:
        raise Rejected(422, f"no org registered as {given.to!r}")
    if len(given.body) > wire.LONGEST_BODY:
        raise Rejected(413, f"a body may have {wire.LONGEST_BODY} characters: send more as a file")
    ((lately, waiting),) = await fetch(LOAD, sender.id, receiver.id, now() - timedelta(minutes=1))
    if lately >= MOST_A_MINUTE or waiting >= MOST_WAITING:
        raise Rejected(429, f"at most {MOST_A_MINUTE} messages a minute, and {MOST_WAITING} waiting for one receiver")
    files, received = await _attach(sender, receiver, key, given.attachments or []), now()
    envelope = given.model_dump(
        include={"body", "kind", "thread_id", "sent_at", *(["reply_to"] if given.reply_to else [])}
    )
    envelope |= {"id": key, "from": sender.slug, "to": receiver.slug, "received_at": wire.stamp(received)}
    envelope["attachments"] = [{"id": file.key, "name": file.name, "bytes": file.size} for file in files]
    await signal(TOPIC, receiver.id)
    return await HubMessage.add(
        key=key, sender=sender.id, receiver=receiver.id, envelope=json.dumps(envelope), created=received
    )


async def _attach(sender: HubOrg, receiver: HubOrg, message: str, keys: list[str]) -> list[HubFile]:
    if len(keys) > wire.MOST_FILES:
        raise Rejected(422, f"at most {wire.MOST_FILES} attachments")
    files = []
    for key in keys:
        if (file := await uploads.find(key)) is None or file.owner != sender.id:
            raise Rejected(422, f"unknown attachment {key!r}")
        if file.message not in ("", message):
            raise Rejected(422, f"attachment {key!r} already bound")
        await file.change(message=message, receiver=receiver.id)
        files.append(file)
    return files


async def _news(ids: list[int]) -> dict[str, list[Any]]:
    messages = [json.loads(row[0]) for row in await fetch(WAITING, ids, MOST_IN_A_POLL)]
    return {"messages": messages, "receipts": [dict(row) for row in await fetch(OWED, ids)]}


async def _note(receivers: list[HubOrg], keys: list[str], column: str, at: str, also: str = "") -> int:
    """Only a message's receiver can, and only once."""
    sql = f"""
        UPDATE hub_message SET {column} = $3, has_news = true{also}
        WHERE key = ANY($1) AND receiver = ANY($2) AND {column} = '' RETURNING sender"""
    senders = [row[0] for row in await fetch(sql, keys, [org.id for org in receivers], at)]
    for sender in set(senders):
        await signal(TOPIC, sender)
    return len(senders)
