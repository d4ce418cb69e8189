import pytest

from core.control.actions.knowledge import index_acts, wiki_acts
from core.knowledge.index import index_search
from core.knowledge.wiki import pages
from core.team.workspace.workspaces import Workspace


class Library:
    """A workspace's knowledge, as its owner uses it. No team is running."""

    def __init__(self, crew, workspace):
        self.crew, self.owner, self.workspace, self.home = crew, crew.owner, workspace, crew.settings.home

    async def index(self, files=None):
        if files:
            self.crew.repository.commit(files)
        return (await index_acts.index(self.owner, self.workspace, self.home))[0]

    async def save(self, title, body, revision=None):
        return (await wiki_acts.save(self.owner, self.workspace.id, title, body, revision)).facts

    async def read(self, name):
        return await wiki_acts.read(self.owner, self.workspace, name)

    async def find(self, name):
        return await pages.find(self.workspace.id, name)

    async def search(self, text):
        await index_acts.follow_notes(self.home, self.workspace.id)
        return [hit.path for hit in (await index_search.search(self.crew.settings, self.workspace.id, text, 10)).hits]


@pytest.fixture
async def library(crew):
    return Library(crew, await Workspace.get(crew.workspace))
