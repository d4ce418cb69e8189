"""Goals."""

from litestar import Router, get, patch
from litestar.params import FromPath, JSONBody

from core.control.actions.issues import goal_acts
from core.control.actions.issues.goal_acts import GoalEdit, Status
from core.control.reports import goal_reports
from core.team.workspace import threads
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, post


class GoalChange(Body):
    title: str | None = None
    criteria: str | None = None
    link: tuple[int, ...] = ()
    """Issues' numbers."""
    unlink: tuple[int, ...] = ()
    autopilot: bool | None = None
    status: Status | None = None


@get()
async def list_goals(request: Visit) -> list[goal_reports.GoalFacts]:
    return await goal_reports.goals_of(request.workspace.id, closed_too=True)


@post()
async def add_goal(request: Visit, data: JSONBody[GoalChange]) -> Done:
    return Done.of(
        await goal_acts.add(request.person, await threads.own(*request.within), GoalEdit(**data.model_dump()))
    )


@patch("/{number:int}")
async def change_goal(request: Visit, number: FromPath[int], data: JSONBody[GoalChange]) -> Done:
    return Done.of(await goal_acts.change(*request.within, number, GoalEdit(**data.model_dump())))


router = Router("/goals", route_handlers=[list_goals, add_goal, change_goal], tags=["goals"])
