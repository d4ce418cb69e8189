"""The JSON API. The pages make every change through it, so a program can do whatever a person can."""

from litestar import Router

from webview.api import (
    account,
    agents,
    attention,
    budgets,
    chat,
    files,
    goals,
    hub_mail,
    issues,
    knowledge,
    memory,
    models,
    previews,
    rules,
    schedules,
    sources,
    speech,
    team,
    workers,
    workspaces,
)

_IN_A_WORKSPACE = (
    *(workspaces, agents, team, attention, chat, files, speech),
    *(issues, previews, sources, knowledge, memory, goals, schedules, budgets, models, rules),
    *(workers, hub_mail),
)
ROUTERS = [
    account.router,
    Router("/workspaces/{workspace:int}", route_handlers=[each.router for each in _IN_A_WORKSPACE]),
]
