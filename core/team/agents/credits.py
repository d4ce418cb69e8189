"""Credit arithmetic, as pure rules. An agent's stake is its seat and its grant; a grant covers its children's stakes.

A ledger has a workspace's active agents by id. A change comes back as the new grants, by id.
"""

from collections.abc import Mapping
from decimal import Decimal, InvalidOperation

from core.base.system.refusal import Refusal
from core.team.agents.agents import Agent

WHAT_THEY_ARE = "Credits limit how many agents there are, and cost no money."
MANAGERS_GRANT = Decimal(100)
MOST = Decimal(1_000_000)
CENT = Decimal("0.01")

Ledger = Mapping[int, Agent]
Grants = dict[int, Decimal]


def stake(agent: Agent) -> Decimal:
    return Decimal(0) if agent.pending else Decimal(agent.seat + agent.credits)


def free(ledger: Ledger, agent_id: int) -> Decimal:
    return Decimal(ledger[agent_id].credits - sum(stake(each) for each in ledger.values() if each.superior == agent_id))


def chain(ledger: Ledger, agent_id: int, top: int | None = None) -> list[int]:
    """The agent and its superiors, up to `top` or to the CEO."""
    ids = [agent_id]
    while ids[-1] != top and (superior := ledger[ids[-1]].superior):
        ids.append(superior)
    return ids


def within_reach(ledger: Ledger, under: int, top: int) -> Decimal:
    """The most that `top` can free for `under`."""
    return sum((free(ledger, each) for each in chain(ledger, under, top)), Decimal(0))


def drawn(ledger: Ledger, under: int, top: int, amount: Decimal) -> Grants | None:
    """Grants that leave `under` that much free, taken from the nearest first. None if that would raise `top`'s own."""
    grants: Grants = {}
    for agent_id in chain(ledger, under, top):
        amount -= free(ledger, agent_id)
        if amount <= 0:
            return grants
        grants[agent_id] = ledger[agent_id].credits + amount
    return None


def carried(ledger: Ledger, agent_id: int, to: int) -> Grants:
    """A stake goes with its agent: out of the old chain's grants and into the new one's, up to where they meet."""
    amount = stake(ledger[agent_id])
    old, new = set(chain(ledger, ledger[agent_id].superior)), set(chain(ledger, to))
    return {each: ledger[each].credits + (amount if each in new else -amount) for each in old ^ new}


def usual_grant(kind: str, spare: Decimal) -> Decimal:
    """A new manager gets plenty, and never more than half of what its superiors could still give."""
    return max(min(MANAGERS_GRANT, spare // 2), Decimal(0)) if kind == "manager" else Decimal(0)


def amount_of(given: object) -> Decimal:
    try:
        amount = Decimal(str(given).strip())
        has_three_decimals = str(given).strip()[-4:-3] == "."  # 1.000 may mean a thousand
        if 0 <= amount <= MOST and amount == amount.quantize(CENT) and not has_three_decimals:
            return abs(amount)
    except InvalidOperation:
        pass
    raise Refusal(f"{str(given)[:40]!r} is not an amount of credit: write 0 to {MOST}, with a point, like 4 or 0.5.")


def shown(amount: Decimal) -> str:
    return f"{amount.normalize():f}"


def plain(amount: Decimal) -> int | float:
    """For JSON."""
    return int(amount) if amount == int(amount) else float(amount)
