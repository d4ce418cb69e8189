"""`pause`, `resume` and `stop`."""

import click

from bot.cli.session import Session, with_session
from core.control.actions import pausing


@click.command()
@with_session
async def pause(session: Session) -> None:
    """Hold all work in a workspace. This outlasts a restart."""
    session.say(await pausing.pause(session.person, (await session.workspace()).id))


@click.command()
@with_session
async def resume(session: Session) -> None:
    """Go on after a pause, or after trouble with the model."""
    session.say(await pausing.resume(session.person, (await session.workspace()).id))


@click.command()
@click.argument("agent", required=False)
@with_session
async def stop(session: Session, agent: str | None) -> None:
    """Interrupt AGENT, or everyone who is at work."""
    session.say(await pausing.stop(session.person, (await session.workspace()).id, agent))
