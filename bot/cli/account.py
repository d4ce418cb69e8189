"""`account`."""

from dataclasses import asdict
from typing import Any

import click

from bot.cli.common.session import Session, with_session
from bot.cli.wizard.account_questions import sign_in, walk_through
from bot.cli.wizard.model_questions import secret
from core.base.engines import account_check, accounts
from core.base.engines.catalogue import has_model
from core.base.engines.common.protocol import Account
from core.base.engines.providers.known_providers import PROVIDERS
from core.base.system.refusal import Refusal
from core.base.system.settings import ENGINES, save_settings
from core.control.actions.admin import account_acts
from core.control.actions.admin.account_acts import AccountEdit
from core.control.reports import model_reports
from core.team.limits import account_states
from core.team.workspace import workspaces

NAME = click.argument("name")
URL = click.option("--url", metavar="ADDRESS", help="Its server's `/v1` address.")
MODEL = click.option("--model", metavar="MODEL", help="For agents that have none of their own.")
WINDOW = click.option("--window", metavar="TOKENS", type=int, help="In place of what the server says.")
AT_ONCE = click.option("--at-once", metavar="N", type=int, help="Requests at a time; a local server gets one.")
FALLBACK = click.option("--fallback", metavar="ACCOUNT", help="Takes over while it is at its limit; or `none`.")
COLUMNS = ("name", "engine", "provider", "model", "sign_in", "fallback", "state")


@click.group()
def account() -> None:
    """The ways to a model: logins, keys and servers."""


@account.command("list")
@with_session
async def list_accounts(session: Session) -> None:
    """List the accounts, and who is on each."""
    found = await account_states.states(
        (await session.workspace()).id if await workspaces.every() else 0, session.settings
    )
    rows: list[dict[str, Any]] = [asdict(each) | {"until": each.until and each.until.isoformat()} for each in found]
    short = [
        {name: row[name] for name in COLUMNS} | {"used by": ", ".join(row["agents"] + row["roles"])} for row in rows
    ]
    session.table(rows if session.as_json else short, "")


@account.command("add")
@NAME
@click.option("--engine", type=click.Choice(ENGINES), help="With a provider, that program is pointed at it.")
@click.option("--provider", type=click.Choice([*filter(None, PROVIDERS)]), help="With no engine, for the built-in one.")
@URL
@MODEL
@click.option("--key", "has_key", is_flag=True, help="Ask for an API key, or read it from standard input.")
@WINDOW
@AT_ONCE
@FALLBACK
@with_session
async def add_account(session: Session, name: str, has_key: bool, **given: Any) -> None:
    """Add an account. It asks for whatever is not given, and tries it without calling a model."""
    name = name.strip().lower()
    await account_acts.require_free(session.person, session.settings, name)
    draft = Account(name, **{part: value for part, value in given.items() if value is not None})
    added = await account_acts.add(
        session.person, session.settings, await walk_through(session, draft, has_key=has_key)
    )
    if added.is_login:
        sign_in(session, added)
    then = f"`/model AGENT {name}` or `pocketcrew agent set` puts an agent on it."
    if not has_model(session.settings):
        save_settings(session.settings.home, {"account": name})
        then = "There was no model, so agents run on it from the next start of `pocketcrew up`."
    await _report(session, name, f"Added {name}. {then}")


@account.command("login")
@NAME
@with_session
async def log_in(session: Session, name: str) -> None:
    """Sign an account in again, or give it a new key. Work that waited for it goes on."""
    found = accounts.named(session.settings, name)
    if found.is_login:
        sign_in(session, found)
        await account_acts.signed_in(session.person, session.settings, name)
    elif found.name in ENGINES:
        raise Refusal(f"The key of {found.name} is a setting. {accounts.how_to_sign_in(found)}")
    else:
        await account_acts.change(session.person, session.settings, name, AccountEdit(key=secret("The new key")))
    await _report(session, name, "Work that waited for it goes on.")


@account.command("set")
@NAME
@URL
@MODEL
@WINDOW
@AT_ONCE
@FALLBACK
@with_session
async def set_account(session: Session, name: str, **fields: Any) -> None:
    """Change an account. At a new address its key is dropped."""
    done = await account_acts.change(session.person, session.settings, name, AccountEdit(**fields))
    session.say(done.sentence)


@account.command("models")
@NAME
@with_session
async def list_models(session: Session, name: str) -> None:
    """List the models of an account's server."""
    session.table([{"model": each} for each in await model_reports.offered(session.settings, name)], "It lists none.")


@account.command("use")
@NAME
@with_session
async def use_account(session: Session, name: str) -> None:
    """Make it the account of every agent that has none of its own or of its role's."""
    name = accounts.named(session.settings, name).name
    save_settings(session.settings.home, {"account": name})
    session.say(f"Agents run on {name} from the next start of `pocketcrew up`.")


@account.command("remove")
@NAME
@with_session
async def remove_account(session: Session, name: str) -> None:
    """Remove an account that nobody is on, with its key or login."""
    done = await account_acts.remove(session.person, session.settings, name)
    session.say(done.sentence)


async def _report(session: Session, name: str, then: str) -> None:
    try:
        found = await account_check.check(session.settings, accounts.named(session.settings, name))
    except Refusal as refusal:
        raise Refusal(f"{name} is saved, but does not work yet. {refusal}") from None
    session.say("\n".join(filter(None, [found.text, found.warning, then])), {"name": name} | asdict(found))
