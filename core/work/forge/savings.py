"""What a run spared the premium model, and what it cost it. All of it is an estimate."""

from dataclasses import replace

from core.base.engines.common.protocol import Usage
from core.team.agents.agents import Agent
from core.team.limits import usage
from core.team.limits.usage import ModelCall

ENGINE = "forge"
"""What the ledger calls the local model's engine."""
CHARACTERS_A_TOKEN = 4
LATEST = """
    SELECT model_call.* FROM model_call JOIN turn ON turn.id = model_call.turn
    WHERE turn.agent = $1 AND model_call.engine <> $2 ORDER BY model_call.id DESC LIMIT 1"""


async def estimate(agent_id: int, plan: str, result: str, spared: int) -> dict[str, float | None]:
    """The premium model writes the plan and reads the result. Unless it is spared the edits, it also makes one more
    request than it would have, over its whole conversation."""
    last = await ModelCall.first(LATEST, agent_id, ENGINE)
    one = Usage(last.model if last else "", 0, 0, usd=0 if last and last.usd == 0 else None)
    context = last.input_tokens + last.output_tokens if last else 0
    cached = context if last and (last.cached_tokens or last.cache_write_tokens) else 0
    parts = {
        "spared": replace(one, output_tokens=spared),
        "planning": replace(one, input_tokens=_tokens(result), output_tokens=_tokens(plan)),
        "escalation": one if spared else replace(one, input_tokens=context, cached_tokens=cached),
    }
    workspace_id = (await Agent.get(agent_id)).workspace
    is_priced = await usage.cost_in(workspace_id, replace(one, output_tokens=1)) is not None
    found: dict[str, float | None] = {}
    for name, used in parts.items():
        found[f"{name}_tokens"] = used.input_tokens + used.output_tokens
        found[f"{name}_usd"] = (await usage.cost_in(workspace_id, used) or 0) if is_priced else None
    return found


def _tokens(text: str) -> int:
    return len(text) // CHARACTERS_A_TOKEN
