"""A crew whose repository is on a code host: a loopback GitHub or GitLab, or a real Gitea."""

import re
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from aiohttp import web

from core.base.system.settings import with_values
from core.control.actions.admin import source_acts
from core.control.steps import pull_request_poll
from tests.fakes.github import TOKEN, GitHubServer
from tests.fakes.gitlab import TOKEN as GITLAB_TOKEN
from tests.fakes.gitlab import GitLabServer
from tests.fakes.scripts import builder, since_mail, submit, write
from tests.fakes.serving import served
from tests.gitea import GiteaRepository, running


def obliging(request):
    """Builds as usual, and answers each "put X in PATH" of the mail that sends its work back."""
    mails = [text for text in request.texts("user") if "submit_work again" in text]
    if not mails:
        return builder(request)
    if since_mail(request, "submit_work again"):
        return "Done."
    wishes = re.findall(r"put (\w+) in ([\w.]+\w)", mails[-1])
    wishes += [("resolved", "notes.txt")] * ("conflict markers" in mails[-1])
    return [*(write(request, path, f"{word}\n") for word, path in wishes), submit("As #1 asks, @bob.")]


@pytest.fixture(scope="session")
def real_gitea(tmp_path_factory):
    with running(tmp_path_factory.mktemp("gitea")) as server:
        yield server


@pytest.fixture
async def github(crew, tmp_path, monkeypatch):
    server = GitHubServer(tmp_path, crew.repository)
    async with (
        served(server.routes()) as url,
        hosted(crew, server, monkeypatch, github_token=TOKEN, github_api_url=url),
    ):
        yield server


@pytest.fixture
async def gitlab(crew, tmp_path, monkeypatch):
    async def serve(request):
        return await server.serve(request)

    async with served([web.route("*", "/api/v4/{path:.*}", serve)]) as url:
        server = GitLabServer(tmp_path, crew.repository, url)
        async with hosted(crew, server, monkeypatch, gitlab_token=GITLAB_TOKEN, gitlab_url=url):
            yield server


@pytest.fixture
async def gitea(crew, real_gitea, tmp_path, monkeypatch):
    server = GiteaRepository(real_gitea, tmp_path, crew.repository)
    for name, value in {"TOKEN": real_gitea.token, "URL": real_gitea.url}.items():
        monkeypatch.setenv(f"POCKETCREW_GITEA_{name}", value)  # git's credential helper is a process of its own
    async with hosted(crew, server, monkeypatch, gitea_token=real_gitea.token, gitea_url=real_gitea.url):
        yield server


@pytest.fixture(params=["github", "gitlab", pytest.param("gitea", marks=pytest.mark.heavy)])
def host(request):
    return request.getfixturevalue(request.param)


@asynccontextmanager
async def hosted(crew, server, monkeypatch, **values):
    monkeypatch.setattr(pull_request_poll, "CHECKS_MAY_YET_START", timedelta(0))
    seconds = "0.3" if isinstance(server, GiteaRepository) else "0.1"
    crew.settings, crew.cast.builder = with_values(crew.settings, values | {"github_seconds": seconds}), obliging
    crew.source = (await source_acts.configure_source(crew.owner, crew.source)).facts
    yield
    await crew.stop()
    assert server.violations == []
