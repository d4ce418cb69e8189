"""`rule`."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

from bot.cli.common.session import Session, with_session
from core.control.actions.admin import rule_acts
from core.team.permissions import rule_lines


@click.group()
def rule() -> None:
    """The commands and hosts that are allowed or denied for good."""


@rule.command("list")
@with_session
async def list_rules(session: Session) -> None:
    """List the rules."""
    lines = await rule_lines.of((await session.workspace()).id)
    listed = "\n".join(f"{each.id}. {each.in_words}" for each in lines)
    session.say(listed or rule_lines.NO_RULES, [asdict(each) for each in lines])


def _rule_options(command: Callable[..., Any]) -> Callable[..., Any]:
    command = click.option("--source", metavar="NAME", default="", help="A host's rule for that source only.")(command)
    command = click.option("--host", "is_host", is_flag=True, help="SUBJECT is a host, such as *.example.com.")(command)
    return click.argument("subject")(command)


@rule.command("allow")
@_rule_options
@with_session
async def allow(session: Session, subject: str, is_host: bool, source: str) -> None:
    """Let commands that start with SUBJECT run unasked, with or without a sandbox; or let a host be reached."""
    await _add(session, subject, is_host=is_host, source=source, denies=False)


@rule.command("deny")
@_rule_options
@with_session
async def deny(session: Session, subject: str, is_host: bool, source: str) -> None:
    """Refuse commands that start with SUBJECT, in every mode; or refuse a host."""
    await _add(session, subject, is_host=is_host, source=source, denies=True)


@rule.command("revoke")
@click.argument("rule_id", metavar="ID", type=int)
@with_session
async def revoke(session: Session, rule_id: int) -> None:
    """Take a rule back."""
    done = await rule_acts.forget_rule(session.person, (await session.workspace()).id, rule_id)
    session.say(done.sentence)


async def _add(session: Session, subject: str, *, is_host: bool, source: str, denies: bool) -> None:
    workspace = (await session.workspace()).id
    added = await rule_acts.add_rule(session.person, workspace, subject, is_host=is_host, denies=denies, source=source)
    session.say(added.sentence, asdict(added.facts))
