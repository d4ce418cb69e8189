"""/budget."""

import re

from core.base.system.refusal import Refusal
from core.control.actions.admin import budget_acts, price_acts
from core.control.actions.admin.budget_acts import Scope
from core.control.commands.command_call import Call
from core.control.reports import budget_reports, price_reports
from core.team.limits import amounts
from core.team.limits.amounts import UNITS, Unit
from core.team.limits.budgets import PERS

HOW = (
    "To change one: /budget $5 a day, /budget 2m tokens a week for backend, /budget $3 per issue, "
    "/budget 30 minutes per turn, /budget no tokens a day, or /budget share 80."
)
HOW_TO_PRICE = (
    "To set one, give the model and its dollars for a million tokens in, out and, if you like, cached: "
    "/budget price my-model 3 15 0.30. To take it away: /budget price my-model off."
)
LONGEST = 300
_AMOUNT = r"(?:\d[\d,.]*|\.\d+)\s*(?:k|m|b|thousand|million|billion)?"
_UNIT = r"(?:usd|dollars?|bucks?|tokens?|turns|minutes?|mins?|hours?)"
_LIMITS = (
    rf"\$\s*(?P<amount>{_AMOUNT})(?P<unit>\s*(?:usd|dollars?))?(?![\w.,]\w)",
    rf"(?<![\w#.,-])(?P<amount>{_AMOUNT}|no|unlimited)\s*(?P<unit>{_UNIT}\b|turn\b|\$)",
    rf"\b(?P<unit>{_UNIT})\s+(?P<amount>{_AMOUNT}|off|none)(?![\w.,]\w)",
)
_PER = re.compile(rf"(?:\b(?:per|an?|each|every)\s+|/\s*)({'|'.join(PERS)})\b|\b(dai|week|month)ly\b")
_ISSUE = re.compile(r"(?:#|\bissue\s+#?)([0-9]{1,9})\b")
_FILLER = re.compile(r"(?<![\w-])(?:set|to|for|on|and|or|the|team|agent|limit)(?![\w-])|[,;]|\.$")


async def budget(call: Call) -> str:
    person, workspace_id, said = call.person, call.workspace.id, call.rest.lower()
    if not said:
        return f"{await budget_reports.as_text(workspace_id)}\n\n{HOW}"
    if said.split()[:1] in (["price"], ["prices"]):
        return await _price(call, said.split()[1:])
    if share := re.fullmatch(r"(?:share\s+([0-9]{1,3})\s*%?|([0-9]{1,3})\s*%)", said):
        return (await budget_acts.set_plan_share(person, workspace_id, int(share[1] or share[2]))).sentence
    if raising := re.fullmatch(r"raise(?:\s+([0-9]+|all|--all))?", said):
        changed = await budget_acts.raise_spent(person, workspace_id, raising[1] or "")
    else:
        changed = await budget_acts.set_limits(person, workspace_id, *understood(said))
    return f"{changed.sentence}\n\n{await budget_reports.as_text(workspace_id)}"


async def _price(call: Call, words: list[str]) -> str:
    match [word.rstrip(",") for word in words]:
        case []:
            return f"{price_reports.as_text(await price_reports.of(call.workspace.id))}\n\n{HOW_TO_PRICE}"
        case [model, "off"]:
            changed = await price_acts.remove_price(call.person, call.workspace.id, model)
        case [model, *rates] if len(rates) in (2, 3):
            changed = await price_acts.set_price(call.person, call.workspace.id, model, *rates)
        case _:
            raise Refusal(HOW_TO_PRICE)
    return f"{changed.sentence}\n\n{price_reports.as_text(await price_reports.of(call.workspace.id))}"


def understood(said: str) -> tuple[Scope, dict[Unit, float | None]]:
    """Amounts, a period, an issue and an agent, in any order. Whatever is left over is taken for the agent's name."""
    if len(said) > LONGEST:
        raise Refusal(HOW)
    said = re.sub(r"(?<!\S)--", "", said)
    per, said = _PER.search(said), _PER.sub(" ", said, count=1)
    issue, said = _ISSUE.search(said), _ISSUE.sub(" ", said, count=1)
    found: dict[Unit, float | None] = {}
    is_unit_first = re.search(r"\d|\bno\b", said) and re.match(rf"[^\d$]*?(?<!no )\b{_UNIT}\s+[\d.]", said)
    for pattern in reversed(_LIMITS) if is_unit_first else _LIMITS:
        found |= dict(_limit(match["amount"], (match["unit"] or "$").strip()) for match in re.finditer(pattern, said))
        said = re.sub(pattern, " ", said)
    words = _FILLER.sub(" ", said).split()
    if not found and "off" in words:
        found, words = dict.fromkeys(UNITS), [word for word in words if word != "off"]
    if not found:
        raise Refusal(f"Give an amount with its unit: dollars, tokens, turns or minutes. {HOW}")
    named = per and (per[1] or per[2].replace("dai", "day"))
    period = next((each for each in PERS if each == named), "issue" if issue else "day")
    return Scope(period, " ".join(words), int(issue[1]) if issue else None), found


def _limit(amount: str, word: str) -> tuple[Unit, float | None]:
    units: dict[str, Unit] = {"to": "tokens", "tu": "turns", "mi": "minutes", "ho": "minutes"}
    unit = units.get(word[:2], "usd")
    most = amounts.read(unit, amount.rstrip(".,"))
    return unit, most * 60 if most and word.startswith("hour") else most
