"""/model: what an agent runs on."""

from core.base.engines import accounts
from core.base.engines.catalogue import title_of
from core.base.system.refusal import Refusal
from core.base.system.text_lists import section
from core.control.actions.agents import agent_model, model_in_use, role_acts
from core.control.actions.agents.agent_model import ModelEdit
from core.control.actions.agents.model_in_use import Running
from core.control.commands import command_arguments
from core.control.commands.command_call import Call, Reply
from core.control.reports import model_reports
from core.team.agents import agents
from core.team.limits import account_states
from core.team.limits.account_states import AccountState
from core.team.workspace import people

MOST_MODELS = 30
MOST_BUTTONS = 6
LONGEST_BUTTON = 64  # bytes of data, on Telegram


async def model(call: Call) -> Reply:
    """After the agent comes nothing, `list` and a word, or any of an account, a model, an effort and a percentage."""
    name, *words = call.rest.split() or [""]
    if (call.agent or call.issue) and not await command_arguments.is_an_agent(call, name):
        name, words = await command_arguments.agent_at_hand(call), call.rest.split()
    agent = await (agents.named(call.workspace.id, name) if name else agents.ceo(call.workspace.id))
    if words[:1] == ["list"]:
        await people.require(call.person, call.workspace, "owner")
        return await _list(call, agent.name, await model_in_use.running(call.settings, agent), " ".join(words[1:]))
    if words:
        tuned = await agent_model.tune(call.person, call.workspace.id, agent.name, _wishes(call, words), call.settings)
        return Reply(tuned.sentence)
    now = await model_in_use.running(call.settings, agent)
    known = await account_states.states(call.workspace.id, call.settings)
    how = (
        f"To change that, send /model {agent.name} and an account, a model, an effort (low, medium, high), "
        f"a share of the window (40%) or default. /model {agent.name} list shows the models."
    )
    text = [model_in_use.in_words(agent, now), section("Accounts", list(map(_line, known))), how]
    return Reply(
        "\n\n".join(text), choices=_buttons(agent.name, [each.name for each in known if each.name != now.account])
    )


def _wishes(call: Call, words: list[str]) -> ModelEdit:
    if [word.lower() for word in words] == ["default"]:
        return ModelEdit("", "", "", "")
    wishes: dict[str, str] = {}
    for word in words:
        if "account" not in wishes and accounts.find(call.settings, word.lower()):
            part = "account"
        elif word.lower() in role_acts.EFFORTS:
            part = "effort"
        else:
            part = "compact_at" if word.endswith("%") else "model"
        if part in wishes:
            raise Refusal(f"I cannot place both {wishes[part][:60]} and {word[:60]}: /model shows what it takes.")
        wishes[part] = word
    return ModelEdit(**wishes)


async def _list(call: Call, agent: str, now: Running, word: str) -> Reply:
    found = [each for each in await model_reports.offered(call.settings, now.account) if word.lower() in each.lower()]
    more = [f"and {len(found) - MOST_MODELS} more: add a word to narrow them"] if len(found) > MOST_MODELS else []
    text = "\n".join([*found[:MOST_MODELS], *more]) or f"{now.account} lists no such model."
    return Reply(text, choices=_buttons(agent, found) if len(found) <= MOST_BUTTONS else ())


def _buttons(agent: str, names: list[str]) -> list[tuple[str, str]]:
    choices = [(name, f"/model {agent} {name}") for name in names]
    return [choice for choice in choices if len(choice[1].encode()) <= LONGEST_BUTTON][:MOST_BUTTONS]


def _line(account: AccountState) -> str:
    what = ", ".join(filter(None, [title_of(account.engine), account.provider, account.model]))
    return f"{account.name}: {what}" + (f" ({account.state})" if account.state != "ready" else "")
