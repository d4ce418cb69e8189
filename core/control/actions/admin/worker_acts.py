"""Adding and removing workers. They belong to the whole installation, so this is done at its terminal."""

import base64
import json
import secrets
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from core.base.jobs import errands, queue
from core.base.store.database import fetch, fetch_value, transaction
from core.base.store.presence_connection import signal
from core.base.store.remote_access import WORKERS
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, revealed
from core.control.actions.act_result import ActResult
from core.control.actions.agents import agent_placement
from core.team.agents import workers
from core.team.agents.workers import Worker
from core.team.messages import mail
from core.team.turns import leases
from core.team.workspace import workspaces
from core.team.workspace.people import Person

SHARED: tuple[str, ...]
SHARED = ("engine", "model", "model_url", "claude_model", "codex_model", "acp_command", "acp_model", "permissions")
SHARED += ("requests_per_turn", "silent_seconds", "command_seconds", "check_seconds", "network_seconds")
SHARED_KEYS = ("model_key", "claude_key")
LONGEST_CODE = 50_000
HAS_ROLE = "SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = $1)"


@dataclass(frozen=True)
class Invitation:
    worker: int
    url: str
    certificate: str
    """Empty for an outside Postgres."""
    settings: dict[str, str]

    @property
    def code(self) -> str:
        """It has no "-", so that no piece of one that a terminal has wrapped is taken for an option."""
        return base64.b64encode(zlib.compress(json.dumps(asdict(self)).encode(), 9)).decode()


def read(code: str) -> Invitation:
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(code[:LONGEST_CODE]), LONGEST_CODE)
        found = Invitation(**json.loads(text))
        kept = {name: str(found.settings[name]) for name in (*SHARED, *SHARED_KEYS) if name in found.settings}
        return Invitation(int(found.worker), str(found.url), str(found.certificate), kept)
    except (ValueError, TypeError, zlib.error, RecursionError):
        raise Refusal("That is not a whole invitation: copy all of what `pocketcrew worker invite` printed.") from None


def shared_settings(settings: Settings) -> dict[str, str]:
    """What a worker starts with. Logins and added accounts stay on their machine."""
    values = {name: str(getattr(settings, name)) for name in SHARED}
    return values | {name: revealed(getattr(settings, name)) for name in SHARED_KEYS}


async def enrol(person: Person, name: str, labels: Sequence[str] | None, *, moves: bool | None) -> Worker:
    """A name that is known is that worker again."""
    _require_operator(person)
    known = await workers.every()
    free = (each for count in range(1, len(known) + 2) if (each := f"worker-{count}") not in [w.name for w in known])
    name = _valid(name or next(free))
    async with transaction():
        if name not in [each.name for each in known]:
            if len(known) >= workers.MOST:
                raise Refusal(f"A team has at most {workers.MOST} workers: remove one first.")
            await Worker.add(name=name)
        return (await change(person, name, labels, moves=moves)).facts


async def change(person: Person, name: str, labels: Sequence[str] | None, *, moves: bool | None) -> ActResult[Worker]:
    """What is None stays as it is."""
    _require_operator(person)
    worker = await workers.named(name)
    words = worker.labels if labels is None else {_valid(each) for text in labels for each in _words(text)}
    if len(words) > workers.MOST_LABELS:
        raise Refusal(f"A worker has at most {workers.MOST_LABELS} labels.")
    await worker.change(labels=sorted(words), moves=worker.moves if moves is None else moves)
    await signal(workers.CHANGED, worker.id)
    has = f"is labelled {', '.join(worker.labels)}" if worker.labels else "has no labels"
    away = "go on elsewhere" if worker.moves else "wait, and you are asked"
    return ActResult(worker, f"{worker.name} {has}. When it is away its agents {away}.")


async def admit(worker: Worker) -> tuple[str, str]:
    """A role and a new password in the embedded Postgres. It reads and writes rows, and can do nothing else."""
    role, password = _role_of(worker), secrets.token_hex(24)
    async with transaction():
        if not await fetch_value(HAS_ROLE, WORKERS):
            await fetch(f"CREATE ROLE {WORKERS} IN ROLE pg_read_all_data, pg_write_all_data")
        await fetch(f"DROP ROLE IF EXISTS {role}")
        await fetch(f"CREATE ROLE {role} LOGIN PASSWORD '{password}' IN ROLE {WORKERS}")
    return role, password


async def remove(person: Person, name: str, *, is_embedded: bool) -> ActResult[Worker]:
    """Its agents go on elsewhere, from what they last stored."""
    _require_operator(person)
    worker = await workers.named(name)
    if is_embedded:
        await fetch("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = $1", _role_of(worker))
        await fetch(f"DROP ROLE IF EXISTS {_role_of(worker)}")
    await worker.change(removed=True)
    await queue.forget(mail.turn_job(worker.id))
    await queue.forget(errands.job_of(worker.id))
    for workspace in await workspaces.every():
        async with workspaces.changing(workspace.id):
            for table in ("agent", "role"):
                sql = f"UPDATE {table} SET machine = '' WHERE workspace = $1 AND machine = $2"
                await fetch(sql, workspace.id, worker.name)
            await agent_placement.release(worker.id, workspace.id)
    for turn in await leases.every_running():
        await mail.nudge(turn.agent)
    await signal(workers.CHANGED, worker.id)
    caution = "" if is_embedded else " It still knows your Postgres's password: change that if you do not trust it."
    return ActResult(worker, f"{worker.name} is removed.{caution}")


def _role_of(worker: Worker) -> str:
    return f"pocketcrew_worker_{worker.id:d}"


def _words(text: str) -> list[str]:
    return [word for word in text.replace(",", " ").split() if word.lower() != "none"]


def _valid(label: str) -> str:
    if (valid := workers.valid_label(label)) in ("", workers.MAIN):
        raise Refusal(f"A worker cannot be called or labelled {label.strip()!r}, which has a meaning of its own.")
    return valid


def _require_operator(person: Person) -> None:
    if not person.operator:
        raise Refusal("Only whoever runs this installation may change its workers.")
