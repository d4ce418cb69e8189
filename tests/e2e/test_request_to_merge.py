import re

import pytest

from tests.crew import ANN
from tests.fakes import scripts
from tests.repositories import CHECK
from tests.waiting import wait_until


def has_button(label):
    return lambda message: label in message.buttons


def assert_no_secret_was_shown(product, telegram, model):
    shown = product.output + (product.home / "pocketcrew.log").read_text() + str(telegram.messages(ANN))
    assert telegram.token.partition(":")[2] not in shown and model.key not in shown
    assert "Traceback" not in shown


@pytest.mark.parametrize("engine", ["builtin", "claude"])
def test_a_paired_phone_takes_a_request_to_a_merged_commit(product, telegram, model, repository, engine):
    product.use_model(model, engine)
    product.use_telegram(telegram, owners="")
    product.up(repository.path, "--check", CHECK)
    assert "█" in product.output, "a QR code"
    telegram.say(ANN, "/start " + re.search(rf"https://t.me/{telegram.username}\?start=(\S+)", product.output)[1])
    telegram.wait_for(ANN, "Paired")

    telegram.say(ANN, "please add alpha")
    card = telegram.wait_for(ANN, has_button("Merge"))
    assert card.buttons == ["Merge", "Diff", "Request changes"]
    assert all(fact in card.text for fact in ("alpha.txt", "Checks passed", "Reviewer approved"))
    assert {agent["name"] for agent in product.json("agent", "list")} == {"ceo", "builder-1", "reviewer-1"}
    telegram.press(ANN, card, "Diff")
    telegram.wait_for(ANN, "+alpha")
    assert repository.subjects() == ["First"]

    telegram.press(ANN, card, "Merge")
    telegram.wait_for(ANN, "✅ Merged into main")
    assert (repository.subjects(), repository.read("alpha.txt")) == (["Add alpha", "First"], "alpha\n")
    assert telegram.wait_for(ANN, "Approved by Ann").buttons == []
    assert product.json("issue", "list") == [{"number": 1, "title": "Add alpha", "status": "done"}]
    assert product.json("agent", "list") == [{"name": "ceo", "role": "ceo", "superior": None, "state": "dormant"}]

    assert product.stop() == 0
    assert product.postgres() is None and product.helpers() == []
    assert_no_secret_was_shown(product, telegram, model)


@pytest.mark.parametrize("engine", ["builtin", "claude"])
def test_a_card_survives_a_kill_and_a_killed_command_is_not_run_again(product, telegram, model, repository, engine):
    def builder(request):
        was_interrupted = "interrupted" in "".join(request.texts("result")).lower()
        if any("ubmitted" in text for text in request.texts("result")):
            return "Done."
        if (product.home / "issues/1/builder/shop/count.txt").exists() and was_interrupted:
            return scripts.submit()
        return scripts.run(request, "echo ran >> count.txt; sleep 600")

    model.script.builder = builder
    product.use_model(model, engine)
    product.use_telegram(telegram)
    product.settings["PERMISSIONS"] = "ask"
    product.up(repository.path, "--check", CHECK)
    telegram.say(ANN, "please add alpha")
    card = telegram.wait_for(ANN, has_button("Allow"))
    product.kill()
    wait_until(lambda: not product.helpers(), "the engine to end with us")

    telegram.press(ANN, card, "Allow")
    product.up()
    wait_until(lambda: product.is_running("sleep"), "the command to run")
    product.kill()
    wait_until(lambda: not product.helpers(), "the command to end with us")

    product.up()
    telegram.press(ANN, telegram.wait_for(ANN, has_button("Merge")), "Merge")
    telegram.wait_for(ANN, "✅ Merged into main")
    assert repository.read("count.txt") == "ran\n"
    assert_no_secret_was_shown(product, telegram, model)


def test_the_whole_way_works_from_the_terminal_alone(product, model, repository):
    product.use_model(model)
    product.up(repository.path, "--check", CHECK)
    assert product.ok("say", "please add alpha, ping-1") == "Heard ping-1\n"
    product.printed("[Merge]")
    (ask,) = product.json("ask", "list")
    assert "+alpha" in product.ok("ask", "answer", ask["id"], "diff")
    assert "What should change?" in product.refusal("ask", "answer", ask["id"], "request-changes")
    assert "Merge, Diff, Request changes" in product.refusal("ask", "answer", ask["id"], "maybe")

    product.stop()
    product.ok("ask", "answer", ask["id"], "yes")
    assert "already settled" in product.refusal("ask", "answer", ask["id"], "merge")
    product.up()
    product.printed("✅ Merged into main")
    assert repository.subjects() == ["Add alpha", "First"]
    assert "Merged into main" in product.ok("issue", "show", "#1")


def test_the_demo_needs_no_key_says_that_it_is_scripted_and_leaves_nothing(product, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    product.env["TMPDIR"] = str(scratch)
    output = product.ok("demo")
    for step in ("scripted", "the checks failed", "✅ Proven: test_json", "Reviewer approved", "Merged into main"):
        assert step in output
    assert re.search(r"\w{7} Add a --json flag to export\n  \w{7} Export rows", output)
    assert re.search(r"\$ pocketcrew prove\n.*: proven .*\n✅ Proven: test_json", output)
    assert not product.home.exists() and list(scratch.iterdir()) == []


def test_the_same_run_passes_on_discord_from_a_team_channel_and_across_a_kill(product, discord, model, repository):
    product.use_model(model)
    product.use_discord(discord, owners="")
    product.up(repository.path, "--check", CHECK)
    discord.wait_until_connected()
    discord.say(ANN, re.search(r"/start \w+", product.output)[0])
    discord.wait_for(ANN, "Paired")
    channel = discord.new_group(topics=True)
    discord.command(ANN, "/bind all", chat=channel)
    discord.wait_for(channel, "now belongs to shop")

    product.kill()
    discord.say(ANN, "please add alpha", chat=channel, mention=True)
    product.up()
    card = discord.wait_for(channel, has_button("Merge"))
    discord.press(ANN, card, "Diff")
    discord.wait_for(channel, "+alpha")
    discord.press(ANN, card, "Merge")
    discord.wait_for(channel, "✅ Merged into main")
    assert (repository.subjects(), repository.read("alpha.txt")) == (["Add alpha", "First"], "alpha\n")
    assert discord.wait_for(channel, "Approved by Ann").buttons == []
    discord.wait_for(*discord.topics(channel), "Merged into main")
    assert product.stop() == 0
    shown = product.output + (product.home / "pocketcrew.log").read_text()
    assert discord.token not in shown and "Traceback" not in shown


def test_the_same_run_passes_on_slack_from_a_thread_and_across_a_kill(product, slack, model, repository):
    product.use_model(model)
    product.use_slack(slack, owners="")
    product.up(repository.path, "--check", CHECK)
    slack.wait_until_connected()
    slack.say(ANN, re.search(r"/crew start \w+", product.output)[0])
    slack.wait_for(ANN, "Paired")
    channel = slack.new_group()
    slack.command(ANN, "/bind all", chat=channel)
    slack.wait_for(channel, "now belongs to shop")
    thread = slack.new_topic(channel, "We have no alpha")
    product.kill()
    wait_until(lambda: not slack.connected)

    slack.say(ANN, "please add alpha", chat=thread, mention=True)
    slack.enforces_rates = True
    product.up(repository.path)
    card = slack.wait_for(thread, has_button("Merge"))
    slack.wait_until_connected()
    slack.press(ANN, card, "Merge")
    slack.wait_for(thread, "✅ Merged into main")
    assert repository.subjects() == ["Add alpha", "First"]
    assert slack.wait_for(thread, "Approved by Ann").buttons == []
    slack.wait_for(*wait_until(lambda: slack.topics(channel)), "Mention me here")
    assert product.stop() == 0
    shown = product.output + (product.home / "pocketcrew.log").read_text()
    assert slack.token not in shown and slack.app_token not in shown and "Traceback" not in shown


def test_with_telegram_alone_nothing_of_another_platform_is_loaded(product, telegram, model, repository):
    product.use_model(model)
    product.use_telegram(telegram)
    product.env["PYTHONPROFILEIMPORTTIME"] = "1"
    product.up(repository.path)
    telegram.say(ANN, "ping-1")
    telegram.wait_for(ANN, "Heard ping-1")
    loaded = set(re.findall(r"(?m)^import time:.*\| +((?:bot\.)?\w+)", product.output))
    assert "bot.telegram" in loaded and not loaded & {"bot.slack", "slack_sdk", "bot.discord", "discord"}
