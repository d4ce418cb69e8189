"""The team's skills."""

from litestar import Router
from litestar.params import FromPath

from core.control.actions.knowledge import skill_proposals
from webview.access.visit import Visit
from webview.api.shapes import Done, delete


@delete("/skills/{name:str}")
async def remove_skill(request: Visit, name: FromPath[str]) -> Done:
    return Done.of(await skill_proposals.remove_skill(*request.within, name))


router = Router("/", route_handlers=[remove_skill], tags=["knowledge"])
