"""A crew whose repository is on GitHub."""

import re
from datetime import timedelta

import pytest

from core.base.system.settings import with_values
from core.control.actions.admin import source_acts
from core.control.steps import pull_request_poll
from tests.fakes.github import TOKEN, GitHubServer
from tests.fakes.scripts import builder, since_mail, submit, write
from tests.fakes.serving import served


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


@pytest.fixture
async def github(crew, tmp_path, monkeypatch):
    monkeypatch.setattr(pull_request_poll, "CHECKS_MAY_YET_START", timedelta(0))
    server, crew.cast.builder = GitHubServer(tmp_path, crew.repository), obliging
    async with served(server.routes()) as url:
        values = {"github_token": TOKEN, "github_api_url": url, "github_seconds": "0.1"}
        crew.settings = with_values(crew.settings, values)
        crew.source = (await source_acts.configure_source(crew.owner, crew.source)).facts
        yield server
        await crew.stop()
    assert server.violations == []
