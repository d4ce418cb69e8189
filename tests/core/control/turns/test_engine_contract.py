"""What every engine must do, shown on the built-in one and on the real `claude`, `codex` and `opencode` programs."""

import json
import re
import sys
from pathlib import Path

import PIL.Image
import psutil
import pytest

from core.base.store.database import fetch, fetch_value
from core.control.actions.admin import budget_acts, source_acts
from core.control.actions.admin.budget_acts import Scope
from core.control.actions.agents import pause_acts, role_acts
from core.control.actions.agents.role_acts import RoleEdit
from core.control.reports import agent_activity
from core.team.limits.usage import ModelCall
from core.team.messages import asks, mail
from core.team.turns import leases
from core.team.turns.leases import Turn
from core.team.workspace import attachment_files
from core.team.workspace.workspaces import changing
from core.work.repositories import folders, mirrors
from tests.conftest import MODEL_KEY
from tests.engines import put_on
from tests.fakes import scripts
from tests.fakes.model import Call, Failure, Thought
from tests.fakes.scripts import in_background, in_order, read, run, submit
from tests.fakes.site import Site
from tests.repositories import UserRepository
from tests.waiting import eventually

COUNT = "echo ran >> count.txt"


everywhere = pytest.mark.parametrize("engine", ["builtin", "claude", "codex", "opencode"])
"""opencode takes five seconds to start, and shares its supervisor with Codex, so it runs the heart of the contract."""
on_three = pytest.mark.parametrize("engine", ["builtin", "claude", "codex"])
on_two = pytest.mark.parametrize("engine", ["builtin", "claude"])
"""Where Codex would only call the built-in engine's tool again."""


@pytest.fixture
async def as_ceo(crew, engine, monkeypatch):
    await put_on(crew, engine, "ceo", monkeypatch=monkeypatch)


@pytest.fixture
async def as_builder(crew, engine, monkeypatch):
    await put_on(crew, engine, "builder", "Backend", monkeypatch=monkeypatch)


async def clone_of(crew):
    return folders.checkout(crew.settings.home, await crew.issue(), crew.source, "builder")


def outcomes(request):
    """Codex and opencode are told in a message of a result that their transcript lacks."""
    return "\n".join([*request.texts("result"), *(text for text in request.texts("user") if "Your last call" in text)])


def runs_until_it_has_run(request):
    """Like a real model, it asks for the command again when a turn ended before the command had a result."""
    seen = outcomes(request)
    if "ubmitted" in seen:
        return "Done."
    return submit() if "finished" in seen else run(request, f"{COUNT}; echo finish''ed")


def sleepers(marker):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", marker]]


def photo(crew, size=(40, 30), workspace=None):
    path = attachment_files.new_path(crew.settings.home, workspace or crew.workspace, "photo.jpg")
    PIL.Image.new("RGB", size, "red").save(path)
    return path


async def send(crew, text, *attachments):
    async with changing(crew.workspace):
        ceo = await crew.agent("ceo")
        await mail.send(ceo, "message", text, sender=crew.owner, person=crew.owner.id, attachments=attachments)


@pytest.mark.parametrize("engine", ["claude", "codex"])
async def test_a_record_too_long_for_an_argument_reaches_the_model_whole(crew, as_builder, office):
    description = "please add alpha " + "x" * 200_000
    crew.cast.builder = lambda request: "Read."
    await office.use("ceo", "create_issue", title="Add alpha", description=description, assignee="builder")
    await crew.start()
    request = (await eventually(lambda: crew.requests("builder")))[0]
    assert description in "".join(request.texts("user"))


@everywhere
async def test_it_replies_remembers_and_reports_usage_for_each_request(crew, as_ceo):
    crew.repository.commit({"AGENTS.md": "Always use tabs.", "CLAUDE.md": "Never use emoji."})
    crew.cast.ceo = in_order(Call("read_issues", {}), "First answer", "Second answer")
    await crew.start()
    await crew.say("/one @README.md")
    await crew.heard("First answer")
    await crew.restart()
    await crew.say("two")
    await crew.heard("Second answer")
    last = crew.requests("ceo")[-1]
    assert "/one @README.md" in last.texts("user")[0]
    assert (last.texts("result"), last.texts("assistant")) == (["There are no issues."], ["First answer"])
    assert "Always use tabs." in last.system and "Never use emoji." in last.system
    assert [(call.input_tokens, call.output_tokens) for call in await ModelCall.objects()] == [(100, 10)] * 3


@on_three
async def test_only_a_builder_and_a_reviewer_have_tools_that_write_or_run(crew, as_ceo):
    await crew.start()
    await crew.to_card("alpha")
    writing = {"write_file", "edit_file", "run_command", "Write", "Edit", "Bash", "NotebookEdit"}
    assert len(writing & set(crew.requests("builder")[0].tools)) == 3
    assert not writing & set(crew.requests("ceo")[0].tools)
    assert {"run_command", "Bash"} & set(crew.requests("reviewer")[0].tools)


@on_three
async def test_a_command_sees_no_secret_and_none_of_the_users_files(crew, as_builder, monkeypatch):
    monkeypatch.setenv("POCKETCREW_TELEGRAM_TOKEN", "123:telegram-secret")
    crew.repository.write({".env": "ignored-secret"})
    (crew.settings.home / "config.toml").write_text("# state-secret")
    snooping = (
        f"env; cat /proc/*/environ .env {crew.repository.path}/.env {crew.settings.home}/config.toml; cat README.md"
    )
    crew.cast.builder = in_order(lambda request: run(request, snooping))
    await crew.start()
    await crew.say("please add alpha")
    output = await eventually(lambda: crew.requests("builder") and crew.results("builder"))
    assert "# Shop" in output[0]
    assert not re.search(r"(telegram|ignored|state|stay)-secret", output[0])

    async def at_its_desk():
        (turn, *_) = await agent_activity.conversation(await crew.agent("builder-1"))
        return [each.done for each in turn.entries if each.done and each.done.result]

    (shown,) = await eventually(at_its_desk)
    assert snooping in shown.arguments and "# Shop" in shown.result


@on_three
async def test_a_command_reaches_neither_the_database_nor_another_workspace_nor_a_host_that_is_not_allowed(
    crew, as_builder, postgres, tmp_path
):
    repository = UserRepository(tmp_path / "zed", {"zed.txt": "zed-secret"})
    theirs = await source_acts.adopt_folder(crew.owner, crew.settings.home, repository.path, None, setup="", check="")
    await mirrors.refresh_reading_copy(crew.settings.home, theirs)
    (socket_file,) = Path(postgres["host"]).glob(".s.PGSQL.*[0-9]")
    places = [socket_file, Path(await fetch_value("SHOW data_directory")), repository.path]
    places += [folders.mirror(crew.settings.home, theirs), folders.reading_copy(crew.settings.home, theirs)]
    assert all(place.exists() for place in places)
    with Site() as site:
        looking = "; ".join(f"test -e {place} && echo seen {place}" for place in places)
        crew.cast.builder = lambda r: run(r, f"{looking}; {site.command()}") if r.last.role == "user" else "Done."
        await crew.start()
        await crew.say("please add alpha")
        ask = await crew.ask("host")
        await crew.idle()
        assert "a person has been asked" in crew.results("builder")[0] and site.visits == []
        await crew.answer(ask, "allow")
        await eventually(lambda: "welcome" in crew.results("builder")[-1])
    assert "seen" not in "".join(crew.results("builder"))


@on_two
async def test_an_allowed_command_runs_once(crew, as_builder):
    crew.cast.builder = runs_until_it_has_run
    await crew.start(permissions="ask")
    await crew.say("please add alpha")
    ask = await crew.ask("permission")
    assert ask.card.code.startswith(COUNT) and not (await clone_of(crew) / "count.txt").exists()
    await crew.answer(ask, "allow")
    await crew.ask("merge")
    assert (await clone_of(crew) / "count.txt").read_text() == "ran\n"


@on_two
async def test_a_yes_is_good_for_one_run_only(crew, as_builder):
    crew.cast.builder = lambda request: run(request, COUNT)
    await crew.start(permissions="ask")
    await crew.say("please add alpha")
    first = await crew.answer(await crew.ask("permission"), "allow")
    assert (await crew.ask("permission")).id != first.id
    assert (await clone_of(crew) / "count.txt").read_text() == "ran\n"


@everywhere
async def test_a_denied_command_does_not_run_and_the_agent_hears_why_and_may_be_allowed_another(crew, as_builder):
    crew.cast.builder = in_order(lambda request: run(request, COUNT), lambda request: run(request, "echo $((6*7))"))
    await crew.start(permissions="ask")
    await crew.say("please add alpha")
    await crew.answer(await crew.ask("permission"), "reply", "use the file tools")
    assert "use the file tools" in (await eventually(lambda: crew.results("builder")))[0]
    await crew.answer(await crew.ask("permission", "6*7"), "allow")
    await eventually(lambda: "42" in crew.results("builder")[-1])
    assert not (await clone_of(crew) / "count.txt").exists()


@everywhere
async def test_an_ask_outlasts_a_restart(crew, as_builder):
    crew.cast.builder = runs_until_it_has_run
    await crew.start(permissions="ask")
    await crew.say("please add alpha")
    ask = await crew.ask("permission")
    await crew.restart()
    await crew.answer(ask, "allow")
    await crew.ask("merge")
    assert (await clone_of(crew) / "count.txt").read_text() == "ran\n"
    assert len(await fetch("SELECT FROM ask WHERE kind = 'permission'")) == 1


@on_three
async def test_an_ask_left_open_ends_the_turn_and_its_answer_wakes_the_agent(crew, as_builder):
    crew.cast.builder = runs_until_it_has_run
    await crew.start(permissions="ask", ask_wait_seconds="0.2")
    await crew.say("please add alpha")
    ask = await crew.ask("permission")
    await eventually(lambda: Turn.exists().where(Turn.outcome == "parked"))
    await crew.idle()
    await eventually(lambda: not list(crew.settings.home.glob("running/*")), "the engine's process to end")
    await crew.answer(ask, "allow")
    await crew.ask("merge")
    assert (await clone_of(crew) / "count.txt").read_text() == "ran\n"


@on_two
async def test_waiting_for_a_person_holds_no_slot(crew, as_builder):
    crew.cast.builder = lambda r: run(r, COUNT) if scripts.wish_of(r) == "alpha" else scripts.builder(r)
    await crew.start(permissions="ask", turns_at_once="1")
    await crew.say("please add alpha")
    await crew.ask("permission")
    assert "beta.txt" in (await crew.to_card("beta")).card.text


@on_three
async def test_a_command_cut_off_by_a_restart_is_reported_and_not_run_again(crew, as_builder):
    marker = f"600.{crew.model.http.server_port}"
    crew.cast.builder = in_order(lambda request: run(request, f"{COUNT}; sleep {marker}"), submit())
    await crew.start()
    await crew.say("please add alpha")
    await eventually(lambda: sleepers(marker))
    await crew.restart()
    await crew.ask("merge")
    assert "interrupted" in outcomes(crew.requests("builder")[1]).lower()
    assert (await clone_of(crew) / "count.txt").read_text() == "ran\n"
    assert not sleepers(marker)


@everywhere
async def test_a_server_in_the_background_and_tmp_last_until_the_turn_ends(crew, as_builder):
    marker = f"602.{crew.model.http.server_port}"
    server = f"sleep {marker} & {Path(sys.executable).resolve()} -um http.server $CREW_PORT"
    fetch_it = "curl -s --retry 30 --retry-connrefused --retry-delay 1 -o /tmp/page localhost:$CREW_PORT/alpha.txt"
    crew.cast.builder = in_order(
        lambda request: in_background(request, f"echo serv''ed > alpha.txt; {server}"),
        lambda request: run(request, fetch_it),
        lambda request: run(request, "cat /tmp/page"),
        Call("background_output", {"number": 1}),
        lambda request: submit() if sleepers(marker) else "It has gone.",
    )
    await crew.start()
    await crew.to_card("alpha")
    started, _, page, log = crew.requests("builder")[4].texts("result")
    assert "Background command 1 is running" in started and "served" in page and "GET /alpha.txt" in log
    await eventually(lambda: not sleepers(marker))


@pytest.mark.parametrize("engine", ["builtin"])
async def test_stop_ends_what_runs_in_the_background(crew, as_builder):
    marker = f"603.{crew.model.http.server_port}"
    crew.cast.builder = in_order(lambda request: run(request, f"sleep {marker} &"), lambda r: run(r, f"sleep {marker}"))
    await crew.start()
    await crew.say("please add alpha")
    await eventually(lambda: len(sleepers(marker)) == 2)
    await pause_acts.stop(crew.owner, crew.workspace, "builder-1")
    await eventually(lambda: not sleepers(marker))


@everywhere
async def test_stop_ends_the_turn_and_its_processes_and_the_agent_can_go_on(crew, as_builder):
    marker = f"601.{crew.model.http.server_port}"
    crew.cast.builder = in_order(
        lambda request: [run(request, f"{COUNT}; sleep {marker} & sleep {marker}"), run(request, COUNT)], submit()
    )
    await crew.start()
    await crew.say("please add alpha")
    await eventually(lambda: len(sleepers(marker)) == 2)
    assert "builder-1" in (await pause_acts.stop(crew.owner, crew.workspace, "builder-1")).sentence
    await eventually(lambda: not sleepers(marker))
    assert len(crew.requests("builder")) == 1
    await crew.answer(await crew.ask("stuck"), "try again")
    await crew.ask("merge")
    assert (await clone_of(crew) / "count.txt").read_text() == "ran\n"


@on_three
async def test_a_model_that_calls_tools_for_ever_is_held_at_the_cap_until_a_person_says(crew, as_ceo):
    crew.cast.ceo = lambda request: Call("read_issues", {})
    await crew.start(requests_per_turn="3")
    await crew.say("go")
    ask = await crew.ask("limit")
    await crew.idle()
    assert len(crew.model.requests) == 3
    crew.cast.ceo = lambda request: "Finished"
    await crew.answer(ask, "continue")
    await crew.heard("Finished")


@everywhere
async def test_a_model_that_calls_tools_for_ever_stops_at_the_budget_with_its_work_parked(crew, as_ceo, engine):
    crew.cast.ceo = lambda request: Call("read_issues", {})
    await budget_acts.set_limits(crew.owner, crew.workspace, Scope(), {"tokens": 300})
    await crew.start()
    await crew.say("go")
    await crew.ask("budget")
    # The third request passes the limit. opencode tells of a request only once it has made the next.
    assert len(crew.model.requests) == (4 if engine == "opencode" else 3)
    assert [each.kind for each in await mail.waiting((await crew.agent("ceo")).id)] == ["continuation"]


@on_three
async def test_a_pause_holds_a_running_turn_before_its_next_request(crew, as_ceo, hold):
    crew.cast.ceo = in_order(lambda request: hold.wait() and Call("read_issues", {}), "Finished")
    await crew.start()
    await crew.say("go")
    await eventually(lambda: crew.model.requests)
    await pause_acts.pause(crew.owner, crew.workspace)
    hold.set()
    await eventually(lambda: Turn.exists().where(Turn.outcome == "held"))
    assert len(crew.model.requests) == 1
    await pause_acts.resume(crew.owner, crew.workspace)
    await crew.heard("Finished")


@everywhere
async def test_mail_that_comes_during_a_turn_reaches_its_next_step(crew, as_ceo, hold):
    crew.cast.ceo = in_order(lambda request: hold.wait() and Call("read_issues", {}), scripts.ceo)
    await crew.start()
    await crew.say("ping-1")
    await eventually(lambda: crew.model.requests)
    await crew.say("ping-2")
    hold.set()
    await crew.heard("ping-1 ping-2")
    await crew.idle()
    assert await Turn.count() == 1


@on_three
async def test_a_refused_key_is_one_ask_and_the_message_waits(crew, as_ceo):
    crew.model.key = "another key"
    await crew.start()
    await crew.say("ping-1")
    said = (await crew.ask("login")).card.text
    assert "key" in said and MODEL_KEY not in said and "\n" not in said
    assert await leases.every_running() == [] == await crew.events("trouble")
    crew.model.key = MODEL_KEY
    await pause_acts.resume(crew.owner, crew.workspace)
    await crew.heard("ping-1")
    assert await asks.open_in(crew.workspace) == []


@on_three
async def test_a_passing_fault_is_mended_without_troubling_anyone(crew, as_ceo):
    def overloaded(request):
        raise Failure(503, "Overloaded")

    crew.cast.ceo = in_order(overloaded, scripts.ceo)
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("ping-1")
    assert await crew.events("trouble") == []


@on_three
async def test_an_album_is_shown_shrunk_in_its_turn_and_weighs_on_no_later_one(crew, as_ceo, engine):
    album = [photo(crew), photo(crew, (30, 40)), photo(crew, (9000, 900))]
    crew.cast.ceo = in_order(Call("read_issues", {}), "Three photos", "Still here")
    await crew.start()
    await send(crew, "look", *album)
    await crew.heard("Three photos")
    await crew.say("and now?")
    await crew.heard("Still here")
    first, second, later = crew.requests("ceo")
    assert [image.size for image in first.images] == [(40, 30), (30, 40), (1568, 157)]
    assert (len(second.images), later.texts("assistant")) == (3, ["Three photos"])
    assert len(later.images) == (3 if engine == "codex" else 0)
    assert all(str(path) in "".join(later.texts("user")) for path in album)


@on_three
async def test_a_first_file_that_comes_in_mid_turn_is_shown_and_can_be_read(crew, as_ceo, engine, hold):
    crew.cast.ceo = in_order(lambda r: hold.wait() and Call("read_issues", {}), lambda r: read(r, notes), "Read it")
    await crew.start()
    await crew.say("wait for it")
    await eventually(lambda: crew.model.requests)
    (notes := attachment_files.new_path(crew.settings.home, crew.workspace, "notes.txt")).write_text("buy milk")
    await send(crew, "here", notes, photo(crew))
    hold.set()
    await crew.heard("Read it")
    assert len(crew.requests("ceo")[1].images) == 1 and "buy milk" in crew.results("ceo")[-1]
    await crew.say("ping")
    await crew.heard("Done.")
    assert len(crew.requests("ceo")[-1].images) == (1 if engine == "codex" else 0)


@on_three
async def test_a_builder_can_look_at_its_workspaces_images_and_no_others(crew, as_builder):
    ours, theirs = photo(crew, (9000, 900)), photo(crew, workspace=crew.workspace + 1)
    crew.cast.builder = in_order(lambda r: [read(r, ours), read(r, theirs), run(r, f"ls {ours} {theirs}; rm {ours}")])
    await crew.start()
    await crew.say("please add alpha")
    await eventually(lambda: len(crew.requests("builder")) > 1)
    request = crew.requests("builder")[1]
    assert [image.width // image.height for image in request.images] in ([9], [10])
    assert f"{theirs}': No such file" in request.texts("result")[2] and ours.exists()


@on_three
async def test_a_model_that_refuses_images_gets_the_turn_again_without_them(crew, as_ceo):
    def blind(request):
        if request.images:
            raise Failure(400, "This model takes text only")
        return "Cannot see"

    crew.cast.ceo = blind
    await crew.start()
    await send(crew, "what is this?", photo(crew))
    await crew.heard("Cannot see")
    said = "".join(crew.requests("ceo")[-1].texts("user"))
    assert "what is this?" in said and "did not accept the images" in said
    assert await Turn.count() == 1 and await crew.events("trouble") == []


@on_two
async def test_a_file_is_sent_once_as_a_copy_and_only_from_the_agents_views(crew, as_ceo):
    crew.cast.ceo = in_order(
        [
            Call("call_tool", {"name": "send_file", "arguments": json.dumps({"path": path, "caption": "Here"})})
            for path in ("README.md", f"{crew.repository.path}/.env")
        ]
    )
    crew.repository.write({".env": "secret"})
    await crew.start()
    await crew.say("send me the readme")
    await crew.heard("Done.")
    (sent,) = await crew.events("file")
    assert (sent.thread, sent.author, sent.text) == (crew.home.id, "ceo", "Here")
    assert Path(sent.path).is_relative_to(attachment_files.folder_of(crew.settings.home, crew.workspace))
    assert "# Shop" in Path(sent.path).read_text() and "outside the folders" in crew.results("ceo")[1]


@on_three
async def test_a_slow_answer_appears_as_it_is_written_without_its_thinking(crew, as_ceo, hold):
    crew.cast.ceo = in_order([Thought("Let me think."), "It was ", "a dark", hold, " night."])
    await crew.start()
    await crew.say("a story")
    draft = await crew.heard("a dark", kinds=["draft"])
    hold.set()
    reply = await crew.heard("night.")
    assert (draft.text, draft.author, draft.turn) == ("It was a dark", "ceo", reply.turn)
    assert await crew.events("draft") == []


@on_three
async def test_a_slow_turn_says_what_it_is_doing_and_takes_that_back_when_stopped(crew, as_ceo, hold):
    notes = photo(crew).with_name("notes.txt")
    notes.write_text("buy milk")
    crew.cast.ceo = in_order(lambda request: read(request, notes), lambda request: hold.wait() and "Late")
    await crew.start()
    await crew.say("read it")
    draft = await crew.heard("Reading notes.txt…", kinds=["draft"])
    await pause_acts.stop(crew.owner, crew.workspace)
    assert [(each.text, each.author, each.turn) for each in await crew.events("draft")] == [("", "ceo", draft.turn)]


@on_three
async def test_the_engines_own_way_to_ask_is_a_card_whose_answers_come_as_mail(crew, as_ceo, engine):
    asked = [("Which colour?", ["Red", "Blue"], False), ("Which sizes?", ["S", "M"], True)]
    ours = [{"question": text, "options": labels, "multiple": multiple} for text, labels, multiple in asked]
    own = [
        {"question": text, "header": "Shirt", "multiSelect": multiple}
        | {"options": [{"label": label, "description": f"means {label}"} for label in labels]}
        for text, labels, multiple in asked
    ]
    calls = {
        "builtin": Call("ask_human", ours[0] | {"more": ours[1:]}),
        "claude": Call("AskUserQuestion", {"questions": own}),
        "codex": Call("request_user_input", {"questions": [each | {"id": each["question"]} for each in own]}),
    }
    crew.cast.ceo = in_order(calls[engine], "Asked", "Noted")
    await crew.start()
    await crew.say("a shirt")
    await crew.heard("Asked")
    assert "They have the question" in crew.results("ceo")[0]
    sizes = "S" if engine == "codex" else "S\nM"  # its questions take one answer each
    for choice in ("blue", "s") if engine == "codex" else ("blue", "s", "m", "done"):
        await crew.answer(await crew.ask("question"), choice)
    await crew.heard("Noted")
    assert re.search(f"colour.*Answer: Blue.*sizes.*Answer: {sizes}", crew.requests("ceo")[-1].last.text, re.DOTALL)


@on_two
async def test_a_command_that_is_always_allowed_is_not_asked_about_again(crew, as_builder):
    crew.cast.builder = in_order(*[lambda request: run(request, COUNT)] * 2, submit())
    await crew.start(permissions="ask")
    await crew.say("please add alpha")
    await crew.answer(await crew.ask("permission"), "always")
    await crew.ask("merge")
    assert (await clone_of(crew) / "count.txt").read_text() == "ran\nran\n"
    assert len(await fetch("SELECT FROM ask WHERE kind = 'permission'")) == 1


@on_three
async def test_a_hired_builder_goes_back_to_each_issues_conversation_with_its_roles_effort(
    crew, as_builder, office, engine
):
    await office.hire("Backend")
    await role_acts.set_role(crew.owner, crew.workspace, "Backend", RoleEdit(effort="high"))
    for number, wish in enumerate(("alpha", "beta"), 1):
        await office.command(f"/new Add {wish}\nplease add {wish}")
        await office.command(f"/assign {number} backend")
    await crew.start()
    await crew.ask("merge", "Add beta")
    await crew.idle()
    await crew.answer(await crew.ask("merge", "Add alpha"), "changes", "Once more")
    request = await eventually(
        lambda: next((r for r in crew.requests("builder") if "Once more" in str(r.entries)), None)
    )
    assert "alpha.txt" in str(request.texts("call")) and "beta.txt" not in str(request.texts("call"))
    nested = request.body.get("output_config" if engine == "claude" else "reasoning", {})
    assert nested.get("effort", request.body.get("reasoning_effort")) == "high"
