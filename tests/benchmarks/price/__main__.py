"""What a merged change costs beside bare Claude Code: python -m tests.benchmarks.price [change] [day]"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import asyncpg
import click

from core.base.engines.providers.claude_program import claude_environment, find_claude
from core.base.store.cluster import Cluster
from core.base.system.settings import Settings
from tests import product as installed
from tests.benchmarks.price import work
from tests.benchmarks.price.billing import BillingServer
from tests.benchmarks.side_by_side.figures import Figure
from tests.crew import ANN
from tests.fakes.scripts import role_of
from tests.fakes.telegram import TelegramServer
from tests.repositories import UserRepository
from tests.waiting import wait_until

PARTS = {"change": work.ONE_CHANGE, "day": work.A_DAY}
TARGETS = {"builtin": 0.45, "claude": 0.85}
MOST_REQUESTS, MOST_MESSAGES = 6, 3
IS_BUSY = """
    SELECT EXISTS (SELECT FROM turn WHERE ended IS NULL) OR EXISTS (SELECT FROM mail WHERE wakes AND NOT handled)
        OR EXISTS (SELECT FROM issue WHERE step <> '') OR EXISTS (SELECT FROM event WHERE NOT claimed)
        OR EXISTS (SELECT FROM outgoing WHERE content <> '')"""
AN_HOUR_PASSES = "UPDATE conversation SET used = used - interval '1 hour'"


@dataclass(frozen=True)
class Run:
    model: BillingServer
    messages: int = 0


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--program", help="Another version's `pocketcrew`, to price in place of this one.")
@click.option("--keep", type=click.Path(path_type=Path), help="A folder to write each request into, to be read.")
def main(parts, program, keep):
    installed.PROGRAM = program or installed.PROGRAM
    for name in [name for name in os.environ if name.startswith(("POCKETCREW_", "ANTHROPIC_", "CLAUDE_"))]:
        del os.environ[name]
    missed = 0
    for part in parts or PARTS:
        for figure in _figures(part, keep):
            print(figure, flush=True)
            missed += figure.is_missed
    sys.exit(bool(missed))


def _figures(part, keep):
    bare, is_judged = _bare(PARTS[part]).model, part == "change"
    for engine, target in TARGETS.items():
        team, by_role, name = _team(PARTS[part], engine), Counter(), f"{part}, {engine}"
        for number, (request, price) in enumerate(team.model.lines, 1):
            if keep:
                keep.mkdir(parents=True, exist_ok=True)
                (keep / f"{part}-{engine}-{number}.json").write_text(json.dumps(request.body, indent=1))
            by_role[role_of(request)] += price
        bills = {"the team": team.model.bill, **by_role, "bare": bare.bill}
        yield Figure(f"{name}: the bill", "tokens", bills, bare.bill, target if is_judged else None)
        requests = {"the team": len(team.model.lines), "bare": len(bare.lines)}
        yield Figure(f"{name}: requests", "requests", requests, None, MOST_REQUESTS if is_judged else None)
        messages = {"the team": team.messages}
        yield Figure(f"{name}: sent to the phone", "messages", messages, None, MOST_MESSAGES if is_judged else None)


@contextmanager
def _shop():
    with tempfile.TemporaryDirectory() as name, BillingServer(work.answer) as model:
        (folder := Path(name).resolve()).chmod(0o711)  # run as root, Postgres is another user
        yield folder, UserRepository(folder / "shop", work.FILES), model


def _bare(wishes):
    """A fresh `claude -p` for each wish, which is its cheapest way."""
    with _shop() as (folder, repository, model):
        settings = Settings(home=folder, claude_key=model.key)
        own = {"HOME": str(folder), "CLAUDE_CONFIG_DIR": str(folder / "claude"), "ANTHROPIC_BASE_URL": model.root}
        options = {"env": claude_environment(settings) | own, "cwd": repository.path, "capture_output": True}
        for wish in wishes:
            model.let_cache_lapse()
            command = [find_claude(settings), "--allowedTools=Edit,Bash", "-p", wish.text]
            subprocess.run(command, stdin=subprocess.DEVNULL, check=True, **options)
            _require_done(repository, wish)
        return Run(model)


def _team(wishes, engine):
    with _shop() as (folder, repository, model), TelegramServer() as telegram:
        product = installed.Product(folder)
        product.use_model(model, engine)
        product.use_telegram(telegram)
        product.settings |= {"GITHUB_TOKEN": "none", "EMBEDDING_MODEL": "none"}
        telegram.open_chat(ANN)
        try:
            product.up(repository.path, "--check", work.CHECK)
            with _database(product) as sql:
                wait_until(lambda: not sql(IS_BUSY), "the greeting")
                greetings = len(telegram.messages(ANN))
                for wish in wishes:
                    model.let_cache_lapse()
                    sql(AN_HOUR_PASSES)
                    _ask_for(telegram, repository, wish)
                    wait_until(lambda: not sql(IS_BUSY), "the team to fall idle")
        finally:
            product.close()
        return Run(model, len(telegram.messages(ANN)) - greetings)


def _ask_for(telegram, repository, wish):
    telegram.say(ANN, wish.text)
    telegram.wait_for(ANN, lambda message: wish.answer in message.text)
    if wish.setting:
        card = telegram.wait_for(ANN, lambda message: wish.setting in message.text and "Merge" in message.buttons)
        telegram.press(ANN, card, "Merge")
        wait_until(lambda: wish.setting in repository.subjects()[0], "the merge")
        _require_done(repository, wish)


def _require_done(repository, wish):
    if wish.setting:
        assert f"{wish.setting} = {work.SETTINGS[wish.setting] * 2}" in repository.read("shop/settings.py")


@contextmanager
def _database(product):
    cluster = Cluster(product.home)
    with asyncio.Runner() as runner:
        connection = runner.run(asyncpg.connect(**cluster.join()))
        try:
            yield lambda sql: runner.run(connection.fetchval(sql))
        finally:
            runner.run(connection.close())
            cluster.leave()


main()
