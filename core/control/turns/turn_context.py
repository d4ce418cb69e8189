"""Gathers what a turn works with: its issue, its sources, and the folders that it may read and write."""

import logging
from dataclasses import replace
from pathlib import Path

from core.base.sandbox.machine import Machine
from core.base.system.refusal import Refusal
from core.control.tools.tool import TurnContext
from core.control.turns import owed_answers
from core.team.agents import permission_modes
from core.team.turns.leases import Lease
from core.team.workspace import attachment_files, sources
from core.team.workspace.sources import Source
from core.work.checkouts import clones
from core.work.delivery import command_menders
from core.work.issues.issues import Issue
from core.work.repositories import folders, worker_mirrors

log = logging.getLogger(__name__)


async def context_for(machine: Machine, lease: Lease) -> TurnContext:
    home, kind = machine.settings.home, lease.role.kind
    present = await sources.of(lease.agent.workspace)
    await refresh_sources(home, present)
    issue = await Issue.get(lease.agent.issue) if lease.agent.issue else None
    own = next((source for source in present if issue and source.id == issue.source), next(iter(present), None))
    cwd = folders.checkout(home, issue, own, kind) if issue and own and kind in ("builder", "reviewer") else None
    views = folders.views(home, present, own=own, cwd=cwd, write=cwd is not None)
    if cwd and kind == "builder":
        clones.clear_dead_lock(cwd)
    if cwd and issue and cwd.is_dir():
        (scratch := folders.scratch(home, issue)).mkdir(exist_ok=True)
        views = replace(views, writable=(*views.writable, scratch))
    views = replace(views, readable=(*views.readable, _sent_files(home, lease.agent.workspace)))
    machine = await permission_modes.machine_for(machine, lease.agent)
    aside = await owed_answers.side_question(lease)
    to_mend = await command_menders.source_to_mend(aside)
    return TurnContext(machine, lease, issue, own, present, views, is_aside=aside is not None, source_to_mend=to_mend)


async def refresh_sources(home: Path, present: list[Source]) -> None:
    for source in present:
        try:
            await worker_mirrors.refresh(home, source)
        except Refusal as refusal:  # a person is still owed an answer, from what was last seen
            log.warning("%s", refusal)


def _sent_files(home: Path, workspace_id: int) -> Path:
    """Made now, because an engine's views are fixed when it starts and the first file may come in mid-turn."""
    folder = attachment_files.folder_of(home, workspace_id)
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()
