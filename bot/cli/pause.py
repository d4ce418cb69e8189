"""`pause`, `resume` and `stop`."""

import click

from bot.cli.common.session import Session, with_session
from core.control.actions.agents import agent_edit, pause_acts
from core.control.actions.agents.agent_edit import Change

EVERYWHERE = click.option("--all", "everywhere", is_flag=True, help="Every workspace.")


@click.command()
@click.argument("agent", required=False)
@EVERYWHERE
@with_session
async def pause(session: Session, agent: str | None, everywhere: bool) -> None:
    """Hold AGENT, or all work in a workspace. This outlasts a restart."""
    if everywhere:
        session.say((await pause_acts.pause_all(session.person)).sentence)
    elif agent:
        await _set(session, agent, paused=True)
    else:
        session.say((await pause_acts.pause(session.person, (await session.workspace()).id)).sentence)


@click.command()
@click.argument("agent", required=False)
@EVERYWHERE
@with_session
async def resume(session: Session, agent: str | None, everywhere: bool) -> None:
    """Go on after a pause, or after trouble with the model."""
    if everywhere:
        session.say((await pause_acts.resume_all(session.person)).sentence)
    elif agent:
        await _set(session, agent, paused=False)
    else:
        session.say((await pause_acts.resume(session.person, (await session.workspace()).id)).sentence)


@click.command()
@click.argument("agent", required=False)
@with_session
async def stop(session: Session, agent: str | None) -> None:
    """Interrupt AGENT, or everyone who is at work."""
    session.say((await pause_acts.stop(session.person, (await session.workspace()).id, agent)).sentence)


async def _set(session: Session, name: str, *, paused: bool) -> None:
    done = await agent_edit.change(session.person, (await session.workspace()).id, name, Change(paused=paused))
    session.say(done.sentence)
