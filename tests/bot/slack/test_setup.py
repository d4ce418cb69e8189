import json
import re
import subprocess
from subprocess import PIPE

import click
import pytest

from bot.cli.wizard.slack_questions import choose_slack
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, with_values
from tests.bot.chat.conversation_waits import PAIRING
from tests.fakes.slack_rules import check_manifest
from tests.product import PROGRAM
from tests.waiting import wait_until


@pytest.fixture
def choose(slack, tmp_path, monkeypatch):
    def run(*answers):
        """An answer may be a function, which can change the app first."""
        waiting = iter(answers)
        monkeypatch.setattr(click, "prompt", lambda *_, **__: each() if callable(each := next(waiting)) else each)
        return choose_slack(Settings(home=tmp_path, slack_api_url=slack.url))

    return run


def test_it_gives_a_manifest_and_tries_each_token_until_it_works(slack, choose, capsys):
    def mend_scopes():
        slack.scopes.append("files:write")
        slack.app_id = "A0OTHER"
        return f" {slack.token} "

    def mend_app():
        slack.app_id = "A0CREW"
        return slack.app_token

    slack.scopes.remove("files:write")
    bot_tokens = "wrong", "not a tökén", slack.app_token, slack.token, mend_scopes
    saved = choose(*bot_tokens, slack.token, slack.app_token, mend_app)
    assert saved == {"slack_bot_token": slack.token, "slack_app_token": slack.app_token}
    output = capsys.readouterr().out
    check_manifest(json.loads(re.search(r"(?m)^\{.*", output)[0]))
    output = " ".join(output.split())
    steps = ["accept the bot token", "may not use files:write", "@crew_test_bot in Shop", "accept the app", "different"]
    assert sorted(steps, key=output.index) == steps and output.count("That did not work") == 6
    assert slack.token not in output and slack.app_token not in output


def test_half_an_app_is_not_kept(slack, choose):
    assert choose("") == choose(slack.token, "") == {}


def test_owners_are_member_ids(tmp_path):
    assert with_values(Settings(home=tmp_path), {"slack_owners": "U01AB, W02CD"}).slack_owners == ("U01AB", "W02CD")
    with pytest.raises(Refusal, match=r"(?i)copy member id"):
        with_values(Settings(home=tmp_path), {"slack_owners": "@ann"})


def test_it_walks_up_to_the_pairing_and_doctor_tries_both_tokens(product, slack, model):
    product.settings["SLACK_API_URL"] = slack.url
    product.env["PYTHONUNBUFFERED"] = "1"
    product.use_model(model)
    with subprocess.Popen([PROGRAM, "setup"], env=product.environment(), stdin=PIPE, stdout=PIPE, text=True) as process:
        process.stdin.write(f"n\n\nn\ny\n{slack.token}\n{slack.app_token}\ny\n")  # keep the model, connect Slack, pair
        process.stdin.close()
        command = next(found[0] for line in process.stdout if (found := PAIRING.search(line)))
        wait_until(lambda: slack.connections == 2)  # the first was to try the token
        slack.say(7, command)
        assert "is paired" in process.stdout.read()
    assert process.returncode == 0 and slack.wait_for(7, "Paired")
    slack.app_token = "xapp-new"
    found = {each["part"]: each for each in json.loads(product.run("doctor", "--json").stdout)}
    assert found["people"]["detail"] == "1 on Slack"
    assert found["Slack"]["state"] == "problem" and "connections:write" in found["Slack"]["detail"]
