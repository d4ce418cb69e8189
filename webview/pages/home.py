"""The front door, for someone who is signed in."""

from litestar import Router, get
from litestar.params import FromQuery
from litestar.response import Redirect

from core.team.messages import asks
from core.team.workspace import workspaces
from core.team.workspace.people import IN_NO_WORKSPACE, NotAllowed
from webview.access.visit import Visit


@get("/")
async def home(request: Visit, w: FromQuery[str] = "") -> Redirect:
    """To the cards, if any wait, and else to the team."""
    theirs: list[workspaces.Workspace] = request.state.workspaces
    if not theirs:
        raise NotAllowed(IN_NO_WORKSPACE)
    chosen = next((each for each in theirs if str(each.id) == w), theirs[0])
    return Redirect(f"/w/{chosen.id}/{'attention' if await asks.open_in(chosen.id) else 'team'}")


router = Router("/", route_handlers=[home])
