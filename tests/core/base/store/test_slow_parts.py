"""Slow work is refused inside a transaction, and an act with slow parts commits whole and once."""

import asyncio

import pytest

from core.base.code_hosts import host_list
from core.base.engines.common.protocol import Account
from core.base.engines.providers import model_server
from core.base.hub.client import Client
from core.base.hub.wire import Profile
from core.base.sandbox import web_pages
from core.base.sandbox.runner import Command, Runner
from core.base.sandbox.views import Views
from core.base.search import search_processes
from core.base.store.database import fetch, fetch_value, transaction
from core.base.store.slow_parts import after_commit, in_one_transaction, outside
from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, with_values
from core.base.system.slow_work import InsideTransaction, require_no_transaction
from tests.fakes.serving import served

pytestmark = pytest.mark.usefixtures("store")


async def slow(value):
    require_no_transaction("This")
    if isinstance(value, Exception):
        raise value
    return value


async def test_the_runner_refuses_a_transaction(tmp_path):
    command = Command("touch ran", Views(cwd=tmp_path, home=tmp_path / "home", writable=(tmp_path,)))
    with pytest.raises(InsideTransaction, match="The runner"):
        async with transaction():
            await Runner(tmp_path).run(command)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kind", ["git", "page", "model", "search", "hub", "github"])
async def test_git_http_search_and_models_refuse_a_transaction(kind, tmp_path):
    async with served([]) as url:
        settings = with_values(Settings(home=tmp_path), {"github_token": "token", "github_api_url": url})
        async with (
            host_list.connected(host_list.locate(settings, "git@github.com:a/b")) as client,
            Client(url, Profile(slug="a.b.c"), "secret") as hub,
        ):
            call = {
                "git": lambda: Repository(tmp_path).run("version"),
                "page": lambda: web_pages.download(url, url),
                "model": lambda: model_server.list_models(Account("a", "builtin", url=url)),
                "search": lambda: search_processes.searcher().ask({}),
                "hub": hub.roster,
                "github": client.login,
            }[kind]
            with pytest.raises(InsideTransaction):
                async with transaction():
                    await call()


async def test_a_task_is_held_to_the_transaction_that_started_it_only_while_that_lasts():
    ended = asyncio.Event()

    async def outliving():
        await ended.wait()
        return await slow(await fetch_value("SELECT 7"))

    async with transaction():
        later = asyncio.create_task(outliving())
        with pytest.raises(InsideTransaction):
            await asyncio.gather(slow(1))
    ended.set()
    assert await later == 7


async def test_an_act_writes_once_and_each_slow_part_runs_once():
    await fetch("CREATE TABLE noted (word text)")
    ran = []

    async def look_up(value):
        ran.append((str(value), await fetch_value("SELECT count(*) FROM noted")))
        return await slow(value)

    async def act():
        await fetch("INSERT INTO noted VALUES ('first')")
        await after_commit(lambda: look_up("last"))
        words = [await outside(look_up, word) for word in ("a", "b")]
        try:
            await outside(look_up, Refusal("away"))
        except Refusal as refusal:
            words.append(str(refusal))
        await fetch("INSERT INTO noted VALUES ($1)", " ".join(words))
        return words

    assert await in_one_transaction(act) == ["a", "b", "away"]
    assert ran == [("a", 0), ("b", 0), ("away", 0), ("last", 2)]
    assert [row[0] for row in await fetch("SELECT word FROM noted")] == ["first", "a b away"]


async def test_an_act_that_takes_another_way_the_second_time_gets_no_result_of_the_first():
    async def other(value):
        return await slow(value * 2)

    ways = iter([slow, other, other])
    assert await in_one_transaction(lambda: outside(next(ways), "a")) == "aa"
