"""The `issue` group, and its commands that file, show and change one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from bot.cli.common import attach_option
from bot.cli.common.issue_row import issue_row
from bot.cli.common.session import Session, with_session
from bot.cli.issue.import_export import export_issues, import_issues
from bot.cli.issue.similar import similar_issues
from core.control.actions.issues import (
    issue_create,
    issue_edit,
    issue_from_host,
    issue_notes,
    issue_plans,
    issue_reopen,
)
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.issues.issue_from_host import Want
from core.control.actions.issues.issue_notes import Entry
from core.control.actions.lifecycle import issue_cancel
from core.control.reports import issue_reports
from core.work.delivery import issue_proofs
from core.work.issues import issues, record
from core.work.issues.fields import STATUSES, valid_choice
from core.work.repositories import folders


def number(text: str) -> int:
    return 0 if text.lower() == "none" else int(text.lstrip("#"))


def numbers(text: str) -> list[int]:
    return [each for each in map(number, text.replace(",", " ").split()) if each]


NUMBER = click.argument("number", type=number)
FIELDS = (
    click.option("--description", metavar="TEXT", help="What is wanted."),
    click.option("--requirements", metavar="TEXT", help="How to tell that it is done."),
    click.option("--priority", metavar="LEVEL", help="low, medium, high or critical."),
    click.option("--labels", metavar="A,B", type=lambda text: text.split(","), help="All of its labels."),
    click.option("--source", metavar="NAME", help="The repository that it changes."),
    click.option("--parent", metavar="N", type=number, help="Its epic, or `none`."),
    click.option("--blockers", metavar="N,M", type=numbers, help="All that must close first, or `none`."),
    click.option("--plan/--no-plan", default=None, help="Whether a plan has to be approved before any building."),
    click.option("--assignee", metavar="NAME", help="An agent, a role to spawn, or `nobody`. This starts the work."),
    click.option("--reviewer", metavar="NAME", help="A hired reviewer, or `nobody`."),
    click.option("--status", metavar="STATUS", help=f"{', '.join(STATUSES)}."),
    click.option("--reason", metavar="TEXT", default="", help="Why it is blocked or cancelled."),
)


def with_fields(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(FIELDS):
        command = option(command)
    return command


@click.group()
def issue() -> None:
    """File, find, change, import and export issues."""


@issue.command("list")
@click.option("--status", metavar="STATUS", help="Only those of that status, or `open`.")
@click.option("--label", metavar="LABEL", help="Only those that have it.")
@with_session
async def list_issues(session: Session, status: str | None, label: str | None) -> None:
    """List every issue."""
    listed = await issues.latest_in((await session.workspace()).id)
    if status:
        wanted = valid_choice(status, (*STATUSES, "open"), "a status")
        listed = [each for each in listed if each.status == wanted or (wanted == "open" and not each.is_closed)]
    if label:
        listed = [each for each in listed if label.casefold() in map(str.casefold, each.labels)]
    session.table([issue_row(each) for each in listed], issue_reports.NO_ISSUES)


@issue.command("show")
@NUMBER
@with_session
async def show_issue(session: Session, number: int) -> None:
    """Show an issue with its whole record."""
    found = await issues.numbered((await session.workspace()).id, number)
    notes = await record.notes_on(found)
    clone = folders.workspace_of(session.settings.home, found) / "builder"
    session.say(
        await record.as_text(found) + (f"\n\nIts clone is in {clone}." if found.base else ""),
        issue_row(found)
        | await record.fields(found)
        | {"proof": issue_proofs.of(found).facts() if found.proof else None}
        | {"progress": record.progress_record(notes)}
        | {"record": [{"author": note.author, "text": note.text} for note in notes]},
    )


@issue.command("create")
@click.argument("title")
@with_fields
@click.option("--epic", is_flag=True, help="A goal that takes several issues. It wants a plan, unless --no-plan.")
@click.option("--anyway", is_flag=True, help="File it even if an open issue says the same.")
@with_session
async def create_issue(
    session: Session, title: str, description: str | None, epic: bool, anyway: bool, **fields: Any
) -> None:
    """File an issue. One that repeats an open issue is added to that issue."""
    thread, more = await session.thread(), Edit(**fields)
    filed = await issue_create.file_and_compare(
        session.person,
        thread,
        title,
        description or "",
        more,
        epic=epic,
        settings=session.settings,
        on_clash="file" if anyway else "add",
    )
    similar = [issue_row(each) for each in filed.facts.near]
    session.say(filed.sentence, issue_row(filed.facts.issue) | {"is_new": filed.facts.is_new, "similar": similar})


@issue.command("link")
@click.argument("address")
@click.option(
    "--to", "want", type=click.Choice(get_args(Want)), help="By default, build an issue and review a request."
)
@click.option("--assignee", metavar="NAME", default="", help="An agent, a role to spawn, or `nobody`.")
@with_session
async def link_issue(session: Session, address: str, want: Want | None, assignee: str) -> None:
    """File and start an issue or a pull request from GitHub, GitLab or Gitea."""
    filed = await issue_from_host.link(
        session.person, await session.thread(), session.settings, address, want, assignee
    )
    session.say(filed.sentence, issue_row(filed.facts.issue) | {"is_new": filed.facts.is_new})


@issue.command("edit")
@NUMBER
@click.option("--title", metavar="TEXT", help="Its title.")
@with_fields
@click.option("--revision", metavar="N", type=int, help="Refuse if it has been edited since `issue show` gave this.")
@with_session
async def edit_issue(session: Session, number: int, revision: int | None, **fields: Any) -> None:
    """Change the fields that are given."""
    await _edit(session, number, Edit(**fields), revision)


@issue.command("assign")
@NUMBER
@click.argument("name")
@with_session
async def assign_issue(session: Session, number: int, name: str) -> None:
    """Give an issue, with its record, to an agent, to one spawned from a role, or to `nobody`."""
    await _edit(session, number, Edit(assignee=name), None)


@issue.command("note")
@NUMBER
@click.argument("comment", nargs=-1)
@click.option("--done", metavar="TEXT", default="", help="What has been done.")
@click.option("--next", "next_step", metavar="TEXT", default="", help="What comes next.")
@click.option("--decision", metavar="TEXT", default="", help="What has been decided.")
@click.option(
    "--flag", metavar="TEXT", default="", help="Why it belongs in Needs Attention. Any other note clears that."
)
@attach_option.ATTACH
@with_session
async def note_issue(
    session: Session,
    number: int,
    comment: tuple[str, ...],
    done: str,
    next_step: str,
    decision: str,
    flag: str,
    attach: tuple[Path, ...],
) -> None:
    """Add to an issue's record. Whoever is at work on it reads that."""
    entry = Entry(" ".join(comment), done, next_step, decision, await attach_option.keep(session, attach), flag)
    session.say((await issue_notes.note(session.person, (await session.workspace()).id, number, entry)).sentence)


@issue.command("plan")
@click.argument("wish", nargs=-1, required=True)
@with_session
async def plan_issue(session: Session, wish: tuple[str, ...]) -> None:
    """Ask for a plan before any building: of something new, or of the issue with that number."""
    planned = await issue_plans.request(session.person, await session.thread(), " ".join(wish))
    session.say(planned.sentence, issue_row(planned.facts))


@issue.command("cancel")
@NUMBER
@click.option("--reason", metavar="TEXT", default="", help="Why, for the record.")
@with_session
async def cancel_issue(session: Session, number: int, reason: str) -> None:
    """Cancel an issue, or an epic with its issues. Unmerged work is kept on a branch."""
    done = await issue_cancel.cancel_as_person(session.person, (await session.workspace()).id, number, reason)
    session.say(done.sentence)


@issue.command("reopen")
@NUMBER
@with_session
async def reopen_issue(session: Session, number: int) -> None:
    """Go on with a cancelled or dropped issue, from its unmerged work."""
    done = await issue_reopen.reopen(session.person, (await session.workspace()).id, number, session.settings)
    session.say(done.sentence, issue_row(done.facts))


for command in (similar_issues, import_issues, export_issues):
    issue.add_command(command)


async def _edit(session: Session, number: int, change: Edit, revision: int | None) -> None:
    edited = await issue_edit.edit(
        session.person, (await session.workspace()).id, number, change, revision, session.settings
    )
    session.say(edited.sentence, issue_row(edited.facts) | {"revision": edited.facts.revision})
