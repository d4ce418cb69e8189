"""Giving a model a price, so that budgets in dollars hold for it."""

from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.agents import role_acts
from core.team.limits import budget_cards, model_prices, usage
from core.team.limits.model_prices import OwnPrice
from core.team.permissions.rights import as_person
from core.team.workspace.people import Person

MOST_PRICES = 100
Rate = str | float


async def set_price(
    person: Person, workspace_id: int, model: str, tokens_in: Rate, tokens_out: Rate, cached: Rate = ""
) -> ActResult[None]:
    """Cached tokens cost what others do, unless they have a price."""
    if not (name := role_acts.valid_model(model).lower()):
        raise Refusal("Name the model, as `/cost model` shows it.")
    given = {"input": tokens_in, "output": tokens_out, "cached": tokens_in if cached == "" else cached}
    rates = {part: model_prices.read_rate(rate) for part, rate in given.items()}
    async with as_person(person, workspace_id, "owner"):
        present = {each.model: each for each in await model_prices.of(workspace_id)}
        if name not in present and len(present) >= MOST_PRICES:
            raise Refusal(f"A workspace has at most {MOST_PRICES} prices: take one away first.")
        price = present.get(name) or await OwnPrice.add(workspace=workspace_id, model=name)
        await price.change(**rates)
        await usage.reprice(price)
        for spell in await budget_cards.parked_in(workspace_id) if name in present else []:
            await budget_cards.release(workspace_id, spell, f"{person.name} changed a price.")
    costs = model_prices.in_words(price.input, price.output, price.cached)
    return ActResult(None, f"A million tokens of {name} now cost {costs}.")


async def remove_price(person: Person, workspace_id: int, model: str) -> ActResult[None]:
    """What has been counted at it stays."""
    async with as_person(person, workspace_id, "owner"):
        sql = "DELETE FROM own_price WHERE workspace = $1 AND model = $2 RETURNING id"
        if not await fetch(sql, workspace_id, model.strip().lower()):
            raise Refusal(f"{model[:80]} has not been given a price here.")
    return ActResult(None, f"The price that was given to {model.strip().lower()} no longer holds.")
