"""One set-up of the target branch serves every checkout that it would not have come out differently for."""

import asyncio
import itertools
import json

import pytest

from core.base.sandbox.machine import start_machine
from core.control.actions.admin import source_acts
from core.work.checkouts import checkouts, kept_set_ups
from core.work.proof import checks
from core.work.repositories import folders, mirrors
from tests.fakes.model import Call
from tests.fakes.scripts import for_each_mail, in_order, run, submit, write
from tests.fakes.site import Site
from tests.proofs import CHECK, FIX, PROJECT

STAMP = "mkdir -p .venv; date +%N > .venv/stamp"
FILES = {"src/a.txt": "a\n", "docs/guide.txt": "guide\n", "install.sh": "true\n", "LICENSE.txt": "MIT\n"}


class Bench:
    def __init__(self, crew, machine):
        self.crew, self.machine, self.numbers = crew, machine, itertools.count()
        self.home = crew.settings.home

    async def configure(self, setup, **more):
        await source_acts.configure_source(self.crew.owner, self.crew.source, setup=f"{setup}; {STAMP}", **more)
        self.source = await self.crew.source.get(self.crew.source.id)

    async def commit(self, script):
        """As a builder's: in the mirror, and not on the target branch."""
        repository = self.crew.repository
        await mirrors.sync(self.home, self.source)
        repository.git("checkout", "--quiet", "--detach")
        repository.git("-c", f"alias.edit=!{script}", "edit")
        repository.git("add", "--all")
        repository.git("commit", "--quiet", "-m", "A change")
        commit = repository.git("rev-parse", "HEAD")
        await mirrors.fetch(mirrors.mirror_of(self.home, self.source), repository.path, f"HEAD:refs/heads/{commit}")
        repository.git("checkout", "--quiet", "main")
        return commit

    async def output(self, script="cat .venv/stamp", commit=None):
        commit = commit or await mirrors.sync(self.home, self.source)
        folder = folders.checkout_in(self.home / "issues/1", self.source, f"check-{next(self.numbers)}")
        async with checkouts.ready(self.machine, self.source, [self.source], commit, folder) as (checkout, set_up):
            outcome = await self.machine.runner.run(checkout.command(script))
        assert set_up.ok and outcome.ok, set_up.output + outcome.output
        return outcome.output

    async def is_reused(self, change="echo more >> notes.txt"):
        return await self.output() == await self.output(commit=await self.commit(change))


@pytest.fixture
async def bench(crew):
    crew.repository.commit(FILES)
    return Bench(crew, await start_machine(crew.settings))


@pytest.mark.parametrize(
    ("setup", "harmless", "telling"),
    [
        ("sh install.sh", ["echo new > alpha.txt", "git rm -q notes.txt"], ["echo : > install.sh", "touch uv.lock"]),
        ("cat src/*.txt > built", ["echo b > docs/b.txt"], ["echo b > src/a.txt", "touch src/b.txt", "touch built"]),
        ("ls src > built", ["echo b > src/a.txt"], ["touch src/b", "mkdir src/in; touch src/in/b"]),
        ("mkdir .venv; cp -r src .venv; ls; cat LICENSE.txt", ["touch b.txt.md"], ["touch src/b.json", "rm -r src"]),
        ("ls . docs; cat LICENSE.txt", ["touch b.txt docs/b.txt"], ["touch .npmrc", "ln -s src link"]),
        ("[ ! -f docs/extra.sh ] || sh docs/extra.sh", ["touch docs/other"], ["touch docs/extra.sh"]),
        ("ln src/a.txt linked; rm linked", ["echo b > notes.txt"], ["echo b > src/a.txt"]),
    ],
)
async def test_it_is_reused_unless_the_change_touches_what_it_depends_on(bench, setup, harmless, telling):
    await bench.configure(setup)
    reused = {change: await bench.is_reused(change) for change in harmless + telling}
    assert reused == dict.fromkeys(harmless, True) | dict.fromkeys(telling, False)


@pytest.mark.parametrize(
    "setup",
    [
        "git show HEAD:notes.txt > built",
        "git rev-parse HEAD > version",
        "echo $CREW_NAME > name",
        "echo more >> src/a.txt",
        "printf '%s\\0' $PWD > binary",
        "echo $PWD > ~/made-for",
    ],
)
async def test_one_that_belongs_to_its_checkout_is_never_reused(bench, setup):
    await bench.configure(setup)
    assert not await bench.is_reused()


@pytest.mark.parametrize(("options", "is_reused"), [("", True), ("-d rows=0", False)])
async def test_nor_is_one_that_changes_something_in_a_service(bench, options, is_reused):
    with Site() as site:
        await bench.configure(f"curl -sf {options} {site.url}", ports=[str(site.http.server_port)])
        assert await bench.is_reused() == is_reused


async def test_new_settings_copied_files_toolchains_and_a_day_each_bring_a_new_one(bench, tmp_path, monkeypatch):
    await bench.configure("true")
    stamps = [await bench.output()]
    for settings in ({"setup": ":"}, {"setup": ":", "variables": ["MODE=test"]}, {"setup": ":", "files": [".env"]}):
        bench.crew.repository.write({".env": "KEY=1\n"})
        await bench.configure(**settings)
        stamps.append(await bench.output())
    bench.crew.repository.write({".env": "KEY=2\n"})
    stamps.append(await bench.output())
    monkeypatch.setenv("PYENV_VERSION", "system")
    stamps.append(await bench.output())
    assert await bench.output() == stamps[-1]
    monkeypatch.setattr(kept_set_ups, "LONGEST_KEPT_SECONDS", 0)
    stamps.append(await bench.output())
    assert len(set(stamps)) == len(stamps)
    assert len(list(folders.kept_set_ups(bench.home, bench.source).iterdir())) == kept_set_ups.MOST_KEPT


async def test_an_editable_install_in_a_copy_imports_the_changes_code(own_python, bench):
    bench.crew.repository.commit({"lib/price.py": "PRICE = 1\n"})
    finder = "echo \"import sys; sys.path.append('$PWD/lib')\" > $site/finder.py; echo 'import finder' > $site/own.pth"
    await bench.configure(
        f"python -m venv --without-pip .venv; site=$(echo .venv/lib/*/site-packages); {finder}; "
        "printf '#!%s\\nimport price; print(price.PRICE)' $PWD/.venv/bin/python > .venv/bin/price; "
        "chmod +x .venv/bin/price; ln -s $PWD/lib .venv/linked; .venv/bin/python -c pass"
    )
    stamp = await bench.output()
    commit = await bench.commit("echo 'PRICE = 2' > lib/price.py")
    assert await bench.output("price; cat .venv/linked/price.py .venv/stamp", commit) == f"2\nPRICE = 2\n{stamp}"


@pytest.mark.heavy
async def test_uv_runs_in_a_copy_with_no_network(package_managers, bench):
    backend = "import os, zipfile\n\ndef build_editable(into, *_, **__):\n    assert 'https_proxy' in os.environ\n"
    backend += """    with zipfile.ZipFile(f'{into}/shop-1-py3-none-any.whl', 'w') as wheel:
        wheel.writestr('shop.pth', os.path.abspath('lib'))
        wheel.writestr('shop-1.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: shop\\nVersion: 1')
        wheel.writestr('shop-1.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true')
        wheel.writestr('shop-1.dist-info/RECORD', '')
    return 'shop-1-py3-none-any.whl'\n"""
    manifest = "[project]\nname = 'shop'\nversion = '1'\n[build-system]\nrequires = []\n"
    manifest += "build-backend = 'backend'\nbackend-path = ['.']\n"
    bench.crew.repository.commit({"pyproject.toml": manifest, "backend.py": backend, "lib/price.py": "print(1)\n"})
    await bench.configure("uv sync --offline")
    stamp, commit = await bench.output(), await bench.commit("echo 'print(2)' > lib/price.py")
    assert await bench.output("uv run -q python -m price; cat .venv/stamp", commit) == f"2\n{stamp}"


async def test_nothing_that_a_change_or_a_check_writes_gets_into_it(bench):
    await bench.configure("sh install.sh")
    poison = "mkdir -p .venv; touch .venv/poison ~/poison"
    await bench.output(poison, await bench.commit(f"echo '{poison}' > install.sh"))
    await bench.output(f"{poison}; echo poison > .venv/stamp")
    found = await bench.output("find . ~ -name poison; grep poison .venv/stamp; :", await bench.commit("touch alpha"))
    assert found == ""


async def test_changes_that_come_first_and_together_share_one_set_up_of_their_base(bench):
    await bench.configure("true")
    commits = [await bench.commit(f"touch {name}") for name in ("alpha", "beta")]
    assert len(set(await asyncio.gather(*(bench.output(commit=commit) for commit in commits)))) == 1


async def test_a_check_that_fails_with_a_copy_is_tried_with_its_own_and_the_copy_is_given_up(crew):
    bound = "mkdir .venv; pwd | md5sum > .venv/place"
    await source_acts.configure_source(crew.owner, crew.source, setup=bound, check="pwd | md5sum | cmp .venv/place")
    await crew.start()
    assert checks.SECOND_TRY in (await crew.to_card("alpha")).card.text
    assert checks.SECOND_TRY not in (await crew.to_card("beta")).card.text


@pytest.mark.heavy
async def test_a_proven_reviewed_and_rebased_change_takes_one_set_up(crew, registry, own_python):
    manifest = {"dependencies": {"shout": "1.0.0"}}
    crew.repository.commit(PROJECT | {"package.json": json.dumps(manifest)})
    edits = [lambda request, each=each: write(request, *each) for each in FIX.items()]
    crew.cast.builder = for_each_mail([*edits, submit()])
    looks = lambda request: run(request, "ls node_modules")  # noqa: E731
    crew.cast.reviewer = in_order(looks, Call("submit_review", {"verdict": "approve"}))
    with Site() as site:
        setup = f"npm install --no-package-lock && curl -sf {site.url}"
        check, ports = f"node -e 'require(\"shout\")' && {CHECK}", [str(site.http.server_port)]
        await source_acts.configure_source(crew.owner, crew.source, setup=setup, check=check, ports=ports)
        await crew.start()
        card = await crew.to_card("alpha")
        crew.repository.commit({"other.txt": "moved on"})
        await crew.answer(card, "merge")
        await crew.issue(status="done")
    assert "✅ Proven" in card.card.text and "shout" in crew.results("reviewer")[0]
    assert len(site.visits) == 1
