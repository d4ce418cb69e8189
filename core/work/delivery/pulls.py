"""An issue's pull request, and the way from a source to its repository on a code host."""

import re
import secrets
from contextlib import AbstractAsyncContextManager

from piccolo.columns import Array, Boolean, Integer, Text, Timestamptz

from core.base.code_hosts import host_list
from core.base.code_hosts.host_list import Location
from core.base.code_hosts.protocol import CodeHost
from core.base.store.rows import Row, link
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.team.workspace.sources import Source
from core.work.issues.issues import Issue
from core.work.repositories import mirrors

LONGEST_SLUG = 40
NOT_REVIEWED = "⚠️ It has commits from others that the reviewer has not seen."
AN_ANSWER = "its builder's answer"
"""What a request waits for while the builder has something from its host. Only then are its words posted there."""


class Pull(Row):
    issue = link(Issue)
    branch = Text()
    fork = Text()
    """The git address of the user's fork, which has the branch if they cannot push to the repository itself."""
    number = Integer()
    """The host's; 0 until it is opened."""
    url = Text()
    allowed = Boolean()
    """Whether a person has said yes to pushing, which covers all later pushes."""
    is_ours = Boolean()
    """Whether we open it, rather than mend somebody's."""
    head = Text()
    head_since = Timestamptz()
    has_others = Boolean()
    """Whether it has teammates' commits that the reviewer has not seen."""
    checked = Text()
    """The tree on which the source's check has passed."""
    resolves = Text()
    """While the builder resolves a conflict with the target branch: what its clone had of the request's branch."""
    heard = Array(Text())
    """The reviews and comments that the builder has been given."""
    failed_on = Text()
    failures = Integer()
    """The last head whose failed checks were passed on, and how many there have been."""
    reply = Text()
    """What the builder has answered without changing anything, until it is posted."""
    merge_on = Text()
    """The head that a person has said to merge."""
    waiting_for = Text()
    is_closed = Boolean()
    """Whether a person has been told that it was closed."""

    rules = ("CREATE UNIQUE INDEX pull_once ON pull (issue)",)


def card_lines(issue: Issue, pull: Pull) -> list[str]:
    """A later round does not make that untrue, since its reviewer reads only what is added."""
    return list(dict.fromkeys([*issue.card_lines, NOT_REVIEWED])) if pull.has_others else issue.card_lines


async def of(issue: Issue) -> Pull | None:
    return await Pull.first("SELECT * FROM pull WHERE issue = $1", issue.id)


def branch_name(prefix: str, title: str) -> str:
    """With no number of ours, and unlike any that a teammate's installation makes."""
    slug = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:LONGEST_SLUG].strip("-") or "change"
    return f"{prefix}{slug}-{secrets.token_hex(3)}"


async def remote_of(source: Source) -> str:
    """Its address as the user wrote it, before git rewrites any; empty if there is none."""
    if not source.remote:
        return ""
    return await mirrors.users_repository(source).run("config", f"remote.{source.remote}.url", ok=(0, 1))


async def location_of(settings: Settings, source: Source) -> Location | None:
    return host_list.locate(settings, await remote_of(source))


async def host_of(settings: Settings, source: Source) -> AbstractAsyncContextManager[CodeHost]:
    if not (location := await location_of(settings, source)):
        raise Refusal(f"{source.name} has no remote on {host_list.how_to_know_more(settings)}")
    return host_list.connected(location)
