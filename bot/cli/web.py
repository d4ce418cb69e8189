"""`web`: signing in to the web view, publishing it, and tokens for its API."""

import click

from bot.cli.common import tailscale
from bot.cli.common.session import Session, with_session
from core.base.store.presence_connection import is_up
from core.base.system import web_address
from core.base.system.settings import load_settings
from core.control.actions.admin import web_key_acts
from core.team.workspace import web_keys


@click.group()
def web() -> None:
    """Sign in to the web view, publish it, and make API tokens."""


@web.command()
@click.option("--local", is_flag=True, help="For this machine's browser, although a public address is set.")
@with_session
async def link(session: Session, local: bool) -> None:
    """Print an address that signs you in, once, within ten minutes."""
    root = web_address.local(session.settings) if local else web_address.best(session.settings)
    chosen = f"&w={(await session.workspace()).id}" if session.workspace_name else ""
    made = await web_key_acts.new_link(session.person, root)
    address = made.facts + chosen
    session.say(address, {"url": address, "minutes": web_keys.LINK_MINUTES})
    session.remark(made.sentence)
    if not await is_up():
        click.echo("It opens once `pocketcrew up` is running.", err=True)


@web.command()
def publish() -> None:
    """Give the web view an address on your Tailscale network, with `tailscale serve`."""
    tailscale.publish(load_settings())


@web.command("sign-out")
@with_session
async def sign_out(session: Session) -> None:
    """End your sessions on every device, as `/web off` does in chat."""
    done = await web_key_acts.sign_out_everywhere(session.person)
    session.say(done.sentence)


@web.group()
def token() -> None:
    """Tokens for the JSON API. Each has the rights of whoever made it."""


@token.command()
@click.argument("name")
@with_session
async def create(session: Session, name: str) -> None:
    """Print a new token. It cannot be shown again."""
    made = await web_key_acts.new_token(session.person, name)
    session.say(made.facts, {"token": made.facts})
    session.remark(made.sentence)


@token.command("list")
@with_session
async def list_tokens(session: Session) -> None:
    """List your tokens."""
    tokens = [key for key in await web_keys.of(session.person) if key.kind == "token"]
    session.table(
        [
            {"number": key.id, "name": key.name, "used": f"{key.used:%Y-%m-%d}" if key.last_used else "never"}
            for key in tokens
        ],
        "You have no tokens.",
    )


@token.command()
@click.argument("number", type=int)
@with_session
async def revoke(session: Session, number: int) -> None:
    """Make the token with that NUMBER stop working."""
    done = await web_key_acts.revoke(session.person, number)
    session.say(done.sentence)
