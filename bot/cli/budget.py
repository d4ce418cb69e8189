"""`budget`."""

from typing import Any

import click

from bot.cli.common.session import Session, plain, with_session
from core.base.system.refusal import Refusal
from core.control.actions.admin import budget_acts, price_acts
from core.control.actions.admin.budget_acts import Scope
from core.control.reports import budget_reports, price_reports
from core.team.limits import amounts
from core.team.limits.amounts import UNITS
from core.team.limits.budgets import PERS, Per


@click.group()
def budget() -> None:
    """Limits on dollars, tokens, turns and minutes."""


@budget.command()
@with_session
async def show(session: Session) -> None:
    """Show the limits, and how much of each is used."""
    await _show(session)


@budget.command("set")
@click.option("--tokens", metavar="N", help="In and out, cached ones too; 200k and 2m will do. `off` takes it away.")
@click.option("--usd", metavar="X", help="Dollars.")
@click.option("--turns", metavar="N", help="Turns. A turn is one run of one agent.")
@click.option("--minutes", metavar="N", help="Of turns running, added up.")
@click.option("--per", type=click.Choice(PERS, case_sensitive=False), help="By default day, or issue with --issue.")
@click.option("--agent", metavar="NAME", default="", help="Count only this agent's work.")
@click.option("--issue", metavar="N", type=int, help="Count only the work on this issue.")
@with_session
async def set_budget(session: Session, per: Per | None, agent: str, issue: int | None, **given: str | None) -> None:
    """Set limits. Those that are not named stay as they are."""
    wanted = {unit: amounts.read(unit, text) for unit in UNITS if (text := given[unit]) is not None}
    scope = Scope(per or ("day" if issue is None else "issue"), agent, issue)
    changed = await budget_acts.set_limits(session.person, (await session.workspace()).id, scope, wanted)
    await _show(session, changed.sentence)


@budget.command()
@click.argument("model", default="")
@click.option("--input", "tokens_in", metavar="X", default="", help="Dollars for a million tokens in.")
@click.option("--output", "tokens_out", metavar="X", default="", help="Dollars for a million tokens out.")
@click.option("--cached", metavar="X", default="", help="For those read from the cache; by default as --input.")
@click.option("--off", is_flag=True, help="Take its price away.")
@with_session
async def price(session: Session, model: str, tokens_in: str, tokens_out: str, cached: str, off: bool) -> None:
    """Give MODEL a price, so that dollar limits hold for it. Alone, list the prices and the models that lack one."""
    workspace_id, sentence = (await session.workspace()).id, ""
    if model and off:
        sentence = (await price_acts.remove_price(session.person, workspace_id, model)).sentence
    elif model and tokens_in and tokens_out:
        sentence = (
            await price_acts.set_price(session.person, workspace_id, model, tokens_in, tokens_out, cached)
        ).sentence
    elif model or tokens_in or tokens_out or cached or off:
        raise Refusal("Give a model with both --input and --output, or with --off.")
    found = await price_reports.of(workspace_id)
    session.say(f"{sentence}\n\n{price_reports.as_text(found)}".lstrip(), [plain(each) for each in found])


@budget.command("raise")
@click.argument("which", default="")
@with_session
async def raise_budget(session: Session, which: str) -> None:
    """Let parked work go on, with as much again of what is spent, this once. WHICH is one of several, or `all`."""
    raised = await budget_acts.raise_spent(session.person, (await session.workspace()).id, which)
    await _show(session, raised.sentence)


@budget.command()
@click.argument("percent", type=int)
@with_session
async def share(session: Session, percent: int) -> None:
    """Set how full a subscription's windows may be before background work stops."""
    workspace_id = (await session.workspace()).id
    done = await budget_acts.set_plan_share(session.person, workspace_id, percent)
    session.say(done.sentence, await _rows(workspace_id))


async def _show(session: Session, sentence: str = "") -> None:
    workspace_id = (await session.workspace()).id
    session.say(f"{sentence}\n\n{await budget_reports.as_text(workspace_id)}".lstrip(), await _rows(workspace_id))


async def _rows(workspace_id: int) -> list[dict[str, Any]]:
    return [plain(each) for each in await budget_reports.of(workspace_id)]
