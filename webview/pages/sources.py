"""The sources that changes land in: how each stands, and its diffs."""

from litestar import Router, get
from litestar.params import FromPath, FromQuery

from core.base.system import patch_files
from core.control.reports import source_reports
from core.team.workspace import sources
from webview.access.visit import Visit
from webview.pages.frame import Page, Skip, page


@get()
async def standings(request: Visit) -> Page:
    present = await sources.of(request.workspace.id)
    return await page(
        request,
        "sources.html",
        sources=[(each, await source_reports.standing(request.settings.home, each)) for each in present],
    )


@get("/{name:str}/diff")
async def source_diff(
    request: Visit, name: FromPath[str], commit: FromQuery[str] = "", file: FromQuery[str] = "", skip: Skip = 0
) -> Page:
    """Of a commit, or else of what is uncommitted. A member could have the CEO read out either, and a viewer not."""
    await request.require("member")
    source = sources.choose(await sources.of(request.workspace.id), name)
    shown, patch = await source_reports.patch(request.settings.home, source, commit)
    return await page(
        request, "source_diff.html", source=source, commit=shown, changed=await patch_files.shown(patch, file, skip)
    )


router = Router("/sources", route_handlers=[standings, source_diff])
