"""`mcp`."""

import os
from dataclasses import asdict

import click

from bot.cli.common.session import Session, with_session
from core.base.engines.common.mcp_client import Address
from core.base.system.refusal import Refusal
from core.control.actions.admin import mcp_acts
from core.control.reports import rule_reports


@click.group()
def mcp() -> None:
    """Further MCP servers for agents."""


@mcp.command("list")
@with_session
async def list_servers(session: Session) -> None:
    """List the servers, who has each, and its tools."""
    rows = [asdict(each) for each in await rule_reports.server_lines((await session.workspace()).id)]
    shown = rows if session.as_json else [row | {"tools": ", ".join(row["tools"])} for row in rows]
    session.table(shown, "There are none.")


@mcp.command("add")
@click.argument("name")
@click.argument("server", nargs=-1, required=True)
@click.option("--agent", metavar="NAME", default="", help="The agent that gets it.")
@click.option("--role", metavar="ROLE", default="", help="The role whose agents all get it.")
@click.option("--secret", "secrets", metavar="NAME=VALUE", multiple=True, help="A variable for it, or an HTTP header.")
@with_session
async def add_server(
    session: Session, name: str, server: tuple[str, ...], agent: str, role: str, secrets: tuple[str, ...]
) -> None:
    """Give an agent or a role a server: an http address, or after -- a command, which runs outside the sandbox.

    \b
    pocketcrew mcp add browser --role Frontend -- npx @playwright/mcp
    """
    if not all("=" in each for each in secrets):
        raise Refusal("Write each --secret as NAME=VALUE.")

    # It runs in an empty folder, where a path from here would lead nowhere.
    whole = tuple(os.path.abspath(each) if os.path.isfile(each) else each for each in server)  # noqa: PTH100, PTH113
    address = Address(whole, dict(each.split("=", 1) for each in secrets))
    workspace = (await session.workspace()).id
    added = await mcp_acts.add_server(
        session.person, workspace, session.settings, name, address, agent=agent, role=role
    )
    session.say(added.sentence, {"tools": added.facts})


@mcp.command("remove")
@click.argument("name")
@with_session
async def remove_server(session: Session, name: str) -> None:
    """Take a server away from everyone who has it."""
    done = await mcp_acts.remove_server(session.person, (await session.workspace()).id, name)
    session.say(done.sentence)
