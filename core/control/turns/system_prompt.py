"""A turn's context, and its agent's instructions. Only the date in them changes by itself, so they stay cached."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2

from core.base.engines.common import token_sizes
from core.base.sandbox.machine import Machine
from core.base.sandbox.views import Views
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.tools.tool import TurnContext
from core.control.turns import owed_answers
from core.knowledge.source_files import skip_rules
from core.team.agents import agents, permission_modes
from core.team.messages import hub_contacts
from core.team.turns.leases import Lease
from core.team.workspace import attachment_files, sources
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace
from core.work.checkouts import clones
from core.work.issues.issues import Issue
from core.work.repositories import folders, repo_skills, worker_mirrors

log = logging.getLogger(__name__)

GUIDANCE_FILES = ("AGENTS.md", "CLAUDE.md")
LONGEST_GUIDANCE = 100_000
MOST_STAFF = 50

_prompts = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("prompts")),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)


@dataclass(frozen=True)
class _Place:
    source: Source
    folder: Path
    guidance: list[tuple[str, str]]
    skills: list[repo_skills.Skill]


async def context_for(machine: Machine, lease: Lease) -> TurnContext:
    home, kind = machine.settings.home, lease.role.kind
    present = await sources.of(lease.agent.workspace)
    await refresh_sources(home, present)
    issue = await Issue.get(lease.agent.issue) if lease.agent.issue else None
    own = next((source for source in present if issue and source.id == issue.source), next(iter(present), None))
    cwd = folders.checkout(home, issue, own, kind) if issue and own and kind in ("builder", "reviewer") else None
    views = folders.views(home, present, own=own, cwd=cwd, write=kind == "builder")
    if cwd and kind == "builder":
        clones.clear_dead_lock(cwd)
    views = replace(views, readable=(*views.readable, _sent_files(home, lease.agent.workspace)))
    machine = await permission_modes.machine_for(machine, lease.agent)
    return TurnContext(
        machine, lease, issue, own, present, views, is_aside=await owed_answers.side_question(lease) is not None
    )


def _sent_files(home: Path, workspace_id: int) -> Path:
    """Made now, because an engine's views are fixed when it starts and the first file may come in mid-turn."""
    folder = attachment_files.folder_of(home, workspace_id)
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


async def refresh_sources(home: Path, present: list[Source]) -> None:
    for source in present:
        try:
            await worker_mirrors.refresh(home, source)
        except Refusal as refusal:  # a person is still owed an answer, from what was last seen
            log.warning("%s", refusal)


async def instructions(context: TurnContext, workspace: Workspace) -> str:
    agent = context.lease.agent
    sandboxed = context.machine.runner.sandboxed
    above = await agents.superiors(agent)
    staff = await agents.hired_beneath(agent.id, MOST_STAFF + 1) if context.kind == "manager" else []
    is_between_issues = context.lease.role.kind != "manager" and agent.permanent and not context.issue
    return _prompts.get_template("between_issues.md" if is_between_issues else f"{context.kind}.md").render(
        today=f"{now().astimezone():%a %d %b %Y}",
        agent=agent,
        role=context.lease.role,
        workspace=workspace,
        superior=above[0].name if above else "",
        inherited=[each for each in reversed(above) if each.team_charter],
        staff=staff[:MOST_STAFF],
        has_more_staff=len(staff) > MOST_STAFF,
        outsiders=await hub_contacts.open_to(agent),
        source=context.source,
        issue=context.issue,
        places=[_place(context, source) for source in context.sources],
        cwd=context.views.cwd,
        is_aside=context.is_aside,
        forge=context.local_model and (context.lease.role.forge or "tool"),
        sandboxed=sandboxed,
        asks_first=not context.machine.runs_agents_unasked,
    )


def _place(context: TurnContext, source: Source) -> _Place:
    """Guidance comes from the target branch, so that a builder cannot rewrite its reviewer's instructions."""
    copy = folders.reading_copy(context.machine.settings.home, source)
    longest = token_sizes.share(context.window, LONGEST_GUIDANCE * len(context.sources)) // len(context.sources)
    texts = {
        _guidance(copy, name, longest): name for name in reversed(GUIDANCE_FILES)
    }  # often one is a link to the other
    is_own = context.source is not None and source.id == context.source.id
    return _Place(
        source,
        context.views.cwd if is_own else copy,
        sorted((name, text) for text, name in texts.items() if text),
        repo_skills.in_folder(copy),
    )


def _guidance(folder: Path, name: str, longest: int) -> str:
    try:
        path = Views(cwd=folder, home=folder, readable=(folder,)).resolve(name)
        text = (skip_rules.decoded(path.read_bytes()) or "").strip() if path.is_file() else ""
    except (Refusal, OSError):
        return ""
    return clip(text, longest) + ("\n[The file has the rest.]" if len(text) > longest else "")
