"""Changes taken to done in repositories that need something of their surroundings, in the sandbox."""

import asyncio
import json
import os
import re
import socket
import socketserver
import subprocess
import threading
from functools import partial
from urllib.parse import quote

import asyncpg
import pytest

from core.base.sandbox.hosts import AllowList
from core.base.sandbox.proxy import Proxy, pass_on
from core.control.actions.admin import source_acts
from core.team.messages import asks
from core.work.issues import issues
from tests.fakes.scripts import run, since_mail, submit, wish_of
from tests.waiting import PATIENCE, eventually

pytestmark = pytest.mark.heavy

WISHES = ("alpha", "beta")


@pytest.fixture
def meeting():
    """A command that returns once both builders run it, and the port that it needs."""
    both = threading.Barrier(len(WISHES))

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            both.wait(PATIENCE)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"cat </dev/tcp/127.0.0.1/{server.server_address[1]}", str(server.server_address[1])
        server.shutdown()


def runs_and_submits(script, outputs):
    """For each mail, a builder runs `script` with its wish in it, and submits."""

    def builder(request):
        results = [entry.text for entry in since_mail(request, "submit_work again") if entry.role == "result"]
        if len(results) == 1:
            outputs[wish_of(request)] = results[0]
        return [run(request, script.replace("{wish}", wish_of(request))), submit(), "Done."][min(len(results), 2)]

    return builder


async def take_both_to_done(crew, passed):
    await crew.start()
    assert crew.machine.runner.sandboxed
    await crew.say(", ".join(f"please add {wish}" for wish in WISHES))
    await eventually(lambda: crew.requests("builder"))
    for number, wish in enumerate(WISHES, 1):
        await crew.issue(number, step="approval")
        card = await crew.ask("merge", f"Add {wish}")
        assert passed in card.card.text and "⚠️" not in card.card.text
        await crew.answer(card, "merge")
        await crew.issue(number, status="done", step="")
    assert list((crew.settings.home / "issues").iterdir()) == []


async def test_two_builders_at_once_in_a_pnpm_workspace(crew, meeting, local_registry, package_managers, tmp_path):
    meet, meeting_port = meeting
    registry = local_registry
    app = {"name": "app", "dependencies": {"lib": "workspace:*"}, "scripts": {"test": "node test.js"}}
    crew.repository.commit(
        {
            ".gitignore": "node_modules\n",
            "package.json": '{"private": true}',
            "pnpm-workspace.yaml": "packages: ['packages/*']\n",
            "packages/lib/package.json": '{"name": "lib", "dependencies": {"shout": "1.0.0"}}',
            "packages/lib/index.js": "module.exports = require('shout')",
            "packages/app/package.json": json.dumps(app),
            "packages/app/test.js": "require('assert').equal(require('lib')('a'), 'a!'); console.log('app is fine')",
        }
    )
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "npm_config_registry": registry.url, "CI": "1"}
    subprocess.run(["pnpm", "install", "--lockfile-only"], cwd=crew.repository.path, env=env, check=True)
    crew.repository.git("add", "pnpm-lock.yaml")
    crew.repository.git("commit", "-m", "Lock")
    await crew.source.change(setup_given=False, check_given=False)
    source = (await source_acts.configure_source(crew.owner, crew.source, ports=[meeting_port])).facts
    assert (source.setup, source.check) == ("pnpm install --frozen-lockfile", "pnpm -r test")
    outputs = {}
    crew.cast.builder = runs_and_submits(f"{meet}; echo 1 > packages/lib/{{wish}}.js; node packages/app/test", outputs)
    registry.requests.clear()
    await take_both_to_done(crew, "✅ Checks passed: pnpm -r test")
    assert all("app is fine" in outputs[wish] for wish in WISHES)
    landed = crew.repository.git("diff", "--name-only", "main~2", "main").split()
    assert landed == ["packages/lib/alpha.js", "packages/lib/beta.js"]
    assert 1 <= len(registry.downloads) <= 2, "of five installs, the three for checks found it in the kept cache"


SERVICE = {
    "db.py": """
import asyncio, os, sys, asyncpg
settings = dict(line.split("=", 1) for line in open(".env").read().split())
async def ask(sql, database=os.environ["PGDATABASE"]):
    return await (await asyncpg.connect(settings["SERVER"], database=database)).fetchval(sql)
if __name__ == "__main__":
    asyncio.run(ask(sys.argv[1], "postgres"))
""",
    "test_service.py": """
import asyncio, os, unittest, db
class Orders(unittest.TestCase):
    def test_the_database_is_ours_alone(self):
        asyncio.run(db.ask("CREATE TABLE orders (id int)"))
        print("using", asyncio.run(db.ask("SELECT current_database()")), os.environ["CREW_PORT"])
""",
    ".worktreeinclude": ".env\n",
}


async def test_two_builders_at_once_in_a_service_whose_tests_need_an_env_file_and_postgres(
    crew, meeting, postgres, own_python
):
    meet, meeting_port = meeting
    # The test's Postgres has no TCP, so a port is put in front of it.
    listener = socket.create_server(("127.0.0.1", 0))
    port, unix = listener.getsockname()[1], f"{postgres['host']}/.s.PGSQL.{postgres['port']}"
    crew.repository.commit(SERVICE)
    login = f"{postgres['user']}:{quote(postgres['password'], safe='')}"
    crew.repository.write({".env": f"SERVER=postgresql://{login}@localhost:{port}\n"})
    await source_acts.configure_source(
        crew.owner,
        crew.source,
        setup='python db.py "CREATE DATABASE $PGDATABASE"',
        teardown='python db.py "DROP DATABASE $PGDATABASE"',
        check="python -m unittest",
        variables=["PGDATABASE=${CREW_NAME}_test"],
        ports=[str(port), meeting_port],
    )
    outputs = {}
    crew.cast.builder = runs_and_submits(f"{meet}; touch {{wish}}.py; git add -f .env; python -m unittest", outputs)
    async with Proxy(AllowList()).serving(listener, partial(pass_on, partial(asyncio.open_unix_connection, unix))):
        await take_both_to_done(crew, "✅ 1 test passes")
    names, ports = zip(
        *(re.search(r"using (crew_shop_\w+_test) (\d+)", outputs[w]).groups() for w in WISHES), strict=True
    )
    assert len(set(names)) == 2 and abs(int(ports[0]) - int(ports[1])) >= 10
    assert crew.repository.git("diff", "--name-only", "main~2", "main").split() == ["alpha.py", "beta.py"]
    connection = await asyncpg.connect(**postgres)
    assert await connection.fetch("SELECT datname FROM pg_database WHERE datname LIKE 'crew_shop%'") == []
    await connection.close()


async def test_five_builders_on_one_file_leave_a_branch_whose_checks_pass_at_every_merge(crew):
    """The second merges cleanly and then fails the check, since both wrote the same count. The rest conflict."""
    places = {"alpha": 2, "beta": 2, "gamma": 6, "delta": 6, "omega": 10}
    check = 'test "$(grep -c ^item list.txt)" = "$(tail -1 list.txt)"'
    crew.repository.commit({"list.txt": "".join(f"line {n}\n" for n in range(14)) + "0\n"})
    await source_acts.configure_source(crew.owner, crew.source, check=check)
    cases = "".join(f"{wish}) at={at};; " for wish, at in places.items())
    script = f"""case {{wish}} in {cases}esac
        git show main:list.txt | sed '$d' | sed "${{at}}a item {{wish}}" > list.txt
        grep -c ^item list.txt > ~/{{wish}}; cat ~/{{wish}} >> list.txt"""
    crew.cast.builder = runs_and_submits(script, {})
    await crew.start()
    await crew.say(", ".join(f"please add {wish}" for wish in places))
    for wish in places:
        await crew.ask("merge", f"Add {wish}")
    for number in (1, 3, 2, 4, 5):
        while (issue := await issues.numbered(crew.workspace, number)).status != "done":
            for card in await asks.open_about(crew.workspace, issue.id, "merge"):
                await crew.answer(card, "merge")

            async def needs_us(issue=issue):
                return (await issue.get(issue.id)).is_closed or await asks.open_about(crew.workspace, issue.id, "merge")

            await eventually(needs_us)
    for count, commit in enumerate(crew.repository.git("rev-list", "--reverse", "main~5..main").split(), 1):
        text = crew.repository.git("show", f"{commit}:list.txt")
        assert text.count("item") == int(text.split()[-1]) == count
    notices = " ".join(event.text for event in await crew.events("notice"))
    assert "conflicts with main" in notices and "checks fail on top" in notices


async def test_nothing_that_a_builder_runs_alters_the_users_config_stash_branches_or_ignored_files(crew):
    theirs = crew.repository
    theirs.git("branch", "mine")
    theirs.write({"notes.txt": "stashed", ".env": "SECRET=1", "debug.log": "kept"})
    theirs.git("stash")
    await source_acts.configure_source(crew.owner, crew.source, files=[".env"])
    outputs, mirror = {}, crew.settings.home / f"mirrors/{crew.source.id}.git"
    acts = "git config user.name Mallory; git stash clear; git branch -D mine; git branch theirs; git clean -fdx"
    crew.cast.builder = runs_and_submits(
        f"""cat .env; echo changed > .env; {acts}
        for place in {theirs.path} {mirror}; do (cd $place && {{ {acts}; echo changed > .env; }}); done
        git push {theirs.path} HEAD:refs/heads/pushed :mine; git config --global user.name Mallory
        ln -s {theirs.path}/debug.log link; echo changed > link; rm link; echo 1 > alpha.txt; echo finished""",
        outputs,
    )

    def everything():
        return {path: path.read_bytes() for path in theirs.path.rglob("*") if path.is_file()}

    before = everything()
    await crew.start()
    await crew.to_card("alpha")
    assert "SECRET=1" in outputs["alpha"] and "finished" in outputs["alpha"]
    assert everything() == before
