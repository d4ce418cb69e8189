"""A routine's webhook: who may call it, and the one issue that each delivery becomes."""

import hashlib
import hmac
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import parse_qs

from core.base.store.database import fetch_value
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.control.actions.automation import schedule_run
from core.control.actions.automation.schedule_acts import digest_of
from core.team.automation import schedules
from core.team.automation.schedules import Firing, Schedule
from core.team.workspace.workspaces import changing
from core.work.issues.issues import Issue

LARGEST_BODY = 2**20
DEEPEST = 50
MOST_AN_HOUR = 30
LATELY = "SELECT count(*) FROM firing WHERE schedule = $1 AND created > $2"


class Rejected(Refusal):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Receipt:
    issue: int | None
    """Its number; None for an event that the routine does not take."""
    is_new: bool = False


async def receive(key: str, headers: Mapping[str, str], body: bytes) -> Receipt:
    """`headers` are looked up in lower case. An unknown address is answered as a wrong secret is."""
    routine = await Schedule.first("SELECT * FROM schedule WHERE key = $1 AND key <> ''", key)
    if routine is None or not _is_genuine(routine, headers, body):
        raise Rejected(401, "That is not a routine's address with its token or signature.")
    payload, delivery = _read(routine, body), headers.get("idempotency-key", "")
    if routine.hook == "github":
        delivery = headers.get("x-github-delivery") or hashlib.sha256(body).hexdigest()
        if not _is_wanted(routine, headers.get("x-github-event", ""), payload):
            return Receipt(None)
    try:
        return await _file_once(routine, payload, delivery and digest_of(delivery))
    except Rejected:
        raise
    except Refusal as refusal:
        async with changing(routine.workspace):
            await schedule_run.switch_off(routine, refusal)
        raise Rejected(409, "The routine cannot run, and its owner has been told why.") from None


async def _file_once(routine: Schedule, payload: object, delivery: str) -> Receipt:
    """In a paused workspace too: the issue waits there, and nothing is lost."""
    async with changing(routine.workspace):
        if not ((present := await schedules.find(routine.id)) and present.enabled):
            raise Rejected(409, "The routine is switched off.")
        sql = "SELECT * FROM firing WHERE schedule = $1 AND delivery = $2 AND delivery <> ''"
        if earlier := await Firing.first(sql, routine.id, delivery):
            return Receipt((await Issue.get(earlier.issue)).number)
        if await fetch_value(LATELY, routine.id, now() - timedelta(hours=1)) >= MOST_AN_HOUR:
            raise Rejected(429, f"A routine files at most {MOST_AN_HOUR} issues an hour.")
        fired = await schedule_run.fire(present, None, payload, delivery)
        assert fired
        return Receipt((await Issue.get(fired.issue)).number, is_new=True)


def _is_genuine(routine: Schedule, headers: Mapping[str, str], body: bytes) -> bool:
    if routine.hook == "github":
        signature = "sha256=" + hmac.new(routine.secret.encode(), body, "sha256").hexdigest()
        return hmac.compare_digest(digest_of(headers.get("x-hub-signature-256", "")), digest_of(signature))
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(digest_of(token.strip()), routine.secret)


def _read(routine: Schedule, body: bytes) -> object:
    """JSON if it is that, else text. GitHub by default sends its JSON as a form's field."""
    text = body.decode("utf-8-sig", "replace")
    if routine.hook == "github" and text.startswith("payload="):
        text = parse_qs(text.partition("&")[0]).get("payload", [""])[0]
    try:
        payload = json.loads(text)
    except ValueError:
        return text
    except RecursionError:
        raise _too_deep() from None
    level = [payload]
    for _ in range(DEEPEST):
        containers = (
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        )
        level = [inner for each in containers for inner in each]
    if level:
        raise _too_deep()
    return text if payload is None else payload


def _too_deep() -> Rejected:
    return Rejected(400, f"JSON may be nested {DEEPEST} deep at most.")


def _is_wanted(routine: Schedule, event: str, payload: object) -> bool:
    action = payload.get("action") if isinstance(payload, dict) else None
    wanted = routine.events.split()
    return event != "ping" and (not wanted or event in wanted or f"{event}.{action}" in wanted)
