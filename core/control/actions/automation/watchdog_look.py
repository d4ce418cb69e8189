"""One look of a watchdog, with no more rights than its owner has now."""

import asyncio
import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path

from core.base.sandbox import watchdog_probes
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Command
from core.base.sandbox.views import Views
from core.base.sandbox.watchdog_probes import Observation
from core.base.store.database import fetch
from core.base.system import worker_home
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.automation import schedule_skip
from core.team.agents import permission_modes
from core.team.agents.agents import Agent, Role
from core.team.automation.watchdogs import Watchdog
from core.team.permissions import rights, rules
from core.team.workspace import attachment_files, people, sources
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace
from core.work.issues import issues
from core.work.issues.issues import Issue
from core.work.repositories import folders, worker_mirrors

COMMAND_SECONDS = 60
EVENTS = {
    "filed": ("created", "true"),
    "merged": ("closed", "landed <> ''"),
    "closed": ("closed", "true"),
    "stuck": ("troubled", "true"),
}
# What the watching agent has filed itself does not wake it.
HAPPENED = """
    SELECT {0}, '#' || number || ' ' || title FROM issue
    WHERE workspace = $1 AND {0} > $2::text::timestamptz AND {1} AND number = coalesce($3, number)
        AND ('{0}' <> 'created' OR NOT EXISTS (SELECT FROM turn WHERE id = issue.turn AND agent = $4))
    ORDER BY 1 LIMIT 20"""


class OutOfReach(Refusal):
    """An owner could allow it."""


async def look(machine: Machine, dog: Watchdog) -> Observation:
    if dog.kind != "command":
        return await look_without_running(machine.settings, dog)
    if dog.is_own:
        machine = await permission_modes.machine_for(machine, await Agent.get(dog.agent))
    await require_leave_to_run(machine, dog)
    views = await _views(machine.settings.home, dog)
    outcome = await machine.runner.run(Command(dog.target, views, network=has_network(dog), seconds=COMMAND_SECONDS))
    output, state = f"{outcome.output}\nexit code {outcome.code}".strip(), json.loads(dog.state or "null")
    if not dog.pattern:
        digest = hashlib.sha256(output.encode()).hexdigest()
        return Observation(digest, output if state not in (None, digest) else "")
    found = watchdog_probes.matching(dog.pattern, output)
    return Observation(bool(found), found if dog.silence or not state else "")


async def look_without_running(settings: Settings, dog: Watchdog) -> Observation:
    state = json.loads(dog.state or "null")
    if dog.kind == "event":  # the main machine, which has the branches, takes every look but the first
        return (
            Observation(None, "")
            if dog.target == "commit" and worker_home.worker_of(settings.home)
            else await _events(dog, state)
        )
    is_operator = await _is_an_operators(dog)
    if dog.kind == "process":
        if not is_operator:
            raise OutOfReach("Only whoever runs this installation may watch its processes.")
        return await asyncio.to_thread(watchdog_probes.process, dog.target, state)
    path = await place_of(settings.home, dog, is_operator=is_operator)
    if dog.kind == "file":
        return await asyncio.to_thread(watchdog_probes.file, path, state)
    return await asyncio.to_thread(watchdog_probes.log, path, dog.pattern, state)


async def place_of(home: Path, dog: Watchdog, *, is_operator: bool) -> Path:
    """An operator's path is on their machine, from their own checkout. Any other is in the agent's views."""
    if not is_operator:
        try:
            return (await _views(home, dog)).resolve(dog.target)
        except Refusal as refusal:
            raise OutOfReach(str(refusal)) from None
    start = next((source.folder for source in await sources.of(dog.workspace)), Path.home())
    try:
        path = (start / Path(dog.target).expanduser()).resolve()
    except (OSError, RuntimeError, ValueError):
        raise Refusal(f"{dog.target[:200]!r} is not a usable path.") from None
    if path.is_relative_to(home):
        raise Refusal("pocketcrew's state folder cannot be watched.")
    return path


async def hint(settings: Settings, dog: Watchdog) -> str:
    """A path that does not exist may be watched, but is more often mistyped."""
    if dog.kind not in ("file", "log"):
        return ""
    path = await place_of(settings.home, dog, is_operator=await _is_an_operators(dog))
    if await asyncio.to_thread(path.exists):
        return ""
    near = await asyncio.to_thread(watchdog_probes.called_nearly_as, path)
    return f"But nothing is at {dog.target} yet." + (
        f" Did you mean {Path(dog.target).with_name(near)}?" if near else ""
    )


async def require_leave_to_run(machine: Machine, dog: Watchdog) -> None:
    if dog.is_own and (rule := await rules.forbidding(dog.workspace, dog.target)):
        raise Refusal(f"A person's rule denies `{rule.command}`.")
    if not dog.person:
        agent = await Agent.get(dog.agent)
        is_building = dog.issue and (await Role.get(agent.role)).kind == "builder"
        if not (is_building and await rights.runs_unasked(machine, agent, dog.target)):
            raise OutOfReach(f"{agent.name} may not run that command unasked.")
        return
    await people.require(await Person.get(dog.person), await Workspace.get(dog.workspace), "owner")
    if dog.sandboxed and not machine.runner.sandboxed:
        raise Refusal("Its command was allowed in the sandbox, and there is none now.")


def has_network(dog: Watchdog) -> bool:
    """Never in a clone, where the builder could change what the command does."""
    return bool(dog.person and not dog.issue)


async def _is_an_operators(dog: Watchdog) -> bool:
    if not dog.person:
        return False
    await people.require(person := await Person.get(dog.person), await Workspace.get(dog.workspace), "approver")
    return bool(person.operator)


async def _views(home: Path, dog: Watchdog) -> Views:
    """The agent's folders, to read only: nothing may change a clone between turns."""
    present = await sources.of(dog.workspace)
    issue = await Issue.get(dog.issue) if dog.issue else None
    own = next((source for source in present if issue and source.id == issue.source), next(iter(present), None))
    kind = (await Role.get((await Agent.get(dog.agent)).role)).kind if issue else ""
    cwd = folders.checkout(home, issue, own, kind) if issue and own and kind in ("builder", "reviewer") else None
    if own and not cwd:
        await worker_mirrors.refresh(home, own)
    views = folders.views(home, present, own=own, cwd=cwd)
    if cwd:  # what a new clone's set-up leaves in its home is kept for other checkouts
        views = replace(views, home=cwd.with_name(f".{cwd.name}.watchdogs"), readable=(*views.readable, views.home))
    sent = attachment_files.folder_of(home, dog.workspace)
    return replace(views, readable=(*views.readable, *([sent.resolve()] if sent.exists() else [])))


async def _events(dog: Watchdog, state: str | None) -> Observation:
    if dog.target == "commit":
        heads = await schedule_skip.heads(dog.workspace)
        return Observation(heads, "A target branch has moved." if state not in (None, heads) else "")
    match = re.fullmatch(rf"({'|'.join(EVENTS)})(?: #?([0-9]{{1,9}}))?", dog.target)
    if not match:
        raise Refusal(f"An event is commit, or one of {', '.join(EVENTS)}, which may be followed by an issue's number.")
    number = (await issues.numbered(dog.workspace, int(match[2]))).number if match[2] else None
    since = state or dog.stirred.isoformat()
    rows = await fetch(HAPPENED.format(*EVENTS[match[1]]), dog.workspace, since, number, dog.agent)
    return Observation(rows[-1][0].isoformat() if rows else since, "\n".join(f"{match[1]}: {row[1]}" for row in rows))
