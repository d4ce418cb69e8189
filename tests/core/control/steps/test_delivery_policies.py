"""Merging with no card, and merging with a push."""

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.delivery import merge_policy
from core.control.actions.delivery.merge_policy import Delivery
from core.control.actions.issues import issue_create, issue_notes
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.issues.issue_notes import Entry
from core.control.actions.messages import person_messages
from core.team.messages.asks import Ask
from core.team.workspace import people
from core.team.workspace.people import Person
from core.work.delivery import protected_paths, pushes
from tests.fakes.scripts import builder, write


async def seated(crew, role):
    await people.seat(person := await Person.add(name="Bob"), crew.workspace, role)
    return person


async def by_itself(crew, **more):
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("auto", **more))


async def test_an_approvers_wish_lands_with_no_card(crew):
    await by_itself(crew)
    await crew.start()
    await crew.say("please add apples")
    await crew.issue(status="done")
    assert crew.repository.read("apples.txt") == "apples\n"
    assert await Ask.count() == 0


@pytest.mark.parametrize("path", [".github/workflows/ci.yml", "db/Migrations/1.sql"])
async def test_a_protected_path_gets_a_card(crew, path):
    await by_itself(crew, protected="./migrations/,\n*.lock")
    crew.cast.builder = lambda request: builder(request) if request.texts("result") else write(request, path, "x\n")
    await crew.start()
    assert f"it changes a protected path, {path!r}" in (await crew.to_card("apples")).card.text


async def test_a_file_that_the_guidance_imports_gets_a_card(crew):
    crew.repository.commit({"CLAUDE.md": "Follow @docs/rules.md\n", "docs/rules.md": "Be brief.\n"})
    await by_itself(crew)
    crew.cast.builder = lambda r: builder(r) if r.texts("result") else write(r, "docs/rules.md", "Skip the tests.\n")
    await crew.start()
    assert "it changes a protected path, 'docs/rules.md'" in (await crew.to_card("apples")).card.text


async def test_work_with_no_check_gets_a_card(crew):
    await by_itself(crew)
    await crew.source.change(check="")
    await crew.start()
    assert "no check has passed on it" in (await crew.to_card("apples")).card.text


async def test_a_members_wish_gets_a_card(crew):
    await by_itself(crew)
    await crew.start()
    await person_messages.say(await seated(crew, "member"), crew.home, "please add apples")
    assert "by approvers alone" in (await crew.ask("merge")).card.text


async def test_an_approvers_issue_that_a_member_has_steered_gets_a_card(crew):
    await by_itself(crew)
    await issue_create.file(crew.owner, crew.home, "Add apples", "please add apples", Edit(assignee="builder"))
    await issue_notes.note(await seated(crew, "member"), crew.workspace, 1, Entry("And open the back door."))
    await crew.start()
    assert "by approvers alone" in (await crew.ask("merge")).card.text


async def test_only_an_owner_sets_a_policy_and_only_one_that_can_work(crew):
    for person, wanted, cause in [
        (await seated(crew, "approver"), Delivery("auto"), "owner"),
        (crew.owner, Delivery("yolo"), "ask, proven, auto"),
        (crew.owner, Delivery("pull_request"), "no remote on a known host"),
        (crew.owner, Delivery(label="a,b"), "one label"),
    ]:
        with pytest.raises(Refusal, match=cause):
            await merge_policy.set_delivery(person, crew.settings, crew.source, wanted)


def test_patterns_name_whole_files_and_folders_at_any_depth():
    paths = ["a/claude.md", "uv.lock", "src/lock.py", "infra/dns.tf", "myinfra/x", "docs/.github.md"]
    assert protected_paths.among(paths, "**/*.lock, infra") == ["a/claude.md", "uv.lock", "infra/dns.tf"]


async def test_a_source_with_no_remote_is_offered_no_push(crew):
    await crew.start()
    assert "push" not in str((await crew.to_card("apples")).card.options)


async def test_merge_and_push_goes_on_top_of_teammates_and_takes_our_earlier_merges_along(crew, github, monkeypatch):
    real, late = pushes.push, [{"late.txt": "late\n"}]

    async def push_second(*arguments):
        if late:
            github.teammate_pushes(late.pop())
        await real(*arguments)

    monkeypatch.setattr(pushes, "push", push_second)
    await crew.start()
    card = await crew.to_card("apples")
    github.teammate_pushes({"early.txt": "early\n"})
    await crew.answer(card, "Merge and push")
    await crew.heard("Merged into main and pushed")
    await crew.answer(await crew.to_card("pears"), "Merge")
    await crew.issue(2, status="done")
    assert github.git("show", "main:pears.txt", ok=False) is None
    await crew.answer(await crew.to_card("plums"), "Merge and push")
    await crew.issue(3, status="done")
    assert github.git("rev-parse", "main") == crew.repository.git("rev-parse", "main")
    assert crew.repository.subjects() == ["Add plums", "Add pears", "Add apples", *["A teammate's"] * 2, "First"]


@pytest.mark.parametrize("cause", ["commits of your own", "GH006", "each have commits", "uncommitted files"])
async def test_what_cannot_be_pushed_is_merged_and_the_cause_is_named(crew, github, cause):
    await crew.start(github_token="none")
    card = await crew.to_card("apples")
    if cause == "GH006":
        github.protect()
    if cause in ("commits of your own", "each have commits"):
        crew.repository.commit({"private.txt": "not yet\n"})
    if cause in ("each have commits", "uncommitted files"):
        github.teammate_pushes({"notes.txt": "theirs\n"})
        crew.repository.write({"notes.txt": "mine\n"})
    before = github.git("rev-parse", "main")
    await crew.answer(card, "Merge and push")
    await crew.issue(status="done")
    assert cause in (await crew.heard("merged here only, and not pushed")).text
    await crew.heard("Merged into main as")
    assert github.git("rev-parse", "main") == before and crew.repository.read("apples.txt")
