"""`schedule`."""

import json
from datetime import datetime
from typing import Any

import click

from bot.cli.common.session import Session, hint_to_start_up, plain, with_session
from core.base.jobs import cron
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.automation import schedule_acts, schedule_run
from core.control.actions.automation.schedule_acts import Made
from core.control.reports import schedule_reports
from core.team.automation.schedules import ScheduleFields
from core.team.workspace import quiet_hours

NUMBER = click.argument("number", type=int)
ZONE = click.option("--zone", metavar="TZ", default="", help="As Europe/Oslo; by default your own.")


@click.group()
def schedule() -> None:
    """Heartbeats and routines. They run while `up` does."""


@schedule.command()
@click.argument("line", metavar="CRON")
@ZONE
@click.option("--from", "start", metavar="ISO", help="List times after this one, and not now. With no offset, in TZ.")
@click.option("--count", metavar="N", type=int, default=3, show_default=True, help="How many times to list.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
@click.option("--workspace", hidden=True, expose_value=False)
def preview(line: str, zone: str, start: str | None, count: int, as_json: bool) -> None:
    """List the times that a cron line names. It needs no database, so TZ is by default this machine's."""
    there = quiet_hours.zone_named(zone and quiet_hours.read_zone(zone))
    try:
        after = datetime.fromisoformat(start.strip().upper()) if start else now()
    except ValueError:
        raise Refusal(f"{str(start)[:40]!r} is not an ISO time: write it like 2027-03-27T12:00+01:00.") from None
    times = cron.times(cron.valid(line), there, after if after.tzinfo else after.replace(tzinfo=there), count)
    shown = [each.isoformat() for each in times]
    click.echo(json.dumps(shown, indent=2) if as_json else "\n".join(shown))


@schedule.command("list")
@with_session
async def list_schedules(session: Session) -> None:
    """List the heartbeats and routines, each with its next times."""
    found = await schedule_reports.schedules_of((await session.workspace()).id)
    session.say("\n\n".join(each.summary for each in found) or schedule_reports.NO_SCHEDULES, list(map(plain, found)))


@schedule.command()
@click.argument("line", metavar="CRON")
@click.argument("task", default="")
@click.option("--who", metavar="NAME", default="", help="The agent to wake, or the role to spawn; by default the CEO.")
@click.option("--improve", is_flag=True, help="In place of a TASK, have skills proposed from the last week.")
@click.option("--always", is_flag=True, help="Run although nothing has changed.")
@ZONE
@with_session
async def add(session: Session, line: str, task: str, improve: bool, **more: Any) -> None:
    """Set a heartbeat."""
    wanted = ScheduleFields("improve" if improve else "heartbeat", line, task, **more)
    await _tell(session, await schedule_acts.add(session.person, await session.thread(), wanted))


@schedule.command()
@click.argument("title")
@click.option("--description", "text", default="", help="Like TITLE, it may hold {{date}} and a webhook's {{a.path}}.")
@click.option("--cron", metavar="CRON", default="", help="File it at these times.")
@click.option("--post", "hook", flag_value="post", help="File it on a POST with a bearer token.")
@click.option("--github", "hook", flag_value="github", help="File it on a signed GitHub webhook.")
@click.option("--events", default="", help="The GitHub events to take, as issues.opened,push; by default all.")
@click.option("--who", metavar="NAME", default="", help="Its assignee: an agent, a role or nobody; by default builder.")
@click.option("--secret", default="", help="The webhook's secret, in place of a random one.")
@ZONE
@with_session
async def routine(session: Session, hook: Any, secret: str, **more: Any) -> None:
    """Set a routine, which files an issue from a template."""
    wanted = ScheduleFields("routine", hook=hook or "", **more)
    await _tell(
        session,
        await schedule_acts.add(session.person, await session.thread(), wanted, secret, settings=session.settings),
    )


@schedule.command()
@NUMBER
@click.option("--cron", metavar="CRON", help="Its new times.")
@click.option("--who", metavar="NAME", help="The agent or role that it is for.")
@click.option("--text", help="A heartbeat's task, or a routine's description.")
@click.option("--title", help="Of a routine's issue.")
@click.option("--events", help="The GitHub events to take.")
@click.option("--always/--when-changed", default=None, help="Whether a heartbeat runs although nothing has changed.")
@click.option("--zone", metavar="TZ", help="As Europe/Oslo.")
@with_session
async def edit(session: Session, number: int, **given: Any) -> None:
    """Change one. A webhook keeps its address and its secret."""
    changes = {name: value for name, value in given.items() if value is not None}
    workspace = await session.workspace()
    await _tell(session, await schedule_acts.edit(session.person, workspace.id, number, changes, session.settings))


@schedule.command()
@NUMBER
@with_session
async def secret(session: Session, number: int) -> None:
    """Give a routine's webhook a new secret. The old one stops working."""
    await _tell(
        session,
        await schedule_acts.new_secret(session.person, (await session.workspace()).id, number, session.settings),
    )


@schedule.command()
@NUMBER
@click.argument("state", type=click.Choice(["on", "off"], case_sensitive=False))
@with_session
async def switch(session: Session, number: int, state: str) -> None:
    """Switch one on or off."""
    switched = await schedule_acts.switch(session.person, (await session.workspace()).id, number, on=state == "on")
    session.say(switched.sentence, plain(await schedule_reports.schedule_facts(switched.facts)))


@schedule.command()
@NUMBER
@with_session
async def run(session: Session, number: int) -> None:
    """Run one now, whether or not anything has changed."""
    started = await schedule_run.run_now(session.person, (await session.workspace()).id, number, session.settings)
    session.say(started.sentence + await hint_to_start_up())


@schedule.command()
@NUMBER
@with_session
async def remove(session: Session, number: int) -> None:
    """Remove one. The issues that it has filed stay."""
    done = await schedule_acts.remove(session.person, (await session.workspace()).id, number)
    session.say(done.sentence)


async def _tell(session: Session, made: ActResult[Made]) -> None:
    facts, secret = plain(await schedule_reports.schedule_facts(made.facts.schedule)), made.facts.secret
    if secret:
        session.say(f"{made.sentence}\n{secret}", facts | {"secret": secret})
    else:
        session.say(made.sentence, facts)
