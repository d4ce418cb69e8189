"""The pages. They only read: a form sends its change to the API.

To add one, write its handler and template, and list it here and in `frame.SECTIONS` or `frame.SETTINGS`.
"""

from litestar import Router

from webview.pages import (
    attention,
    budgets,
    chat,
    goals,
    home,
    hub_mail,
    issues,
    knowledge,
    previews,
    schedules,
    settings,
    sources,
    team,
)

_IN_A_WORKSPACE = (
    team,
    attention,
    chat,
    goals,
    issues,
    previews,
    knowledge,
    schedules,
    budgets,
    sources,
    hub_mail,
    settings,
)
ROUTERS = [home.router, Router("/w/{workspace:int}", route_handlers=[each.router for each in _IN_A_WORKSPACE])]
