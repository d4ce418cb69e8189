"""What holds for every runner. They are the real ones, in the real sandbox."""

import os
import re
from dataclasses import replace

import pytest

from core.work.proof.results import CaseResult
from core.work.proof.runners.check_runs import run
from tests.core.work.proof.runners.conftest import write
from tests.core.work.proof.runners.projects import PROJECTS

LIGHT = ("pytest", "unittest")
pytestmark = pytest.mark.parametrize(
    "runner", [pytest.param(name, marks=() if name in LIGHT else pytest.mark.heavy) for name in PROJECTS]
)


def statuses(result):
    """By the word that all the projects have in that test's name."""
    found = [(re.sub(r"^test_?| .*", "", case.name.lower()), case.status) for case in result.cases]
    assert len(dict(found)) == len(found)
    return dict(found)


async def test_each_result_is_told_and_a_selection_runs_alone_on_the_files_as_they_are_now(new_site, runner):
    project = PROJECTS[runner]
    site = new_site(project.files)

    result = await run(site, project.check)

    expected = {"adds": "passed", "breaks": "failed", "waits": "skipped", "nests": "passed", "marks": "passed"}
    assert statuses(result) == expected, result.outcome.output
    assert result.is_whole and not result.outcome.ok
    [adds], [breaks] = [case for case in result.cases if case.id == project.id], result.failed
    assert (adds.path, adds.titles, adds.runner) == (project.cart, project.titles, runner)
    assert "41" in breaks.error and not breaks.lacks_a_name
    assert "41" in result.outcome.output and '{"' not in result.outcome.output
    assert {name: (site.folder / name).read_text() for name in project.files} == project.files
    assert list(site.home.glob(".proof-*/")) == []

    (site.folder / "mark").unlink()
    alone = await run(site, project.check, only=[adds])
    with_its_block = {"breaks": "failed"} if runner == "node:test" else {}
    assert statuses(alone) == {"adds": "passed", **with_its_block}, alone.outcome.output
    assert alone.is_whole and alone.outcome.ok == (not with_its_block)
    assert not (site.folder / "mark").exists()

    product = site.folder / project.product
    times = product.stat()
    product.write_text(product.read_text().replace("2", "3"))
    os.utime(product, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert statuses(await run(site, project.check, only=[adds]))["adds"] == "failed"

    elsewhere = await run(site, project.check, only=[replace(adds, id="a", path="a.rb", runner="junit")])
    assert elsewhere.outcome.ok and elsewhere.cases == (), elsewhere.outcome.output


async def test_a_file_that_lacks_a_name_fails_as_a_whole_and_only_when_it_is_selected(new_site, runner):
    project = PROJECTS[runner]
    site = new_site(project.files)
    write(site, project.lacking)
    [path] = project.lacking

    result = await run(site, project.check, only=[CaseResult(path, path, (), "passed")])

    assert [(case.path, case.titles, case.status, case.lacks_a_name) for case in result.cases] == [
        (path, (), "failed", True)
    ], result.outcome.output
    assert "tax" in result.cases[0].error.lower() and not result.outcome.ok
    adds = CaseResult(project.id, project.cart, project.titles, "passed", runner=runner)
    other = await run(site, project.check, only=[adds])
    assert statuses(other)["adds"] == "passed" and path not in [case.path for case in other.cases]
