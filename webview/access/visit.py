"""A request that the guard has let in, with who makes it and in which workspace."""

from typing import Any

from litestar import Request

from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.team.workspace import people
from core.team.workspace.people import Person, Rank
from core.team.workspace.web_keys import WebKey
from core.team.workspace.workspaces import Workspace
from webview.site import Site


class Visit(Request[Any, Any, Any]):
    @property
    def site(self) -> Site:
        site: Site = self.app.state.site
        return site

    @property
    def settings(self) -> Settings:
        return self.site.machine.settings

    @property
    def key(self) -> WebKey:
        key: WebKey = self.state.key
        return key

    @property
    def person(self) -> Person:
        person: Person = self.state.person
        return person

    @property
    def workspace(self) -> Workspace:
        workspace: Workspace = self.state.workspace
        return workspace

    @property
    def within(self) -> tuple[Person, int]:
        """How most acts begin."""
        return self.person, self.workspace.id

    async def json(self) -> Any:
        """Litestar reads every JSON body through this."""
        try:
            return await super().json()
        except RecursionError:
            raise Refusal("That JSON is nested too deep.") from None

    def may(self, least: Rank) -> bool:
        """For what to show. An act checks for itself."""
        return people.reaches(self.state.role, least)

    async def require(self, least: Rank) -> None:
        await people.require(self.person, self.workspace, least)
