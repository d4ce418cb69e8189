"""The prices that owners have given, and the models that lack one."""

from dataclasses import dataclass
from datetime import timedelta

from core.base.store.rows import now
from core.base.system.text_lists import section
from core.team.limits import model_prices, usage

LATELY = timedelta(days=31)


@dataclass(frozen=True)
class Price:
    """In dollars for a million tokens; None for a model that was used lately, and whose price is unknown."""

    model: str
    input: float | None = None
    output: float | None = None
    cached: float | None = None

    @property
    def in_words(self) -> str:
        if self.input is None or self.output is None or self.cached is None:
            return "unknown"
        return model_prices.in_words(self.input, self.output, self.cached)


async def of(workspace_id: int) -> list[Price]:
    given = [Price(each.model, each.input, each.output, each.cached) for each in await model_prices.of(workspace_id)]
    return [*map(Price, await usage.unpriced_models(workspace_id, now() - LATELY)), *given]


def as_text(prices: list[Price]) -> str:
    lines = [f"{each.model}: {each.in_words}" for each in prices]
    return section("For a million tokens", lines) or "No model that was used lately lacks a price, and none is set."
