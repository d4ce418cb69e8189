"""From an issue on GitHub to a merged pull request, with a phone and `gh`'s login."""

import asyncio
import os
import subprocess
import sys

import pytest

from tests.code_hosts import obliging
from tests.crew import ANN
from tests.fakes.github import ADDRESS, TOKEN, GitHubServer
from tests.fakes.serving import served
from tests.repositories import CHECK
from tests.waiting import wait_until


@pytest.fixture
def signed_in(product, tmp_path, monkeypatch):
    (gh := tmp_path / "bin/gh").parent.mkdir()
    gh.write_text(f'#!/bin/sh\n[ "$*" = "auth token --hostname github.com" ] && echo {TOKEN}\n')
    gh.chmod(0o755)
    monkeypatch.delenv("POCKETCREW_GITHUB_TOKEN")
    product.env["PATH"] = f"{gh.parent}:{os.environ['PATH']}"


async def test_a_pasted_issue_becomes_a_merged_request_across_a_kill(
    product, telegram, model, repository, tmp_path, signed_in
):
    github, model.script.builder = GitHubServer(tmp_path, repository), obliging
    github.protect(reviews=1, checks=["ci"])
    github.add_issue("Fruit", "please add apples")

    def press(label):
        telegram.press(ANN, telegram.wait_for(ANN, lambda message: label in message.buttons), label)

    def as_a_user():
        product.up(repository.path, "--check", CHECK)
        telegram.wait_for(ANN, "is protected on GitHub")
        telegram.say(ANN, f"/github {ADDRESS}/issues/40")
        press("Open pull request")
        telegram.wait_for(ANN, f"{ADDRESS}/pull/41")
        product.kill()
        github.review("CHANGES_REQUESTED", "Nearly.", on={"apples.txt": "put ripe in apples.txt"})
        product.up()
        wait_until(lambda: github.git("show", f"{github.head()}:apples.txt") == "ripe", "the second push")
        github.report("ci", "success")
        github.review("APPROVED")
        press("Merge")
        telegram.wait_for(ANN, "✅ Merged into")
        assert product.json("source", "delivery", "--label", "crew")["policy"] == "pull_request"
        assert "an issue: build it" in product.refusal("issue", "link", f"{ADDRESS}/issues/40", "--to", "fix")

    product.use_model(model)
    product.use_telegram(telegram)
    telegram.open_chat(ANN)
    async with served(github.routes()) as url:
        product.settings |= {"GITHUB_API_URL": url, "GITHUB_SECONDS": "0.3"}
        await asyncio.to_thread(as_a_user)
    assert github.git("show", "main:apples.txt") == "ripe" and repository.subjects() == ["First"]
    assert TOKEN not in product.output + (product.home / "pocketcrew.log").read_text() + str(model.requests)


@pytest.mark.parametrize(
    ("asked", "is_given"),
    [("https github.com", True), ("http github.com", False), ("https github.com.example", False)],
)
def test_git_is_given_the_token_for_github_alone(product, signed_in, asked, is_given):
    command = [sys.executable, "-I", "-m", "core.base.code_hosts.credential", "get"]
    question = "protocol={}\nhost={}\n".format(*asked.split())
    done = subprocess.run(command, input=question, env=product.environment(), capture_output=True, text=True)
    assert done.stdout == f"username=x-access-token\npassword={TOKEN}\n" * is_given, done.stderr
