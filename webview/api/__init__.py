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
    people,
    previews,
    roles,
    rules,
    schedules,
    skills,
    sources,
    speech,
    watchdogs,
    workers,
    workspaces,
)

_IN_A_WORKSPACE = (
    *(workspaces, agents, roles, people, attention, chat, files, speech),
    *(issues, previews, sources, knowledge, memory, skills, goals, schedules, watchdogs, budgets, models, rules),
    *(workers, hub_mail),
)
ROUTERS = [
    account.router,
    Router("/workspaces/{workspace:int}", route_handlers=[each.router for each in _IN_A_WORKSPACE]),
]
