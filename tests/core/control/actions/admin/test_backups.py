"""A backup brings everything back, and a restore that is refused changes nothing."""

import asyncio
import json
import shutil
import zipfile
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from core.base.engines import accounts
from core.base.engines.common.protocol import Account
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Runner
from core.base.store import backup_file, schema_upgrade, table_dumps
from core.base.store.database import DB, connected, fetch, fetch_value, transaction
from core.base.store.presence_connection import be_present
from core.base.store.schema_upgrade import migrate, migration_names
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, save_settings, saved_settings
from core.control.actions.admin import source_acts, workspace_acts
from core.control.actions.admin.backup_acts import back_up
from core.control.actions.admin.restore_acts import restore
from core.control.actions.messages import person_messages
from core.team.agents.mcp_grants import ToolServer
from core.team.automation.schedules import Schedule
from core.team.messages.hub_contacts import HubLink
from core.team.messages.mail import Mail
from core.team.workspace import attachment_files
from core.team.workspace.sources import Source
from core.work.issues.issues import Issue
from core.work.repositories import folders, source_inspection
from tests.conftest import execute
from tests.fakes import scripts
from tests.repositories import UserRepository
from tests.test_upgrade import FIRST_RELEASE
from tests.waiting import eventually

AWKWARD = "tab\t, line\n\\.\n back\\slash \\N 'quote' ☃ /data/files/1"
SECRETS = ("sk-in-config", "sk-in-account", "in-login", "in-variable", "in-header", "of-github", "of-hub")


def machine_at(home):
    home.mkdir(exist_ok=True)
    return Machine(Settings(home=home), Runner(home, problem="No sandbox."))


async def contents(home):
    """Every row of every table, and every counter, as Postgres lists them."""
    found = {}
    for (table,) in await fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        rows = await fetch(f'SELECT to_jsonb(t)::text FROM "{table}" AS t')
        found[table] = sorted(row[0].replace(str(home), "HOME") for row in rows)
    return found | dict(await fetch("SELECT sequencename, last_value FROM pg_sequences"))


@asynccontextmanager
async def elsewhere(address):
    """Another database in place of the test's own."""
    before = DB.config, DB.pool
    try:
        async with connected(address):
            yield
    finally:
        DB.config, DB.pool = before


def git_in(folder):
    repository = UserRepository.__new__(UserRepository)
    repository.path = folder
    return repository


async def test_a_team_in_mid_review_goes_on_from_a_backup_in_another_folder_and_database(
    crew, new_database, postgres, tmp_path, hold
):
    old_home, new_home, saved = crew.settings.home, tmp_path / "new home é", tmp_path / "saved.zip"
    found = await source_inspection.locate(old_home, f"file://{UserRepository(tmp_path / 'docs').path}")
    await source_acts.add_source(
        crew.owner, (await workspace_acts.create_workspace(crew.owner, "docs")).facts.id, found
    )
    await source_acts.configure_source(crew.owner, crew.source, setup="mkdir -p installed; echo 1 > installed/tool")
    (attachment := attachment_files.new_path(old_home, crew.workspace, "plan ü.txt")).write_text("the plan")
    await person_messages.say(crew.owner, crew.home, AWKWARD, attachments=[attachment])
    crew.cast.reviewer = lambda request: hold.wait() and scripts.reviewer(request)
    await crew.start()
    await crew.say("please add alpha")
    issue = await crew.issue(step="reviewing")
    await eventually(lambda: asyncio.sleep(0, crew.requests("reviewer")), "the review to begin")
    await back_up(crew.machine, tmp_path / "while running.zip")
    await crew.stop()
    hold.set()
    before = await contents(old_home)
    await back_up(crew.machine, saved)
    shutil.rmtree(old_home)

    await execute(postgres, "CREATE ROLE tenant LOGIN PASSWORD 'tenant'")
    outside = await new_database("template0")
    await execute(postgres, f"ALTER DATABASE {outside['database']} OWNER TO tenant")
    async with elsewhere(outside | {"user": "tenant", "password": "tenant"}):
        await fetch("CREATE TABLE theirs AS SELECT 1 AS n")
        crew.settings = crew.settings.model_copy(update={"home": new_home})
        machine = Machine(crew.settings, await Runner.start(new_home))
        assert (await restore(machine, saved)).problems == []
        assert await contents(new_home) == before | {"theirs": ['{"n": 1}']}

        assert (await restore(machine, tmp_path / "while running.zip", force=True)).problems == []
        assert await fetch_value("SELECT n FROM theirs") == 1
        (letter,) = await Mail.query("SELECT * FROM mail WHERE attachments <> ''")
        assert (letter.body, Path(letter.attachments).read_text()) == (AWKWARD, "the plan")
        (cloned,) = await Source.query("SELECT * FROM source WHERE cloned")
        assert cloned.folder.is_relative_to(new_home) and git_in(cloned.folder).git("status", "--short") == ""
        clone = git_in(folders.checkout(new_home, issue, crew.source, "builder"))
        assert clone.read("installed/tool") == "1\n" and clone.git("status", "--short") == ""
        await crew.start()
        await crew.answer(await crew.ask("merge"), "yes")
        await crew.issue(status="done", step="")
        await crew.stop()
    assert crew.repository.read("alpha.txt") == "alpha\n"


async def test_a_clone_comes_back_with_its_branches_stashes_and_uncommitted_work(crew, tmp_path):
    crew.cast.builder = lambda request: (
        [scripts.Call("ask_human", {"question": "Which?"})] * (request.last.role == "user") or "Waiting."
    )
    await crew.start()
    await crew.say("please add alpha")
    await crew.issue(step="building")
    await crew.stop()
    clone = git_in(folders.checkout(crew.settings.home, await Issue.get(1), crew.source, "builder"))
    clone.git("config", "user.email", "builder@example.com")
    clone.git("config", "user.name", "builder")
    clone.commit({"first.txt": "1"}, "On the issue's branch")
    clone.git("checkout", "--quiet", "-b", "idea")
    clone.commit({"idea.txt": "2"}, "On another")
    for name in ("older", "newer"):
        clone.write({"notes.txt": name})
        clone.git("stash", "push", "--message", name)
    clone.write({"notes.txt": "half done", "new.bin": b"\0\xff", ".env": "in-variable"})
    clone.write({"included.log": "ignored, and meant"})
    clone.git("add", "--force", "included.log")
    (clone.path / "README.md").unlink()
    (clone.path / "link").symlink_to("/etc/hostname")

    def state():
        return [clone.git(*words.split()) for words in ("status -sb", "for-each-ref", "stash list", "diff")]

    before = state()
    assert (await back_up(crew.machine, tmp_path / "saved.zip")).problems == []
    assert state() == before
    done = await restore(crew.machine, tmp_path / "saved.zip", force=True)
    assert state() == before and (clone.path / "new.bin").read_bytes() == b"\0\xff"
    assert not (clone.path / ".env").exists() and next(done.replaced.rglob(".env")).read_text() == "in-variable"

    (clone.path / ".git/HEAD").write_text("nonsense")
    (problem,) = (await back_up(crew.machine, tmp_path / "saved.zip")).problems
    assert "Of #1 it has only what was submitted" in problem
    assert (await restore(crew.machine, tmp_path / "saved.zip", force=True)).problems == []
    assert clone.git("status", "--short") == ""


async def test_all_tables_are_of_one_moment(crew, tmp_path):
    async with table_dumps.snapshot() as connection:
        await crew.say("written meanwhile")
        with backup_file.writing(tmp_path / "saved.zip", crew.settings.home, secrets=True) as writer:
            await table_dumps.dump(connection, writer)
    assert writer.manifest.tables["mail"].rows == 0 < await Mail.count()


async def test_secrets_travel_only_on_request(crew, new_database, tmp_path):
    home, owner = crew.settings.home, crew.owner.id
    save_settings(home, {"model": "small", "model_key": "sk-in-config", "database_url": "postgres://the-original"})
    accounts.save(home, Account("work", "builtin", url="http://127.0.0.1:1/v1", key="sk-in-account"))
    (accounts.login_folder(home, "work") / "auth.json").write_text("in-login")
    await crew.source.change(environment_data=replace(crew.source.environment, variables={"A": "in-variable"}).dump())
    address = json.dumps({"words": ["https://mcp.example"], "secrets": {"Authorization": "in-header"}})
    await ToolServer.add(workspace=crew.workspace, name="notes", agent=1, address_data=address)
    await Schedule.add(workspace=crew.workspace, thread=crew.home.id, person=owner, hook="github", secret="of-github")
    await HubLink.add(workspace=crew.workspace, url="http://hub.example:7370", secret="of-hub")

    for wanted in (True, False):
        await back_up(machine_at(home), path := tmp_path / f"{wanted}.zip", secrets=wanted)
        with zipfile.ZipFile(path) as zipped:
            everything = b"".join(map(zipped.read, zipped.namelist())).decode(errors="replace")
        assert [secret in everything for secret in SECRETS] == [wanted] * len(SECRETS)
        assert "the-original" not in everything and path.stat().st_mode & 0o077 == 0

    async with elsewhere(await new_database("template0")):
        done = await restore(machine := machine_at(tmp_path / "new"), path)
        assert len(done.manifest.left_out) == 6 and saved_settings(tmp_path / "new") == {"model": "small"}
        assert accounts.named(machine.settings, "work").url == "http://127.0.0.1:1/v1"
        assert (await Source.get(1)).environment.variables == {"A": ""}
        assert len((await Schedule.get(1)).secret) > 30, "an empty one would let anyone sign"


def altered(original, path, change):
    with zipfile.ZipFile(original) as zipped:
        members = {name: zipped.read(name) for name in zipped.namelist()}
    manifest = json.loads(members[backup_file.MANIFEST])
    change(members, manifest)
    with zipfile.ZipFile(path, "w") as zipped:
        for name, content in (members | {backup_file.MANIFEST: json.dumps(manifest)}).items():
            zipped.writestr(name, content)


def adding(name):
    return lambda members, manifest: (members.update({name: "x"}), manifest.update(members=manifest["members"] + 1))


async def test_a_restore_that_is_refused_changes_nothing(crew, tmp_path):
    home, good, bad = crew.settings.home, tmp_path / "good.zip", tmp_path / "bad.zip"
    (attachment := attachment_files.new_path(home, crew.workspace, "plan.txt")).write_text("the plan")
    await back_up(machine := machine_at(home), good)
    await crew.say("since the backup")
    before, whole = await contents(home), good.read_bytes()

    async def refused(cause, path=bad, force=True):
        with pytest.raises(Refusal, match=cause):
            await restore(machine, path, force=force)

    await refused("has a team's data already", good, force=False)
    async with be_present() as presence:
        await refused("is running", good)
        await presence.connection.close()
    flipped = bytearray(whole)
    flipped[whole.index(b"tables/role") + 60] ^= 0xFF
    for content in (b"", b"not a backup", whole[: len(whole) // 2], flipped):
        bad.write_bytes(content)
        await refused("not a whole pocketcrew backup")
    for change, cause in [
        (adding("state/../../escaped"), "does not belong"),
        (adding("state/%2e%2e/%2e%2e/escaped"), "does not belong"),
        (adding(str(tmp_path / "escaped")), "does not belong"),
        (lambda members, _: members.pop("tables/role"), "a part is missing"),
        (lambda members, _: members.update({"tables/role": b""}), "rows of role are missing"),
        (lambda members, _: members.update({"tables/role": b"1\tnonsense\n"}), "not a whole"),
        (lambda members, _: members.update({"tables/workspace": b"7" + members["tables/workspace"]}), "foreign key"),
        (lambda _, manifest: manifest["tables"]["role"]["columns"].append('x"); DROP TABLE mail; --'), "its version"),
        (lambda _, manifest: manifest["settings"].update(port="many"), "a setting is not valid"),
        (lambda _, manifest: manifest["migrations"].append("m9999_later"), "newer pocketcrew"),
        (lambda _, manifest: manifest.update(format=2, tables="otherwise"), "newer pocketcrew"),
    ]:
        altered(good, bad, change)
        await refused(cause)
    assert await contents(home) == before and attachment.read_text() == "the plan"
    assert not list(tmp_path.rglob("escaped")) and not list(home.glob(".pocketcrew-*"))

    done = await restore(machine, good, force=True, moved={tmp_path: tmp_path / "gone"})
    assert await Mail.count() == 0 and f"shop is not at {tmp_path}/gone/shop" in done.problems[0]
    await restore(machine, done.replaced / "database.zip", force=True)
    assert await contents(home) == before and attachment.exists()


async def test_a_backup_is_taken_before_a_migration_and_restores_into_a_newer_version(new_database, tmp_path):
    names, machine = migration_names(), machine_at(tmp_path)
    async with connected(await new_database("template0")):
        await migrate(tmp_path, only=names[:1])
        assert not (tmp_path / "backups").exists()
        async with transaction() as connection:
            await connection.execute(FIRST_RELEASE)
        await migrate(tmp_path, only=names[:2])
        first = shutil.copy(tmp_path / f"backups/before-{names[1]}.zip", tmp_path)
        for count in (3, 4, len(names)):
            await migrate(tmp_path, only=names[:count])
        assert sorted(path.stem for path in tmp_path.glob("backups/*")) == [f"before-{name}" for name in names[2:5]]
        roles = await fetch("SELECT id, name FROM role ORDER BY id")

        await fetch("INSERT INTO migration (name, app_name) VALUES ('m9999_later', 'pocketcrew')")
        await fetch("CREATE TABLE later (issue bigint REFERENCES issue)")
        newer = await contents(tmp_path)
        with pytest.raises(Refusal, match="newer pocketcrew"):
            await migrate(tmp_path)
        assert await contents(tmp_path) == newer

        await restore(machine, Path(first), force=True)
        assert await schema_upgrade._pending() == [] and "later" not in await contents(tmp_path)
        assert await fetch("SELECT id, name FROM role ORDER BY id") == roles
        assert (await Issue.get(1)).title == "Add alpha"
