"""A workspace's sources."""

from dataclasses import dataclass

from litestar import Router, get, patch
from litestar.params import FromPath, JSONBody

from core.base.system.refusal import Refusal
from core.control.actions.admin import source_acts
from core.control.actions.delivery import merge_policy
from core.control.actions.delivery.merge_policy import Delivery
from core.control.reports import source_reports
from core.team.workspace import sources
from core.team.workspace.people import NotAllowed
from core.team.workspace.sources import Source
from core.work.repositories import source_inspection
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, delete, post


class NewSource(Body):
    folder: str
    name: str = ""


class SourceChange(Body):
    setup: str | None = None
    check: str | None = None
    branch: str | None = None
    preview: str | None = None
    teardown: str | None = None
    files: list[str] | None = None
    variables: list[str] | None = None
    ports: list[str] | None = None
    hosts: list[str] | None = None
    path_checks: list[str] | None = None
    junit: str | None = None
    one_at_a_time: bool | None = None
    commit_hooks: bool | None = None
    squash: bool | None = None
    branch_prefix: str | None = None


class DeliveryChange(Body):
    policy: str | None = None
    """ask, proven, auto or pull_request."""
    protected: str | None = None
    label: str | None = None
    post_reviews: bool | None = None


@dataclass(frozen=True)
class Listed:
    name: str
    path: str
    branch: str
    setup: str
    check: str
    extra_checks: dict[str, str]
    """By "lint", "types" and "build", what was detected beside the check."""
    only_in_ci: list[str]
    junit: str


@get()
async def list_sources(request: Visit) -> list[Listed]:
    return list(map(_listed, await sources.of(request.workspace.id)))


@post()
async def add_source(request: Visit, data: JSONBody[NewSource]) -> Done:
    """For whoever runs the installation, since any folder of theirs could be named."""
    if not request.person.operator:
        raise NotAllowed("Only whoever runs this installation can add a folder of its machine.")
    folder = data.folder.strip()
    if not ((folder.startswith(("/", "~/")) and folder.isprintable()) or source_inspection.is_address(folder)):
        raise Refusal("Give the folder's whole path, such as ~/code/shop, or a git address.")
    found = await source_inspection.locate(request.settings.home, folder)
    home, own = request.settings.home, [request.workspace.id]
    moved = None if data.name else await source_acts.follow_move(request.person, home, found, own)
    added = moved or await source_acts.add_source(*request.within, found, data.name)
    await source_acts.configure_source(request.person, added.facts)
    return Done.of(added)


@get("/{name:str}")
async def read_source(request: Visit, name: FromPath[str]) -> source_reports.SourceState:
    """Its git status, history and merge queue."""
    return await source_reports.standing(request.settings.home, await _named(request, name))


@patch("/{name:str}")
async def change_source(request: Visit, name: FromPath[str], data: JSONBody[SourceChange]) -> Done:
    await request.require("owner")
    return Done.of(await source_acts.configure_source(request.person, await _named(request, name), **data.model_dump()))


@patch("/{name:str}/delivery")
async def change_delivery(request: Visit, name: FromPath[str], data: JSONBody[DeliveryChange]) -> Done:
    await request.require("owner")
    return Done.of(
        await merge_policy.set_delivery(
            request.person, request.settings, await _named(request, name), Delivery(**data.model_dump())
        )
    )


@delete("/{name:str}")
async def remove_source(request: Visit, name: FromPath[str]) -> Done:
    return Done.of(await source_acts.remove_source(request.person, await _named(request, name)))


def _listed(source: Source) -> Listed:
    environment = source.environment
    beside = (dict(environment.extra_checks), list(environment.only_in_ci), environment.junit)
    return Listed(source.name, source.path, source.branch, source.setup, source.check, *beside)


async def _named(request: Visit, name: str) -> Source:
    return sources.choose(await sources.of(request.workspace.id), name)


router = Router(
    "/sources",
    route_handlers=[list_sources, add_source, read_source, change_source, change_delivery, remove_source],
    tags=["sources"],
)
