"""Whatever ends a command is one sentence."""

import asyncio
import subprocess

import asyncpg
import pytest

from core.base.store.cluster import Cluster
from tests.product import PROGRAM
from tests.waiting import PATIENCE, eventually

LONG = "x" * 300


def test_a_name_that_is_too_long(product, repository):
    product.ok("workspace", "create", "shop")
    for command in (["backup"], ["restore"], ["issue", "export"], ["kb", "export"]):
        assert "too long" in product.refusal(*command, LONG), command
    for command in (["up"], ["source", "add"]):
        assert "no folder" in product.refusal(*command, LONG), command
    product.settings["HOME"] = str(product.folder / LONG)
    assert "too long" in product.refusal("status")


@pytest.mark.parametrize("command", [["backup", "crew.zip"], ["issue", "create", "Add alpha"]])
async def test_postgres_dies_under_a_command(product, command):
    await asyncio.to_thread(product.ok, "workspace", "create", "shop")
    cluster = Cluster(product.home)
    try:
        blocker = await asyncpg.connect(**cluster.join())
        await blocker.execute("BEGIN; LOCK TABLE note, issue IN EXCLUSIVE MODE; LOCK TABLE event")
        options = {"env": product.environment(), "cwd": product.folder, "stderr": subprocess.PIPE, "text": True}
        running = subprocess.Popen([PROGRAM, *command], **options)
        await eventually(lambda: blocker.fetchval("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        product.postgres().kill()
        _, said = await asyncio.to_thread(running.communicate, timeout=PATIENCE)
        blocker.terminate()
    finally:
        cluster.leave()
    assert (running.returncode, said) == (1, "That could not be finished, since Postgres went away: try again.\n")
    assert not (product.folder / "crew.zip").exists()
