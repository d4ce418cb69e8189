"""`people`, for when no phone can do it: above all, when one is lost."""

import click

from bot.cli.common.session import Session, plain, with_session
from core.control.actions.admin import people_acts
from core.team.workspace import people as directory


@click.group()
def people() -> None:
    """Those who are admitted to a workspace."""


@people.command("list")
@with_session
async def list_people(session: Session) -> None:
    """List the people and their roles."""
    members = await directory.members_of((await session.workspace()).id)
    session.table([{"number": each.id, "name": each.name, "role": role} for each, role in members], "Nobody is paired.")


@people.command("set")
@click.argument("name")
@click.argument("role")
@with_session
async def set_role(session: Session, name: str, role: str) -> None:
    """Give the person with that NAME or number a ROLE: viewer, member, approver, owner, or `remove`."""
    done = await people_acts.set_role(session.person, (await session.workspace()).id, name, role, at_terminal=True)
    session.say(done.sentence)


@people.command("invitations")
@with_session
async def list_invitations(session: Session) -> None:
    """List the invitations that nobody has used yet."""
    found = await people_acts.invitations(session.person, await session.workspace())
    session.table([plain(each) for each in found], people_acts.NO_INVITATIONS)


@people.command()
@click.argument("number", type=int)
@with_session
async def withdraw(session: Session, number: int) -> None:
    """Withdraw an invitation, so that its code no longer works."""
    session.say(
        (await people_acts.withdraw_invitation(session.person, (await session.workspace()).id, number)).sentence
    )


@people.command()
@click.argument("name", default="")
@with_session
async def terminal(session: Session, name: str) -> None:
    """Show as whom the terminal acts, or have it act as the owner with that NAME or number."""
    person, sentence = session.person, people_acts.terminal_in_words(session.person)
    if name:
        given = await people_acts.give_terminal_to(name)
        person, sentence = given.facts, given.sentence
    session.say(sentence, {"number": person.id, "name": person.name})
