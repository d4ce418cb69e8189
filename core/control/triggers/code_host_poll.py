"""Polls each source that is on a code host: for whether its branch is protected, and for issues with its label."""

import asyncio
import logging
import time

from core.base.code_hosts import host_list
from core.base.code_hosts.host_list import NoToken
from core.base.code_hosts.protocol import CodeHost
from core.base.code_hosts.rest_client import Away, Rejected
from core.base.store.database import OUTAGES
from core.base.system.logs import explain
from core.base.system.settings import Settings
from core.control.actions.delivery import merge_policy
from core.control.actions.issues import issue_from_host
from core.control.steps import code_host_outages
from core.team.workspace import events, threads
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import changing
from core.work.delivery import host_links, pulls
from core.work.issues import issues
from core.work.issues.issues import IS_OPEN

log = logging.getLogger(__name__)

PROTECTION_SECONDS = 3600
MOST_OPEN = 5
"""A label may be put on a hundred issues at once. The rest wait their turn."""
MOST_FAULTS = 3
"""In one look. One item can make a host fail, and several mean that it is away."""
UNREADABLE_SECONDS = 3600
MOST_NAMED = 5
WATCHED = """
    SELECT source.* FROM source JOIN workspace ON workspace.id = source.workspace
    WHERE NOT removed AND NOT paused AND remote <> '' AND (label <> '' OR policy = 'ask' AND NOT policy_given)"""


async def keep_polling(settings: Settings) -> None:
    """Runs until it is cancelled."""
    due: dict[int, float] = {}
    told: dict[int, str] = {}
    unreadable: dict[str, float] = {}
    while True:
        for source in await Source.query(WATCHED):
            is_due = not source.policy_given and time.monotonic() >= due.get(source.id, 0)
            waiter = f"the labelled issues of {source.name}"
            try:
                if is_due or source.label:
                    await _look(settings, source, unreadable, at_protection=is_due)
                told.pop(source.id, None)
                code_host_outages.end(source.workspace, waiter)
            except Away as away:
                if source.label:
                    await code_host_outages.note(source.workspace, waiter, away, settings.github_seconds)
                continue
            except OUTAGES:
                raise
            except Exception as error:
                await _tell_once(source, error, told)
            if is_due:
                due[source.id] = time.monotonic() + PROTECTION_SECONDS
        await asyncio.sleep(settings.github_seconds)


async def _look(settings: Settings, source: Source, unreadable: dict[str, float], *, at_protection: bool) -> None:
    if location := await pulls.location_of(settings, source):
        async with host_list.connected(location) as host:
            # One who cannot push may never have meant to send anything there.
            if at_protection and await host.forbids_pushes(source.branch) and await host.may_push():
                await merge_policy.adopt_pull_requests(source, host.name)
            if source.label:
                await _take_labelled(settings, host, source, unreadable)


async def _take_labelled(settings: Settings, host: CodeHost, source: Source, unreadable: dict[str, float]) -> None:
    """Oldest first, and each only once, whatever became of it. A pull request is reviewed.

    One that cannot be read holds up no other. `unreadable` has when each of those is next tried.
    """
    items = await host.labelled(source.label)
    known = {each.link for each in await issues.where(source.workspace, "link = ANY($3)", [each.url for each in items])}
    room = MOST_OPEN - len(await issues.where(source.workspace, f"link <> '' AND source = $3 AND {IS_OPEN}", source.id))
    faults: list[Away] = []
    refusals: list[str] = []
    for item in items:
        if room <= 0 or len(faults) == MOST_FAULTS:
            break
        if (url := item.url) in known or time.monotonic() < unreadable.get(url, 0):
            continue
        try:
            if await host_links.relink(settings, source, item):
                continue
            found = await issue_from_host.read(host, source, item, None)
        except Away as away:
            faults.append(away)
        except Rejected as rejected:
            refusals += [f"{url}: {rejected}"] if url not in unreadable else []
            unreadable[url] = time.monotonic() + UNREADABLE_SECONDS
        else:
            person, thread = await Person.get(source.label_by), await Thread.get(await threads.home(source.workspace))
            await issue_from_host.file_labelled(person, thread, settings, found)
            room -= 1
    if refusals:
        more = [f"and {len(refusals) - MOST_NAMED} more"] if len(refusals) > MOST_NAMED else []
        head = f"These have the label {source.label} and cannot be read. They are passed over, and tried each hour:"
        await _tell(source, "\n".join([head, *refusals[:MOST_NAMED], *more]))
    if faults:
        raise faults[0]


async def _tell_once(source: Source, error: Exception, told: dict[int, str]) -> None:
    """Only whoever has set a label is waiting for something from the host."""
    if not source.label:
        log.log(logging.DEBUG if isinstance(error, NoToken) else logging.INFO, "%s: %s", source.name, error)
    elif told.get(source.id) != (reason := explain(error)):
        told[source.id] = reason
        await _tell(source, f"Issues with the label {source.label} cannot be taken on for {source.name}. {reason}")


async def _tell(source: Source, news: str) -> None:
    async with changing(source.workspace):
        await events.emit(await threads.home(source.workspace), "notice", news)
