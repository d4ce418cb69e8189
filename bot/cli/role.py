"""`role`."""

from typing import Any

import click

from bot.cli.common.session import Session, with_session
from core.base.system.settings import ENGINES
from core.control.actions.agents import role_acts
from core.control.actions.agents.role_acts import RoleEdit
from core.control.reports import team_reports
from core.control.reports.team_reports import Offer
from core.team.agents import agents, credits


@click.group()
def role() -> None:
    """The roster: the roles from which agents are hired and spawned."""


@role.command("list")
@with_session
async def list_roles(session: Session) -> None:
    """List the roles, with what each costs and has done."""
    offers = await team_reports.roster((await session.workspace()).id, session.settings)
    session.table([_details(each) if session.as_json else _row(each) for each in offers], "")


@role.command("show")
@click.argument("name")
@with_session
async def show_role(session: Session, name: str) -> None:
    """Show a role with its instructions."""
    found = await agents.role_named((await session.workspace()).id, name)
    offers = await team_reports.roster(found.workspace, session.settings)
    facts = _details(next(each for each in offers if each.role.id == found.id))
    session.facts(facts)


@role.command("set")
@click.argument("name")
@click.option("--kind", metavar="KIND", help="manager, builder, reviewer or scout. A new role needs one.")
@click.option("--engine", metavar="ENGINE", help=f"{', '.join(ENGINES)} or `default`.")
@click.option("--account", metavar="ACCOUNT", help="In place of that engine's own, or `default`.")
@click.option("--model", metavar="MODEL", help="A model of that engine, or `default`.")
@click.option("--stronger-account", metavar="ACCOUNT", help="Takes over when the first model fails, or `default`.")
@click.option("--stronger-model", metavar="MODEL", help="Likewise: a model of that account, or of the role's own.")
@click.option("--effort", metavar="LEVEL", help="low, medium, high or `default`.")
@click.option("--forge", metavar="MODE", help="Whether builders use the local model: as a `tool`, `first`, or `off`.")
@click.option("--instructions", metavar="TEXT", help="What its agents are told, beyond what their kind is.")
@with_session
async def set_role(session: Session, name: str, **fields: Any) -> None:
    """Change a role, or add one."""
    workspace = await session.workspace()
    changed = await role_acts.set_role(session.person, workspace.id, name, RoleEdit(**fields), session.settings)
    session.say(changed.sentence)


@role.command("remove")
@click.argument("name")
@with_session
async def remove_role(session: Session, name: str) -> None:
    """Take a role off the roster, once its agents have retired."""
    session.say((await role_acts.remove_role(session.person, (await session.workspace()).id, name)).sentence)


def _row(offer: Offer) -> dict[str, object]:
    done = offer.standing
    return {
        "name": offer.role.name,
        "kind": offer.role.kind,
        "model": offer.model,
        "seat": credits.plain(offer.seat),
        "level": done.level if offer.role.kind in ("builder", "reviewer") else None,
        "merges": done.merges,
        "first_pass": round(done.first_passes / done.merges, 2) if done.merges else None,
        "tokens_each": done.tokens // done.merges if done.merges else None,
    }


def _details(offer: Offer) -> dict[str, object]:
    role = offer.role
    return _row(offer) | {
        "engine": role.engine,
        "account": role.account,
        "stronger_account": role.stronger_account,
        "stronger_model": role.stronger_model,
        "effort": role.effort,
        "forge": (role.forge or "tool") if role.kind == "builder" else None,
        "xp": offer.standing.by_domain,
        "instructions": role.brief,
    }
