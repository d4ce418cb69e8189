"""A conversation of the user's becomes an issue: who may, which work goes along, and the edits that it grew from."""

import asyncio
import json
import os
import uuid
from types import SimpleNamespace

import pytest

from bot.chat.outgoing import live_cards
from core.base.engines.user_sessions import slash_command
from core.base.system.refusal import Refusal
from core.control.actions import ask_effects
from core.control.actions.admin import workspace_acts
from core.control.actions.delivery import session_acts
from core.control.actions.lifecycle import issue_cancel
from core.control.commands import command_registry
from core.control.commands.command_call import Call
from core.control.reports import live_line, session_reports
from core.team.messages import asks
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace
from core.work.delivery import takeovers
from core.work.repositories import mirrors
from tests.bot.chat.conversation_waits import button, seen, settled
from tests.crew import ANN
from tests.fakes.scripts import for_each_mail, run, submit


@pytest.fixture
def talk(tmp_path, monkeypatch):
    """Writes a transcript as Claude Code does, and gives its id. tests/e2e/test_own_session.py has the real one's."""
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    (projects := tmp_path / "claude/projects/any").mkdir(parents=True)

    def write(folder, words, branch="main"):
        path = projects / f"{uuid.uuid4()}.jsonl"
        entry = {"type": "user", "uuid": "a", "cwd": str(folder), "gitBranch": branch, "message": {"content": words}}
        path.write_text(json.dumps(entry) + "\n")
        os.utime(path, (0, 1_700_000_000 + len(list(projects.iterdir()))))
        return path.stem

    return write


async def adopt(crew, wanted="last", **more):
    found = await session_acts.find(crew.owner, [crew.source], wanted)
    return await session_acts.adopt(crew.settings, crew.owner, crew.home, found, **more)


async def files_of(crew, made):
    head, mirror = (await takeovers.latest(made.facts)).head, mirrors.mirror_of(crew.settings.home, crew.source)
    paths = await mirror.names("ls-tree", "-r", "-z", "--name-only", head)
    return {path: await mirror.run("show", f"{head}:{path}") for path in paths}


def on_disk(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_the_work_is_copied_as_it_stands_and_nothing_of_the_users_is_written(crew, talk):
    theirs = crew.repository
    theirs.commit({"local.cfg": "shared", "old.txt": "old", "gone.txt": "x", "kept.log.txt": "x"})
    theirs.git("checkout", "--quiet", "-b", "export")
    theirs.commit({"begun.txt": "begun"})
    theirs.git("mv", "old.txt", "moved.txt")
    theirs.git("update-index", "--skip-worktree", "local.cfg")
    theirs.write({"staged.txt": "first", "local.cfg": "mine", ".env": "secret", "node_modules/a/b.js": "x"})
    theirs.git("add", "staged.txt")
    theirs.write({"staged.txt": "second", "deep/new.txt": "new"})
    (theirs.path / "gone.txt").unlink()
    talk(theirs.path / "deep", "add an export", "export")
    before = on_disk(theirs.path)
    made = await adopt(crew)
    files = await files_of(crew, made)
    assert set(files) - {"README.md", "notes.txt", "check.sh", ".gitignore", "kept.log.txt"} == {
        *("local.cfg", "begun.txt", "moved.txt", "staged.txt", "deep/new.txt")
    }
    assert (files["staged.txt"], files["local.cfg"]) == ("second", "shared")
    assert "the branch export with 5 uncommitted files" in made.sentence and on_disk(theirs.path) == before


async def test_the_work_is_that_of_the_conversations_own_worktree_or_of_the_branch_that_was_left(crew, talk, tmp_path):
    theirs = crew.repository
    theirs.git("worktree", "add", "--quiet", "-b", "aside", str(tmp_path / "aside"))
    (tmp_path / "aside/aside.txt").write_text("a")
    theirs.git("checkout", "--quiet", "-b", "earlier")
    theirs.commit({"earlier.txt": "e"})
    theirs.git("checkout", "--quiet", "main")
    theirs.write({"unrelated.txt": "u"})
    ids = talk(tmp_path / "aside", "in a worktree", "aside"), talk(theirs.path, "on a branch", "earlier")
    talk(tmp_path, "in no source")
    rows = await session_reports.recent(crew.owner, [crew.source], 9)
    assert [each.first_words for each in rows] == ["on a branch", "in a worktree"]
    for wanted, own in zip((ids[0][-8:], ids[1][:8].upper()), ("aside.txt", "earlier.txt"), strict=True):
        assert {"aside.txt", "earlier.txt", "unrelated.txt"} & set(await files_of(crew, await adopt(crew, wanted))) == {
            own
        }


async def test_it_is_refused_to_anybody_else_twice_at_once_and_in_a_conflict(crew, talk):
    with pytest.raises(Refusal, match="no conversation of Claude Code or Codex"):
        await adopt(crew)
    talk(crew.repository.path, "add an export")
    await people.seat(bea := await Person.add(name="Bea"), crew.workspace, "owner")
    with pytest.raises(Refusal, match="only for whoever runs it"):
        await session_reports.recent(bea, [crew.source], 9)
    both = await asyncio.gather(adopt(crew), adopt(crew), return_exceptions=True)
    assert ["already, as #1 add an export" in str(each) for each in both].count(True) == 1
    await issue_cancel.cancel_as_person(crew.owner, crew.workspace, 1)
    crew.repository.write({"notes.txt": "mine"})
    crew.repository.git("stash")
    crew.repository.commit({"notes.txt": "theirs"})
    with pytest.raises(AssertionError):
        crew.repository.git("stash", "apply")
    with pytest.raises(Refusal, match=r"has a conflict in notes\.txt"):
        await adopt(crew)
    crew.repository.git("reset", "--hard")
    assert (await adopt(crew)).facts.number == 2


async def test_a_hand_over_that_cannot_begin_says_why(crew, talk, tmp_path, office):
    with pytest.raises(Refusal, match="or nothing has been said in it yet"):
        await adopt(crew, str(uuid.uuid4()), wish="add a footer")
    with pytest.raises(Refusal, match=f"was held in {tmp_path}, which is in none of these sources"):
        await adopt(crew, talk(tmp_path, "hello"))
    await office.command("/pause")
    made = await adopt(crew, talk(crew.repository.path, "add an export"), wish=f"{slash_command.PLACEHOLDER}\n")
    assert "starts when you resume" in made.sentence and (await takeovers.latest(made.facts)).wish == session_acts.GO_ON
    assert await live_line.of(await crew.issue()) == live_line.LiveLine("being set up · paused · 1 min")


async def test_the_edits_go_to_a_stash_only_with_the_operators_yes_and_only_those_that_the_card_named(crew, talk):
    theirs = crew.repository
    theirs.commit({"old.txt": "old", "other.txt": "other"})
    theirs.git("mv", "old.txt", "moved.txt")
    theirs.write({"notes.txt": "begun", "new.txt": "new"})
    talk(theirs.path, "finish the notes")
    crew.cast.builder = for_each_mail([lambda r: run(r, "echo , finished >> notes.txt; echo b > built.txt"), submit()])
    await crew.start()
    await adopt(crew)
    theirs.write({"notes.txt": "begun, and typed since", "other.txt": "unrelated"})
    await crew.answer(await crew.ask("merge"), "merge")
    assert "finish the notes" in crew.requests("reviewer")[0].texts("user")[0].partition("Review commit")[0]
    first = await crew.ask("stash")
    assert first.card.text.startswith("⚠️ #1 lacks what you have changed in notes.txt since")
    typed = theirs.git("hash-object", "notes.txt")
    assert not await mirrors.mirror_of(crew.settings.home, crew.source).resolve(f"{typed}^{{blob}}")
    await people.seat(bea := await Person.add(name="Bea"), crew.workspace, "owner")
    with pytest.raises(Refusal, match="who alone can answer"):
        await ask_effects.decide(bea, first, first.card.option("stash"))
    await crew.answer(first, "leave")
    theirs.write({"built.txt": "in the way too"})
    await crew.answer(await crew.ask("stash", "built.txt"), "stash")
    await crew.issue(1, status="done")
    assert (theirs.read("notes.txt"), theirs.git("status", "--porcelain")) == ("begun, finished\n", "M other.txt")
    assert len(theirs.git("stash", "list").splitlines()) == 1 and not await asks.open_in(crew.workspace)
    theirs.git("checkout", "--quiet", "--force", "main^")
    theirs.git("stash", "pop")
    kept = [theirs.read(name) for name in ("notes.txt", "new.txt", "built.txt", "moved.txt")]
    assert kept == ["begun, and typed since", "new", "in the way too", "old"] and not (theirs.path / "old.txt").exists()


@pytest.mark.usefixtures("unpaced")
async def test_edits_that_were_left_are_offered_again_so_that_a_phone_can_end_the_wait(crew, talk, chat, monkeypatch):
    monkeypatch.setattr(live_cards, "EVERY_SECONDS", 0.1)
    crew.repository.write({"notes.txt": "begun"})
    talk(crew.repository.path, "finish the notes")
    crew.cast.builder = for_each_mail([lambda r: run(r, "echo , finished >> notes.txt"), submit()])
    await crew.start()
    chat.say(ANN, "/sessions last")
    chat.press(ANN, await seen(chat, ANN, button("Merge")), "Merge")
    chat.press(ANN, first := await seen(chat, ANN, button("Leave them")), "Leave them")
    assert (await seen(chat, ANN, "offers it again")).id == first.id and "lacks" not in first.text
    await seen(chat, ANN, "merging · held up: your own uncommitted files are in the way: notes.txt")
    chat.say(ANN, "/attention")
    second = await seen(chat, ANN, button("Stash and merge"))
    await settled(chat)
    assert [each.id for each in chat.messages(ANN) if "Stash and merge" in each.buttons] == [second.id]
    chat.press(ANN, second, "Stash and merge")
    await crew.issue(status="done")
    assert crew.repository.git("show", "stash:notes.txt") == "begun"


@pytest.mark.usefixtures("unpaced")
async def test_one_tap_in_a_private_chat_hands_it_over_and_a_group_sees_nothing(crew, talk, either):
    talk(crew.repository.path, "please add alpha")
    talk(crew.repository.path, "please add alpha")
    await workspace_acts.create_workspace(await people.identify(either.name, str(ANN)), "blog")
    await crew.start()
    either.command(ANN, "/sessions")
    listing = await seen(either, ANN, button("1. please add alpha"))
    assert "days ago · Claude Code · shop" in listing.text and listing.buttons[1] == "2. please add alpha"
    either.command(ANN, "/workspace blog")
    await seen(either, ANN, "blog")
    either.press(ANN, listing, "1. please add alpha")
    await seen(either, ANN, "A builder goes on with #1")
    either.press(ANN, listing, "1. please add alpha")
    await seen(either, ANN, "already, as #1 please add alpha")
    await crew.ask("merge", "alpha.txt")
    group = SimpleNamespace(is_private=False)
    call = Call(crew.owner, await Workspace.get(crew.workspace), crew.home, "", None, group, crew.settings)
    with pytest.raises(Refusal, match="only in a private chat"):
        await command_registry.run("sessions", call)
