"""Take, give, adopt and undo, on real git."""

import asyncio
import json
import os
import shutil

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.delivery import merge_policy, takeover_git
from core.control.actions.issues import issue_reminders
from core.control.reports import attention, takeover_reports
from core.team.messages import asks
from core.team.workspace import people
from core.team.workspace.people import NotAllowed, Person
from core.team.workspace.workspaces import changing
from core.work.repositories import folders
from tests.engines import put_on
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, run, submit, write
from tests.repositories import UserRepository
from tests.waiting import eventually


def checkout_at(folder):
    checkout = UserRepository.__new__(UserRepository)
    checkout.path = folder
    return checkout


async def take(crew, number=1, **options):
    taken = await takeover_git.take(crew.machine, crew.owner, crew.workspace, number, **options)
    return checkout_at(taken.folder)


async def give(crew, number=1, **options):
    return await takeover_git.give(crew.settings.home, crew.owner, crew.workspace, number, **options)


async def adopt(crew, branch, **options):
    return await takeover_git.adopt(crew.settings.home, crew.owner, crew.home, crew.source, branch, **options)


def begin_at_the_desk(repository, files):
    repository.git("switch", "--quiet", "-c", "mine")
    repository.commit(files, "Begin at the desk")
    repository.git("switch", "--quiet", "main")


async def merge(crew, number, about=""):
    await crew.answer(await crew.ask("merge", about), "merge")
    await crew.issue(number, status="done", step="")


async def test_a_take_stops_the_builder_survives_a_restart_and_give_lands_both_their_work(crew, office, hold):
    crew.cast.builder = in_order(lambda request: write(request, "alpha.txt", "half\n"), lambda _: hold.wait() and "")
    await crew.start()
    await crew.say("please add alpha")
    await eventually(lambda: len(crew.requests("builder")) == 2, "the builder to be in the middle of its work")
    crew.repository.git("branch", "pocketcrew/issue-1")
    crew.repository.write({"notes.txt": "not committed\n"})
    mine = await take(crew)
    assert (mine.read("alpha.txt"), mine.git("branch", "--show-current")) == ("half\n", "pocketcrew/issue-1-2")
    assert crew.repository.subjects("pocketcrew/issue-1") == ["First"]

    await office.command("/comment 1 mind the commas")
    await crew.restart()
    for _ in range(2):
        async with changing(crew.workspace):
            await issue_reminders.mind_issues(crew.workspace)
    await crew.idle()
    assert f"taken over by {crew.owner.name}" in await office.command("/issues")
    assert (await attention.needs(crew.workspace), len(crew.requests("builder"))) == ([], 2)

    mine.write({"alpha.txt": "whole\n"})
    assert (await take(crew)).path == mine.path and mine.read("alpha.txt") == "whole\n"
    with pytest.raises(Refusal, match=r"Not committed in .*: alpha\.txt"):
        await give(crew)
    crew.repository.commit({"later.txt": "later\n"})
    mine.commit({"alpha.txt": "whole\n"}, "Finish it")
    mine.git("rebase", "--quiet", "main")
    mine.write({"scratch.txt": "mine"})
    await give(crew, committed_only=True)
    card = (await crew.ask("merge")).card.text
    assert all(
        fact in card for fact in ("1 file,", "Checks passed", "Reviewer approved", "With commits by", "Finish it")
    )
    await merge(crew, 1)
    assert (crew.repository.read("alpha.txt"), crew.repository.read("notes.txt")) == ("whole\n", "not committed\n")
    assert (mine.subjects("HEAD")[0], mine.read("scratch.txt")) == ("Finish it", "mine")


async def test_a_take_voids_the_card_and_a_builder_that_goes_on_keeps_the_persons_commits(crew, tmp_path):
    await crew.start()
    first = await crew.to_card("alpha")
    await crew.idle()
    with pytest.raises(Refusal, match="is in use"):
        await take(crew, into=crew.repository.path)
    with pytest.raises(Refusal, match="not taken over"):
        await give(crew)
    mine = await take(crew, into=tmp_path / "elsewhere")
    assert mine.git("rev-parse", "HEAD") == first.subject and await asks.open_in(crew.workspace) == []
    mine.commit({"own.txt": "BROKEN\n"})
    shutil.rmtree(mine.path)
    crew.cast.builder = in_order(lambda request: run(request, "sed -i s/BROKEN/mended/ own.txt"), submit())
    await give(crew)
    await merge(crew, 1)
    assert (crew.repository.read("own.txt"), crew.repository.read("alpha.txt")) == ("mended\n", "alpha\n")
    assert any("holds their commits" in text for text in crew.requests("builder")[-1].texts("user"))
    with pytest.raises(Refusal, match="is done"):
        await take(crew)


async def test_an_adopted_branch_lands_with_no_builder_and_undo_takes_it_out_again(crew, office):
    begin_at_the_desk(crew.repository, {"notes.txt": "ONE\ntwo\nthree\n", "new.txt": "new\n"})
    crew.repository.commit({"later.txt": "later\n"})
    for name, words in (("nothing", "no branch nothing"), ("--all", "no branch"), ("main", "holds nothing")):
        with pytest.raises(Refusal, match=words):
            await adopt(crew, name)
    await adopt(crew, "mine")
    with pytest.raises(Refusal, match="with #1 already"):
        await adopt(crew, "mine")
    with pytest.raises(Refusal, match="merged nothing"):
        await office.command("/undo 1")
    await crew.start()
    await merge(crew, 1, "Begin at the desk")
    assert crew.repository.read("new.txt") == "new\n"
    assert crew.repository.subjects("mine") == ["Begin at the desk", "First"]

    crew.repository.commit({"notes.txt": "ONE\ntwo\nthree\nfour\n"})
    await people.seat(member := await Person.add(name="Bob"), crew.workspace, "member")
    with pytest.raises(NotAllowed):
        await office.command("/undo 1", member)
    assert "#2 undoes #1" in await office.command("/undo 1 too early")
    with pytest.raises(Refusal, match="#2 undoes #1 already"):
        await office.command("/undo 1")
    assert "Checks passed" in (await crew.ask("merge", "Revert")).card.text
    await merge(crew, 2)
    assert crew.repository.read("notes.txt") == "one\ntwo\nthree\nfour\n"
    assert not (crew.repository.path / "new.txt").exists() and crew.requests("builder") == []
    assert not folders.workspace_of(crew.settings.home, await crew.issue(2)).exists()
    assert "undone by #2" in await office.command("/issue 1")
    await office.command("/undo 2")
    await merge(crew, 3)
    assert [(await office.issue(number)).undone_by for number in (1, 2, 3)] == [0, 3, 0]


async def test_conflicts_of_an_adopted_branch_and_of_an_undo_go_to_a_builder(crew, office):
    def resolves(request):
        text = "\n".join(request.texts("user"))
        first = text.partition("Run `")[2].partition("`")[0] or "true"
        return run(request, f"{first}; grep -c '<<<<<<<' notes.txt; echo {len(first)} > notes.txt")

    crew.cast.builder = in_order(resolves, submit())
    begin_at_the_desk(crew.repository, {"notes.txt": "mine\n", "new.txt": "new\n"})
    crew.repository.commit({"notes.txt": "theirs\n"})
    await crew.start()
    await adopt(crew, "mine")
    await crew.answer(await crew.ask("merge"), "merge")
    await crew.issue(status="in_progress", step="")
    await office.command("/assign 1 builder")
    await merge(crew, 1)
    assert crew.repository.read("new.txt") == "new\n" and "1" in crew.results("builder")[0].splitlines()

    crew.repository.commit({"notes.txt": "later\n"})
    crew.cast.builder = in_order(resolves, submit())
    await office.command("/undo 1")
    await crew.issue(2, status="in_progress", step="")
    await office.command("/assign 2 builder")
    await merge(crew, 2)
    assert not (crew.repository.path / "new.txt").exists() and "1" in crew.results("builder")[0].splitlines()


async def test_an_adopted_branch_a_takeover_of_it_and_its_undo_all_go_by_pull_request(crew, office, github):
    async def open_request(number):
        await crew.answer(await crew.ask("merge", "Open a pull request"), "merge")
        await crew.ask("merge", "requirements")
        await crew.issue(number, step="published")

    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, merge_policy.Delivery("pull_request"))
    begin_at_the_desk(crew.repository, {"new.txt": "new\n"})
    await crew.start()
    await adopt(crew, "mine")
    await open_request(1)
    await take(crew)
    await give(crew)
    await crew.ask("merge", "requirements")
    (await take(crew)).commit({"more.txt": "more\n"})
    await give(crew)
    await merge(crew, 1, "more.txt")
    assert {"new.txt", "more.txt"} <= set(github.git("ls-tree", "--name-only", "main").split())

    await office.command("/undo 1")
    await open_request(2)
    await merge(crew, 2)
    assert not {"new.txt", "more.txt"} & set(github.git("ls-tree", "--name-only", "main").split())


@pytest.mark.parametrize("engine", ["claude", "codex", "opencode"])
async def test_the_resume_line_opens_the_builders_conversation_in_its_own_program(crew, engine, monkeypatch, tmp_path):
    await put_on(crew, engine, "builder", monkeypatch=monkeypatch)
    crew.cast.builder = in_order(Call("ask_human", {"question": "Which shade of teal?"}))
    await crew.start()
    await crew.say("please add alpha")
    await crew.ask("question")
    await crew.idle()
    line = await takeover_reports.command(crew.settings, await crew.issue(), folder := (await take(crew)).path)
    assert crew.model.key not in line
    server = {"name": "fake", "base_url": crew.model.url, "wire_api": "responses", "env_key": "ANTHROPIC_API_KEY"}
    provider = {"npm": "@ai-sdk/openai-compatible", "models": {"scripted": {}}}
    provider["options"] = {"baseURL": crew.model.url, "apiKey": crew.model.key}
    env = os.environ | {"HOME": str(tmp_path), "ANTHROPIC_API_KEY": crew.model.key}
    env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"}
    env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"provider": {"pocketcrew": provider}})
    settings = " ".join(f"-c model_providers.fake.{name}={value}" for name, value in server.items())
    with_no_screen = {
        "claude": f"{line} --print",
        "codex": line.replace("fork --cd .", "exec --cd . fork")
        + f" -c model_provider=fake {settings} -c analytics.enabled=false",
        "opencode": line.replace("opencode --session", "opencode run --model pocketcrew/scripted --session"),
    }[engine]
    crew.model.script = lambda request: "Yes."
    streams = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_shell(f"{with_no_screen} still-there 2>&1", env=env, **streams)
    output, _ = await process.communicate()
    asked = [str(each.body) for each in crew.model.requests if "still-there" in str(each.body)]
    assert any("Which shade of teal?" in each and str(folder) in each for each in asked), output
