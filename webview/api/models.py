"""Accounts, and which each agent runs on. An account is added at the terminal, so that no key crosses the network."""

from litestar import Router, get, patch
from litestar.params import FromPath, FromQuery, JSONBody

from core.control.actions.admin import account_acts
from core.control.actions.admin.account_acts import AccountEdit
from core.control.actions.agents import agent_model, model_in_use
from core.control.actions.agents.agent_model import ModelEdit
from core.control.reports import model_reports
from core.team.agents import agents
from core.team.limits import account_states
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, post


class AccountChange(Body):
    fallback: str
    """Another account, or "none"."""


class ModelChoice(Body):
    """An empty value is the role's."""

    account: str | None = None
    model: str | None = None
    effort: str | None = None
    compact_at: str | None = None
    """A percentage of the window."""


@get("/accounts")
async def list_accounts(request: Visit) -> list[account_states.AccountState]:
    return await model_reports.listing(*request.within, request.settings, every=True)


@patch("/accounts/{name:str}")
async def change_account(request: Visit, name: FromPath[str], data: JSONBody[AccountChange]) -> Done:
    """For whoever runs the installation."""
    return Done.of(
        await account_acts.change(request.person, request.settings, name, AccountEdit(fallback=data.fallback))
    )


@get("/models")
async def list_models(request: Visit, account: FromQuery[str] = "") -> list[str]:
    """Those that the account's server lists."""
    await request.require("owner")
    return await model_reports.offered(request.settings, account or request.settings.account or request.settings.engine)


@get("/agents/{name:str}/model")
async def read_model(request: Visit, name: FromPath[str]) -> model_in_use.Running:
    return await model_in_use.running(request.settings, await agents.named(request.workspace.id, name))


@patch("/agents/{name:str}/model")
async def choose_model(request: Visit, name: FromPath[str], data: JSONBody[ModelChoice]) -> Done:
    return Done.of(await agent_model.tune(*request.within, name, ModelEdit(**data.model_dump()), request.settings))


@post("/agents/{name:str}/compact")
async def compact(request: Visit, name: FromPath[str]) -> Done:
    return Done.of(await agent_model.compact(*request.within, name))


router = Router(
    "/", route_handlers=[list_accounts, change_account, list_models, read_model, choose_model, compact], tags=["models"]
)
