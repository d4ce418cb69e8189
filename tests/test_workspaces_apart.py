"""Every tool and command, used in one workspace with the names and numbers of another. Nothing may cross."""

import inspect
import itertools
from contextlib import suppress
from copy import copy

import click
import pytest

from bot.cli.common.session import Session
from bot.cli.main import cli
from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.control.actions.admin import source_acts
from core.control.actions.agents import agent_edit
from core.control.actions.agents.agent_edit import Change
from core.control.actions.knowledge.index_acts import follow_sources
from core.control.commands.command_registry import COMMANDS
from core.control.tools import tool_registry
from core.team.agents.default_roles import KINDS
from core.team.workspace import people, threads
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.work.issues import issue_index
from core.work.repositories import folders
from tests.acting import Office
from tests.repositories import UserRepository

SECRET = "hush"
"""In all that the other workspace holds, and in nothing that is typed here. Its names have "zed", and are typed."""
NOT_ABOUT_ONE_WORKSPACE = {
    "account add",
    "account login",
    "up",
    "setup",
    "demo",
    "prove",
    "doctor",
    "forge apply",
    "forge setup",
    "backup",
    "restore",
    "eval",
    *(f"service {verb}" for verb in ("install", "logs", "run", "status", "uninstall")),
    *(f"worker {verb}" for verb in ("invite", "join", "remove", "set")),
    "hub serve",
    "hub host",
    "hub join",  # it would call whatever address it is given
    "schedule preview",
    "voice transcribe",
    "web publish",
    "workspace create",
    "workspace list",
    "workspace remove",  # of the one that it names
}
OWNERS = {
    "workspace": "workspace",
    "thread": "thread",
    "source": "source",
    "issue": "issue",
    "agent": "agent",
    "recipient": "agent",
}


class Elsewhere:
    """A workspace with one of everything."""

    async def fill(self, crew, tmp_path):
        self.crew = crew = copy(crew)
        repository = UserRepository(
            tmp_path / "zed", {"zed.py": f"def zed(): return '{SECRET}'", "zed.csv": f"title\n{SECRET}"}
        )
        source = await source_acts.adopt_folder(
            crew.owner, crew.settings.home, repository.path, None, setup="", check=""
        )
        crew.workspace, crew.home = source.workspace, await Thread.get(await threads.home(source.workspace))
        self.file = str(folders.reading_copy(crew.settings.home, source) / "zed.csv")
        await follow_sources(crew.settings.home, crew.workspace)
        office = Office(crew)
        await office.hire("Tech Lead", "zed")
        await office.hire("QA", "zed-old")
        await office.command("/retire zed-old")
        await agent_edit.change(crew.owner, crew.workspace, "zed", Change(charter=SECRET, team_charter=SECRET))
        for count in range(9):
            await office.command(f"/new zed {count} {SECRET}\n{SECRET}")
            for command in ("/goals add", "/schedules add @daily", "/watch file"):
                await office.command(f"{command} {SECRET}-{count}")
        async with office.turn("ceo") as ceo:
            results = [
                await ceo("note_issue", issue=9, comment=SECRET, flag=SECRET),
                await ceo("send_mail", to="zed", body=SECRET),
                await ceo("send_mail", to="person", body=SECRET),
                await ceo("ask_human", question=SECRET),
                await ceo("write_page", title="zed", text=f"zed {SECRET} #{SECRET}"),
                await ceo("record_decision", decision=f"zed {SECRET}"),
                await ceo("update_state", phase=SECRET),
                await ceo("propose_role", role="zed", kind="builder", instructions=SECRET),
            ]
        assert not [result for result in results if result.startswith("Error")]
        await crew.answer(*await office.cards("role"), "yes")
        await issue_index.catch_up(crew.workspace)
        self.mail, self.ask = (await office.waiting("zed"))[0].id, (await office.cards("question"))[0].id
        assert SECRET in await office.command("/issue 9") and SECRET in await office.command("/kb zed")
        self.before = await self.rows()

    async def rows(self):
        """All that is in it, or that points into it."""
        columns = await fetch(
            "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public' "
            "AND column_name = ANY($1) AND data_type = 'bigint' AND table_name <> 'membership'",
            list(OWNERS),
        )
        found = {"itself": await fetch("SELECT workspace::text FROM workspace WHERE id = $1", self.crew.workspace)}
        for table, column in columns:
            theirs = (
                "SELECT $1::bigint"
                if column == "workspace"
                else f"SELECT id FROM {OWNERS[column]} WHERE workspace = $1"
            )
            sql = f'SELECT row_to_json(t)::text FROM "{table}" AS t WHERE "{column}" IN ({theirs}) ORDER BY id'
            found[table, column] = await fetch(sql, self.crew.workspace)
        return found

    def value_for(self, name, kind):
        numbers = {"mail": self.mail, "mail_id": self.mail, "reply_to": self.mail, "ask_id": self.ask}
        if name in ("path", "attach"):
            return self.file
        return numbers.get(name, 9) if kind in ("integer", "number") or name in ("blockers", "number") else "zed"

    async def assert_untouched(self, shown):
        assert SECRET not in shown.lower()
        assert await self.rows() == self.before


@pytest.fixture
async def elsewhere(office, crew, tmp_path):
    await (elsewhere := Elsewhere()).fill(crew, tmp_path)
    await office.hire_team()
    await office.hire("scout")
    await office.command("/new Ours")
    return elsewhere


def ways_to_call(spec, elsewhere):
    """With the required arguments alone, and with each other one in turn; as given, and on things that exist here."""
    properties, required = spec.parameters["properties"], spec.parameters["required"]

    def values(name):
        return properties[name].get("enum") or [elsewhere.value_for(name, properties[name].get("type"))]

    for ours in ({}, {"issue": 1, "name": "backend", "to": "frontend", "role": "scout", "title": "Ours"}):
        base = {name: ours.get(name, values(name)[0]) for name in required}
        yield base
        for name in properties.keys() - {"options", "more"}:
            if properties[name].get("type") != "boolean":
                yield from (base | {name: value} for value in values(name))


async def test_no_tool_reaches_another_workspace(office, crew, elsewhere):
    await crew.start()
    await office.command("/new Add alpha\nplease add alpha")
    await office.command("/assign 2 backend")
    await crew.ask("merge")
    await crew.idle()
    await crew.stop()
    elsewhere.before = await elsewhere.rows()  # while the crew ran, it had upkeep of its own
    shown = [str(request.body) for request in crew.model.requests if 'workspace "shop"' in request.system]
    office.machine, tried = crew.machine, set()
    for name in ("code-reviewer", "backend", "scout", "ceo"):
        async with office.turn(name) as turn:
            for tool in turn.tools.keys() - tried:
                tried.add(tool)
                shown += [await turn(tool, **each) for each in ways_to_call(turn.tools[tool].spec, elsewhere)]
            if "run_command" in turn.tools:
                shown.append(await turn("run_command", command=f"cat {elsewhere.file}"))
    assert tried == {name for kind in KINDS for name in tool_registry.offered(kind, outside=False, is_ceo=True)}
    assert sum(not text.startswith("Error") for text in shown) > len(tried), "the calls were well formed"
    await elsewhere.assert_untouched("".join(shown))


async def test_no_chat_command_reaches_another_workspace(office, crew, elsewhere):
    outsider, shown = await Person.add(name="Bob"), []
    await people.seat(outsider, crew.workspace, "owner")
    words = (
        "",
        "--all",
        "9",
        "zed",
        "zed-old",
        "9 zed",
        "9 run",
        "9 off",
        "9 remove",
        "$1 for zed",
        "1 zed",
        "1 after 9",
        "1 under 9",
        "zed 5",
        "QA under zed",
        "forget 1",
        "fix 1 x",
    )
    for name, rest in itertools.product(COMMANDS, words):
        with suppress(Refusal):
            shown.append(await office.command(f"/{name} {rest}", outsider))
        with pytest.raises(Refusal, match="not in that workspace"):
            await Office(elsewhere.crew).command(f"/{name} {rest}", outsider)
    assert len(shown) > len(COMMANDS)
    await elsewhere.assert_untouched("".join(shown))


def leaves(group=cli, prefix=""):
    for name in group.list_commands(context := click.Context(group)):
        command = group.get_command(context, name)
        yield from (
            leaves(command, f"{prefix}{name} ") if isinstance(command, click.Group) else [(prefix + name, command)]
        )


def command_lines(command, elsewhere):
    def word(parameter, ours):
        if isinstance(parameter.type, click.Choice):
            return parameter.type.choices[0]
        is_number = parameter.type.name not in ("text", "path", "file", "directory", "filename") or parameter.name in (
            "price",
            "grant",
        )
        return str(ours.get(parameter.name) or elsewhere.value_for(parameter.name, "integer" * is_number))

    for ours in ({}, {"number": 1, "name": "backend", "to": "backend", "role": "QA"}):
        base = [word(each, ours) for each in command.params if isinstance(each, click.Argument)]
        yield base
        for option in command.params:
            if isinstance(option, click.Option) and option.name not in ("workspace_name", "attach", "everywhere"):
                yield [*base, option.opts[0], *([] if option.is_flag else [word(option, {})])]


async def test_no_terminal_command_leaves_the_workspace_that_it_was_given(
    office, crew, elsewhere, capsys, monkeypatch, tmp_path
):
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    monkeypatch.setenv("HOME", str(tmp_path / "cwd"))
    monkeypatch.setenv("EDITOR", "true")
    monkeypatch.delenv("VISUAL", raising=False)
    await office.command("/pause")
    reached = set()
    commands = {name: command for name, command in leaves() if name not in NOT_ABOUT_ONE_WORKSPACE}
    for name, command in commands.items():
        for line in command_lines(command, elsewhere):
            with suppress(Refusal, click.UsageError):
                arguments = command.make_context(name, [*line, *["--no-wait"] * (name == "say")]).params
                session = Session(
                    crew.settings, crew.owner, arguments.pop("workspace_name") or "shop", arguments.pop("as_json")
                )
                reached.add(name)
                await inspect.unwrap(command.callback)(session, **arguments)
            await fetch("UPDATE workspace SET name = 'shop' WHERE id = $1", crew.workspace)
    assert commands.keys() - reached <= {"issue import", "kb import", "kb write", "source add"}, "they need a file"
    await elsewhere.assert_untouched(capsys.readouterr().out)
