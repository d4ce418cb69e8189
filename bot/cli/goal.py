"""`goal`."""

from typing import Any

import click

from bot.cli.common.session import Session, plain, with_session
from core.control.actions.act_result import ActResult
from core.control.actions.issues import goal_acts
from core.control.actions.issues.goal_acts import GoalEdit
from core.control.reports import goal_reports
from core.work.issues.goals import Goal

CRITERIA = click.option("--criteria", help="How to tell that it is met.")
LINK = click.option("--issue", "link", metavar="N", type=int, multiple=True, help="Link this issue; may be repeated.")
AUTOPILOT = click.option("--autopilot/--no-autopilot", default=None, help="Give the CEO its issues, one at a time.")


@click.group()
def goal() -> None:
    """Goals, with their success criteria and issues."""


@goal.command("list")
@click.option("--all", "closed_too", is_flag=True, help="Those that are met or dropped too.")
@with_session
async def list_goals(session: Session, closed_too: bool) -> None:
    """List the goals."""
    found = await goal_reports.goals_of((await session.workspace()).id, closed_too=closed_too)
    session.say(goal_reports.as_text(found), list(map(plain, found)))


@goal.command()
@click.argument("title")
@CRITERIA
@LINK
@AUTOPILOT
@with_session
async def add(session: Session, **fields: Any) -> None:
    """Make a goal."""
    await _tell(session, await goal_acts.add(session.person, await session.thread(), GoalEdit(**fields)))


@goal.command("set")
@click.argument("number", type=int)
@click.option("--title", help="Its new title.")
@CRITERIA
@LINK
@click.option("--unlink", metavar="N", type=int, multiple=True, help="Take this issue off the goal; may be repeated.")
@AUTOPILOT
@click.option(
    "--status",
    type=click.Choice(["open", "met", "dropped"], case_sensitive=False),
    help="Whether it is open, met or dropped.",
)
@with_session
async def set_goal(session: Session, number: int, **fields: Any) -> None:
    """Change a goal."""
    await _tell(
        session, await goal_acts.change(session.person, (await session.workspace()).id, number, GoalEdit(**fields))
    )


async def _tell(session: Session, changed: ActResult[Goal]) -> None:
    session.say(changed.sentence, plain(await goal_reports.goal_facts(changed.facts)))
