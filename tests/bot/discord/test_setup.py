import click
import pytest

from bot.cli.wizard.discord_questions import choose_discord
from core.base.system.settings import Settings


@pytest.fixture
def choose(server, tmp_path, monkeypatch):
    def run(tokens, confirm=None):
        answers = iter(tokens)
        monkeypatch.setattr(click, "prompt", lambda *_, **__: next(answers))
        monkeypatch.setattr(click, "confirm", lambda *_, **__: confirm())
        return choose_discord(Settings(home=tmp_path, discord_api_url=server.url))

    return run


def test_each_step_is_tried_until_it_works(server, choose, capsys):
    def mend():
        server.servers = ["Shop"] if server.content_intent else []
        server.content_intent = True
        return True

    server.content_intent, server.servers = False, []
    assert choose(["wrong", "not a tökén", f" {server.token} "], mend) == {"discord_token": server.token}
    output = capsys.readouterr().out
    assert output.count("That did not work") == 2 and server.token not in output
    steps = ["@crew_test_bot", "Intent is off", "Intent is on", "permissions=309237746688", "no server", "joined Shop"]
    assert sorted(steps, key=output.index) == steps and server.logins == 0


def test_each_step_can_be_skipped(server, choose):
    server.content_intent, server.servers = False, []
    assert choose([""]) == {}
    assert choose([server.token], lambda: False) == {"discord_token": server.token}
