"""An agent's instructions. For the cache, what varies comes last, and only the date changes by itself."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

import jinja2

from core.base.engines.common import token_sizes
from core.base.store.rows import now
from core.control.tools.tool import TurnContext
from core.team.agents import agents
from core.team.messages import hub_contacts
from core.team.workspace import quiet_hours
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace
from core.work.repositories import folders, repo_guidance, repo_skills

LONGEST_GUIDANCE = 100_000
MOST_STAFF = 50

_prompts = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("prompts")),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)


@dataclass(frozen=True)
class _SourceView:
    """A source, as this agent sees it."""

    source: Source
    folder: Path
    guidance: repo_guidance.Guidance
    skills: list[repo_skills.Skill]


@dataclass(frozen=True)
class Instructions:
    shared: str
    """The same for all agents of one role on one source."""
    own: str

    @property
    def whole(self) -> str:
        return f"{self.shared}\n\n{self.own}"


async def instructions(context: TurnContext, workspace: Workspace) -> Instructions:
    agent = context.lease.agent
    sandboxed = context.machine.runner.sandboxed
    above = await agents.superiors(agent)
    staff = await agents.hired_beneath(agent.id, MOST_STAFF + 1) if context.kind == "manager" else []
    is_between_issues = context.lease.role.kind != "manager" and agent.permanent and not context.issue
    facts = {
        "today": await _today(context),
        "agent": agent,
        "role": context.lease.role,
        "workspace": workspace,
        "superior": above[0].name if above else "",
        "inherited": [each for each in reversed(above) if each.team_charter],
        "staff": staff[:MOST_STAFF],
        "has_more_staff": len(staff) > MOST_STAFF,
        "outsiders": await hub_contacts.open_to(agent),
        "source": context.source,
        "issue": context.issue,
        "source_views": [await asyncio.to_thread(_view_of, context, source) for source in context.sources],
        "cwd": context.views.cwd,
        "scratch": context.issue and folders.scratch(context.machine.settings.home, context.issue),
        "writable": context.views.writable,
        "is_aside": context.is_aside,
        "mends": bool(context.source_to_mend),
        "forge": context.local_model and (context.lease.role.forge or "tool"),
        "sandboxed": sandboxed,
        "asks_first": not context.machine.runs_agents_unasked,
    }
    template = "between_issues.md" if is_between_issues else f"{context.kind}.md"
    return Instructions(*(_prompts.get_template(name).render(facts).strip() for name in (template, "own.md")))


async def _today(context: TurnContext) -> str:
    """On the clock of whoever is answered, or asked for the issue. The zone is named where a person has set it."""
    person_id = context.lease.turn.person or (context.issue.begun_by if context.issue else None)
    name = await quiet_hours.zone_name_for(await Person.get(person_id) if person_id else None, context.workspace)
    today = f"{now().astimezone(quiet_hours.zone_named(name) if name else None):%a %d %b %Y}"
    return f"{today} in {name}" if name else today


def _view_of(context: TurnContext, source: Source) -> _SourceView:
    """Guidance comes from the target branch, so that a builder cannot rewrite its reviewer's instructions."""
    copy = folders.reading_copy(context.machine.settings.home, source)
    longest = token_sizes.share(context.window, LONGEST_GUIDANCE * len(context.sources)) // len(context.sources)
    is_own = context.source is not None and source.id == context.source.id
    return _SourceView(
        source,
        context.views.cwd if is_own else copy,
        repo_guidance.of(context.machine.settings.home, source, longest),
        repo_skills.in_folder(copy),
    )
