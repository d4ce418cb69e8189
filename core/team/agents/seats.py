"""What a seat on each model costs, in credits."""

import re
from decimal import Decimal

from piccolo.columns import Numeric, Text

from core.base.engines.common.protocol import Account
from core.base.engines.providers.known_providers import PROVIDERS
from core.base.store.database import fetch
from core.base.store.rows import Row, link
from core.base.system.network import is_loopback
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.team.agents import account_choice
from core.team.agents.agents import Role
from core.team.workspace.workspaces import Workspace

SMALL, LOCAL, MIDDLE, LARGE = Decimal("0.5"), Decimal(1), Decimal(2), Decimal(4)
_SIZES = {SMALL: {"haiku", "mini", "nano", "flash", "lite", "small"}, LARGE: {"opus", "pro", "large", "max", "ultra"}}
SET = """
    INSERT INTO seat_price (workspace, model, cost) VALUES ($1, lower($2), $3)
    ON CONFLICT (workspace, model) DO UPDATE SET cost = excluded.cost"""


class SeatPrice(Row):
    workspace = link(Workspace)
    model = Text()
    cost = Numeric(digits=(12, 2))

    rules = ("CREATE UNIQUE INDEX seat_price_model ON seat_price (workspace, model)",)


def model_of(settings: Settings | None, role: Role, own: str = "", own_account: str = "") -> str:
    """The name under which its seat is priced: "default" where the engine chooses."""
    account = _account(settings, role, own, own_account)
    return (account.model if account else own or role.model) or "default"


async def cost(settings: Settings | None, role: Role, own_model: str = "", own_account: str = "") -> Decimal:
    """What an owner has set, or else a guess from where the model runs and what it is called."""
    model = model_of(settings, role, own_model, own_account).lower()
    if (price := (await prices(role.workspace)).get(model)) is not None:
        return price
    account = _account(settings, role, own_model, own_account)
    if account and (is_loopback(account.url) or PROVIDERS[account.provider].is_local):
        return LOCAL
    words = set(re.findall(r"[a-z]+", model))
    return next((size for size, marks in _SIZES.items() if words & marks), MIDDLE)


async def prices(workspace_id: int) -> dict[str, Decimal]:
    rows = await fetch("SELECT model, cost FROM seat_price WHERE workspace = $1 ORDER BY model", workspace_id)
    return {row["model"]: row["cost"] for row in rows}


async def set_price(workspace_id: int, model: str, price: Decimal) -> None:
    await fetch(SET, workspace_id, model, price)


def _account(settings: Settings | None, role: Role, model: str, name: str) -> Account | None:
    try:
        return account_choice.in_role(settings, role, model, name) if settings else None
    except Refusal:  # it is gone, which the agent's next turn says
        return None
