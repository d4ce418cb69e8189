"""A team's own places: from a thread in Slack to a merged pull request on a real Gitea."""

import pytest

from tests.code_hosts import obliging
from tests.crew import ANN
from tests.gitea import GiteaRepository
from tests.repositories import CHECK
from tests.waiting import wait_until


@pytest.mark.heavy
def test_a_request_in_a_thread_is_reviewed_on_gitea_mended_and_merged_by_a_tap_across_kills(
    product, slack, model, repository, real_gitea, tmp_path
):
    gitea, model.script.builder = GiteaRepository(real_gitea, tmp_path, repository), obliging
    gitea.protect(reviews=1, checks=["ci"])
    product.use_model(model)
    product.use_slack(slack)
    product.settings |= {"GITEA_TOKEN": real_gitea.token, "GITEA_URL": real_gitea.url, "GITHUB_SECONDS": "0.3"}

    def card(label):
        return slack.wait_for(thread, lambda message: label in message.buttons)

    def kill():
        product.kill()
        wait_until(lambda: not slack.connected, "Slack to lose us")

    def start(*arguments):
        product.up(*arguments)
        slack.wait_until_connected()

    start(repository.path, "--check", CHECK)
    channel = slack.new_group()
    slack.command(ANN, "/bind all", chat=channel)
    slack.wait_for(channel, "now belongs to shop")
    thread = slack.new_topic(channel, "We have no apples")
    slack.say(ANN, "please add apples", chat=thread, mention=True)
    slack.press(ANN, card("Open pull request"), "Open pull request")
    for place in (thread, channel):
        slack.wait_for(place, f"{gitea.address}/pulls/1")

    kill()
    gitea.review("CHANGES_REQUESTED", "Nearly.", on={"apples.txt": "put ripe in apples.txt"})
    start()
    wait_until(lambda: gitea.git("show", f"{gitea.head()}:apples.txt") == "ripe", "the second push")
    gitea.report("ci", "success")
    gitea.review("APPROVED")
    merge_card = card("Merge")
    assert gitea.git("show", "main:apples.txt", ok=False) is None

    kill()
    start()
    slack.press(ANN, merge_card, "Merge")
    slack.wait_for(thread, "✅ Merged into")
    slack.wait_for(channel, "✅ merged as")
    assert gitea.git("show", "main:apples.txt") == "ripe" and repository.subjects() == ["First"]
    assert [pull["merged"] for pull in gitea.call("acme", "GET", "pulls?state=all")] == [True]
    assert product.json("issue", "list") == [{"number": 1, "title": "Add apples", "status": "done"}]
    assert product.stop() == 0
    shown = product.output + (product.home / "pocketcrew.log").read_text() + str(model.requests)
    assert real_gitea.token not in shown and "Traceback" not in shown
