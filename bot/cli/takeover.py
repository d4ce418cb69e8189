"""`take`, `give` and `adopt`."""

from pathlib import Path

import click

from bot.cli.common.issue_row import issue_row
from bot.cli.common.session import Session, with_session
from core.base.sandbox.machine import start_machine
from core.base.system import web_address
from core.control.actions.delivery import takeover_git
from core.control.reports import takeover_reports
from core.team.agents.agents import Agent
from core.team.workspace import sources
from core.team.workspace.sources import Source

NUMBER = click.argument("number", type=int)
TASK = click.option("--task", "wish", default="", metavar="TEXT", help="What a builder is to do with it first.")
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
@click.argument("branch")
@click.option("--source", "source_name", metavar="NAME", help="Whose branch; the one that you are in if not given.")
@click.option("--title", default="", help="The issue's title; the first commit's subject if not given.")
@TASK
@with_session
async def adopt(session: Session, branch: str, source_name: str | None, title: str, wish: str) -> None:
    """Make an issue of what is committed on a branch of yours. The branch is left as it is."""
    thread = await session.thread()
    source = _source(await sources.of(thread.workspace), source_name)
    issue = await takeover_git.adopt(
        session.settings.home, session.person, thread, source, branch, title=title, wish=wish
    )
    news = f"{issue.label} has what is committed on {branch}. {TO_BUILDER if wish.strip() else TO_CHECKS}"
    session.say(news, issue_row(issue))


def _source(present: list[Source], name: str | None) -> Source:
    here = [each for each in present if not name and Path.cwd().is_relative_to(each.folder)]
    return sources.choose(here or present, name)
