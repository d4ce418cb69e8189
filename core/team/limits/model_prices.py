"""What an owner says a model costs. It comes before the price list, and after what a provider reports."""

import re

from piccolo.columns import DoublePrecision, Text

from core.base.engines.common.protocol import Usage
from core.base.store.rows import Row, link
from core.base.system.refusal import Refusal
from core.team.workspace.workspaces import Workspace

PER = 1_000_000
_RATE = re.compile(r"\$?\s*([0-9]{1,4}(?:[.,][0-9]{1,6})?|[.,][0-9]{1,6})\s*\$?")
_SNAPSHOT = re.compile(r"[-@][0-9]{4}-?[0-9]{2}-?[0-9]{2}$")


class OwnPrice(Row):
    """In dollars for a million tokens."""

    workspace = link(Workspace)
    model = Text()
    input = DoublePrecision()
    output = DoublePrecision()
    cached = DoublePrecision()

    rules = ("CREATE UNIQUE INDEX own_price_once ON own_price (workspace, model)",)

    @property
    def rates(self) -> tuple[float, float, float]:
        """For one token that is fresh, one from the cache, and one that is written."""
        return self.input / PER, self.cached / PER, self.output / PER

    def cost(self, used: Usage) -> float:
        counts = max(used.input_tokens - used.cached_tokens, 0), used.cached_tokens, used.output_tokens
        return sum(count * rate for count, rate in zip(counts, self.rates, strict=True))


async def of(workspace_id: int) -> list[OwnPrice]:
    return await OwnPrice.query("SELECT * FROM own_price WHERE workspace = $1 ORDER BY model", workspace_id)


def for_model(given: list[OwnPrice], model: str) -> OwnPrice | None:
    """Servers often answer under the model's name with a date after it."""
    by_name = {each.model: each for each in given}
    return by_name.get(model.lower()) or by_name.get(_SNAPSHOT.sub("", model.lower()))


def read_rate(given: str | float) -> float:
    """A comma is always a decimal one: 0,075 is a usual price, and 75 is not what was meant."""
    text = given.strip() if isinstance(given, str) else f"{given:f}"
    if not (match := _RATE.fullmatch(text)):
        raise Refusal(f"{text[:40]!r} is not a price: give dollars for a million tokens, like 3 or 0.15, under 10000.")
    return float(match[1].replace(",", "."))


def in_words(tokens_in: float, tokens_out: float, cached: float) -> str:
    words = f"{_dollars(tokens_in)} in, {_dollars(tokens_out)} out"
    return words if cached == tokens_in else f"{words}, {_dollars(cached)} cached"


def _dollars(rate: float) -> str:
    """As $3, $0.60 or $0.075."""
    return re.sub(r"0{1,4}$", "", f"${rate:.6f}").removesuffix(".00")
