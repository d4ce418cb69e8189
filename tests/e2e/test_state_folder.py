"""The state folder is moved or deleted under a running command."""

import shutil
import time

import psutil
import pytest

from tests.waiting import PATIENCE, wait_until


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("part", ["", "postgres"])
def test_up_stops_when_it_is_deleted_and_starts_no_empty_team(product, model, repository, part):
    product.use_model(model)
    product.up(repository.path)
    postgres = product.postgres()
    shutil.rmtree(product.home / part, ignore_errors=True)
    assert product.process.wait(PATIENCE) == 1
    assert "was moved or deleted" in product.output
    assert "Nothing is lost" not in product.output and "Traceback" not in product.output
    assert not (product.home / "postgres/data/PG_VERSION").exists()
    wait_until(lambda: has_ended(postgres), "Postgres to end")


def test_a_slow_deletion_that_breaks_postgres_first_is_not_told_as_a_passing_outage(product, model, repository):
    product.use_model(model)
    product.up(repository.path)
    postgres = product.postgres()
    postgres.kill()
    for file in sorted((product.home / "postgres/data/base/1").iterdir())[:100]:
        file.unlink()
        time.sleep(0.05)  # as on a slow disk
    shutil.rmtree(product.home / "postgres", ignore_errors=True)
    assert product.process.wait(PATIENCE) == 1
    assert "was moved or deleted" in product.output and "Nothing is lost" not in product.output


def test_up_stops_when_it_is_moved_and_goes_on_once_it_is_back(product, model, repository):
    product.use_model(model)
    product.up(repository.path)
    product.ok("issue", "create", "Add alpha")
    postgres, moved = product.postgres(), product.home.rename(product.folder / "elsewhere")
    assert product.process.wait(PATIENCE) == 1
    assert "was moved or deleted" in product.output and has_ended(postgres)
    assert not (product.home / "postgres").exists()
    shutil.rmtree(product.home, ignore_errors=True)
    assert "was moved or deleted" in product.refusal("service", "run", "up") and not product.home.exists()
    moved.rename(product.home)
    product.up()
    assert [issue["title"] for issue in product.json("issue", "list")] == ["Add alpha"]
