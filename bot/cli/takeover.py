"""`take`, `give`, `adopt` and `sessions`."""

import sys
from pathlib import Path

import click

from bot.cli.common.issue_row import issue_row
from bot.cli.common.session import Session, hint_to_start_up, plain, with_session
from bot.cli.service.job import PROGRAM
from core.base.engines.user_sessions import slash_command
from core.base.sandbox.machine import start_machine
from core.base.system import web_address
from core.base.system.refusal import Refusal
from core.control.actions.delivery import session_acts, takeover_git
from core.control.reports import session_reports, takeover_reports
from core.team.agents.agents import Agent
from core.team.workspace import people, sources, threads
from core.team.workspace.sources import Source
from core.team.workspace.threads import Thread

NUMBER = click.argument("number", type=int)
TASK = click.option(
    "--task",
    "wish",
    default="",
    metavar="TEXT",
    callback=lambda context, option, text: sys.stdin.read() if text == "-" else text,
    help="What a builder is to do with it first; - reads that from standard input.",
)
MOST_SESSIONS = 15
TO_CHECKS = "It is checked and reviewed while `up` runs, and then you get its card."
TO_BUILDER = "A builder goes on with it while `up` runs."


@click.command()
@NUMBER
@click.option("--into", type=click.Path(path_type=Path), help="The folder; a new one beside the source if not given.")
@with_session
async def take(session: Session, number: int, into: Path | None) -> None:
    """Put an issue's work in a checkout of your own. Its builder pauses."""
    machine, workspace = await start_machine(session.settings), await session.workspace()
    taken = await takeover_git.take(machine, session.person, workspace.id, number, into and into.expanduser().resolve())
    resume = await takeover_reports.command(session.settings, taken.issue, taken.folder)
    lines = [f"{taken.issue.label} is yours, on the branch {taken.branch} in", f"  {taken.folder}"]
    if resume:
        lines += ["To go on with the builder's conversation, with your own rights and tools:", f"  {resume}"]
    elif taken.issue.builder:
        agent_page = (
            f"{web_address.best(session.settings)}/w/{workspace.id}/team/{(await Agent.get(taken.issue.builder)).name}"
        )
        lines += [
            "The builder has no conversation that a program of yours can open. What it did is at",
            f"  {agent_page}",
        ]
    lines.append(f"Commit there, and then run `pocketcrew give {number}`.")
    facts = {"folder": str(taken.folder), "branch": taken.branch, "resume": resume or None}
    session.say("\n".join(lines), issue_row(taken.issue) | facts)


@click.command()
@NUMBER
@TASK
@click.option("--committed-only", is_flag=True, help="Go on although the checkout has uncommitted files.")
@with_session
async def give(session: Session, number: int, wish: str, committed_only: bool) -> None:
    """Return an issue that you took to checks and review. Your commits go along, and your checkout stays."""
    within = session.settings.home, session.person, (await session.workspace()).id
    issue, is_unfinished = await takeover_git.give(*within, number, wish=wish, committed_only=committed_only)
    session.say(f"{issue.label} is handed back. {TO_BUILDER if is_unfinished else TO_CHECKS}", issue_row(issue))


@click.command()
@click.argument("branch", required=False)
@click.option("--session", "session_id", metavar="ID", help="A conversation that `sessions` lists, or `last`.")
@click.option("--source", "source_name", metavar="NAME", help="Whose branch; the one that you are in if not given.")
@click.option(
    "--title", default="", help="The issue's title; the first commit's subject, or your first words, if not given."
)
@TASK
@with_session
async def adopt(
    session: Session, branch: str | None, session_id: str | None, source_name: str | None, title: str, wish: str
) -> None:
    """Make an issue of a branch of yours, or of a conversation with Claude Code or Codex. Yours is left as it is."""
    if session_id is not None and not branch:
        await _adopt_session(session, session_id.strip(), source_name, title, wish)
        return
    if session_id is not None or not branch:
        raise Refusal("Name either a branch, or a conversation with --session: `pocketcrew sessions` lists those.")
    thread = await session.thread()
    source = _source(await sources.of(thread.workspace), source_name)
    issue = await takeover_git.adopt(
        session.settings.home, session.person, thread, source, branch, title=title, wish=wish
    )
    news = f"{issue.label} has what is committed on {branch}. {TO_BUILDER if wish.strip() else TO_CHECKS}"
    session.say(news, issue_row(issue))


async def _adopt_session(session: Session, wanted: str, source_name: str | None, title: str, wish: str) -> None:
    present = await _sources_at_hand(session)
    among = [sources.choose(present, source_name)] if source_name else present
    found = await session_acts.find(session.person, among, wanted, Path.cwd())
    thread = await Thread.get(await threads.home(found.checkout.source.workspace))
    made = await session_acts.adopt(session.settings, session.person, thread, found, title=title, wish=wish)
    session.say(made.sentence + await hint_to_start_up(), issue_row(made.facts))


@click.command()
@click.option(
    "--add-command", is_flag=True, help="Give Claude Code a /pocketcrew command, and Codex a $pocketcrew skill."
)
@with_session
async def sessions(session: Session, add_command: bool) -> None:
    """Your recent conversations with Claude Code and Codex, for `adopt --session`."""
    if add_command:
        written = [str(path) for path in slash_command.add(PROGRAM, session.settings.home)]
        how = "In a conversation, /pocketcrew (in Codex, $pocketcrew) now hands it over. Delete these to undo that:"
        session.say("\n  ".join([how, *written]), {"files": written})
        return
    rows = await session_reports.recent(session.person, await _sources_at_hand(session), MOST_SESSIONS)
    session.say("\n\n".join(each.as_text for each in rows) or session_reports.NONE, [plain(each) for each in rows])
    if free := [each for each in rows if not each.is_in_hand]:
        session.remark(f"\nTo have a builder go on with one: `pocketcrew adopt --session {free[0].short_id}`.")
    if rows and not slash_command.is_added():
        session.remark("To do that from inside a conversation, run `pocketcrew sessions --add-command` once.")


async def _sources_at_hand(session: Session) -> list[Source]:
    """Of all workspaces, unless one is named: a conversation's folder tells whose it is."""
    within = [await session.workspace()] if session.workspace_name else await people.workspaces_of(session.person)
    return [source for workspace in within for source in await sources.of(workspace.id)]


def _source(present: list[Source], name: str | None) -> Source:
    here = [each for each in present if not name and Path.cwd().is_relative_to(each.folder)]
    return sources.choose(here or present, name)
