"""Rules: the commands and hosts that people have allowed or denied for good, in one workspace. A denial wins."""

import hashlib
from dataclasses import replace
from typing import Literal

from piccolo.columns import Boolean, Text

from core.base.sandbox.hosts import AllowList
from core.base.store.rows import Row, link
from core.team.agents.agents import Agent
from core.team.permissions import rule_match
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace

Kind = Literal["exact", "start", "host", "upload", "engine"]
"""An "upload" rule denies a host all but the downloads that need no rule."""


class Rule(Row):
    workspace = link(Workspace)
    command = Text()
    """A whole command line, the first words of a command, a host, or what starts an engine, as `kind` says."""
    digest = Text()
    """Names it with its kind and scope. A long command does not fit in an index."""
    sandboxed = Boolean()
    """Whether it was allowed only for running in the sandbox."""
    allowed_by = link(Person)
    kind = Text(default="exact")
    denies = Boolean()
    source = link(Source, null=True)
    agent = link(Agent, null=True)
    """With one of these, a host's rule holds only for work on that source, or only for that agent."""

    rules = ("CREATE UNIQUE INDEX rule_once ON rule (workspace, digest)",)


ADD = """
    INSERT INTO rule (workspace, command, digest, sandboxed, allowed_by, kind, denies, source, agent)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (workspace, digest) DO UPDATE
    SET sandboxed = rule.sandboxed AND excluded.sandboxed, allowed_by = excluded.allowed_by, denies = excluded.denies,
        kind = excluded.kind
    RETURNING *"""
IN_FORCE = """
    SELECT rule.* FROM rule LEFT JOIN agent ON agent.id = rule.agent
    WHERE rule.workspace = $1 AND agent.retired IS NOT TRUE ORDER BY rule.id"""


async def add(
    workspace_id: int,
    subject: str,
    person: Person,
    *,
    kind: Kind = "exact",
    sandboxed: bool = False,
    denies: bool = False,
    source: int | None = None,
    agent: int | None = None,
) -> Rule:
    """It replaces a rule for the same thing."""
    about = "host" if kind == "upload" else kind
    name = subject if kind == "exact" else f"\0{about} {source} {agent} {subject}"
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
    (rule,) = await Rule.query(ADD, workspace_id, subject, digest, sandboxed, person.id, kind, denies, source, agent)
    return rule


async def of(workspace_id: int | None) -> list[Rule]:
    """The repository of `pocketcrew prove` is in no workspace, and has no rules."""
    return await Rule.query(IN_FORCE, workspace_id) if workspace_id else []


async def cover(workspace_id: int, command: str, *, sandboxed: bool) -> bool:
    """A yes to full rights covers the sandbox too, and never the other way round."""
    allowing = [rule for rule in await of(workspace_id) if not rule.denies and (sandboxed or not rule.sandboxed)]
    return any(rule.kind == "exact" and rule.command == command for rule in allowing) or rule_match.is_covered(
        command, [rule.command for rule in allowing if rule.kind == "start"]
    )


async def forbidding(workspace_id: int, command: str) -> Rule | None:
    denying = (rule for rule in await of(workspace_id) if rule.denies and rule.kind == "start")
    return next((rule for rule in denying if rule_match.holds(command, rule.command)), None)


async def allow_list(workspace_id: int, source_id: int | None, agent_id: int | None = None) -> AllowList:
    """The hosts that people have allowed and denied for work on that source, by that agent or by none."""
    bearing = [
        rule
        for rule in await of(workspace_id)
        if rule.kind in ("host", "upload") and rule.source in (None, source_id) and rule.agent in (None, agent_id)
    ]
    return AllowList(
        allowed=tuple(rule.command for rule in bearing if not rule.denies),
        denied=tuple(rule.command for rule in bearing if rule.denies and rule.kind == "host"),
        kept_to_downloads=tuple(rule.command for rule in bearing if rule.kind == "upload"),
    )


async def hosts_of(source: Source) -> list[Rule]:
    """Those that are allowed for all work on it."""
    return [r for r in await of(source.workspace) if r.kind == "host" and r.source == source.id and not r.denies]


async def for_source(source: Source) -> AllowList:
    """The hosts that its checks may reach."""
    own = tuple(rule.command for rule in await hosts_of(source))
    return replace(await allow_list(source.workspace, source.id), allowed=own)
