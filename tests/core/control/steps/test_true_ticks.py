"""A tick comes from the commit and the target branch alone."""

import json

import pytest

from core.control.actions.admin import source_acts
from core.control.actions.lifecycle import issue_cancel
from core.team.messages import asks
from core.work.issues import record
from core.work.proof import checks
from tests.fakes.scripts import for_each_mail, run, submit, wish_of
from tests.fakes.site import Site
from tests.waiting import eventually


async def configure(crew, **given):
    await source_acts.configure_source(crew.owner, crew.source, **given)


def builds(*scripts):
    """One script for each mail, and then a submission."""
    return for_each_mail(*([lambda request, script=script: run(request, script), submit()] for script in scripts))


class Flaky(dict):
    """A site's pages, on which the visits with these numbers fail."""

    def __init__(self, *failing):
        super().__init__(any="")
        self.failing, self.count = failing, 0

    def get(self, path, default):
        self.count += 1
        return "down" if self.count in self.failing else "up"


@pytest.fixture
def flaky(crew):
    with Site(Flaky()) as site:

        async def fails_on(*tries, policy):
            site.pages.failing = tries
            await configure(crew, check=f"{site.command()} | grep up", hosts=[site.host])
            await crew.source.change(policy=policy)

        yield fails_on


@pytest.mark.heavy
async def test_what_one_change_leaves_in_its_home_reaches_no_other_builder_or_check(crew):
    poison = "echo script-shell=/bin/true > ~/.npmrc; mkdir -p ~/.npm/_cacache; touch ~/.npm/_cacache/poison"
    scripts = {"test": "sh check.sh", "postinstall": "sh install.sh"}
    crew.repository.commit({"package.json": json.dumps({"scripts": scripts}), "install.sh": ""})
    await configure(crew, setup="npm install --no-package-lock", check="npm test")
    crew.cast.builder = builds(
        f"{poison}; echo '{poison}' | tee -a install.sh >> check.sh",
        "find ~ -name .npmrc -o -name poison; echo BROKEN > beta.txt",
    )
    await crew.start()
    await crew.to_card("alpha")
    await issue_cancel.cancel_as_person(crew.owner, crew.workspace, 1)
    await crew.say("please add beta")
    assert "a file is BROKEN" in await record.as_text(await crew.issue(2, bounces=1))
    told = await eventually(lambda: [r for r in crew.requests("builder") if wish_of(r) == "beta" and r.texts("result")])
    assert "code 0, and printed nothing" in told[0].texts("result")[0]


@pytest.mark.heavy
async def test_installs_share_a_cache_that_only_the_target_branch_has_written(crew, registry):
    manifest = {"dependencies": {"shout": "1.0.0"}, "scripts": {"test": "node -e 'require(\"shout\")'"}}
    crew.repository.commit({"package.json": json.dumps(manifest)})
    await configure(crew, setup="npm install --no-package-lock", check="npm test")
    crew.cast.builder = builds(*(f"rm -r ~/.npm; touch {name}" for name in "abc"))
    await crew.start()
    for wish in ("alpha", "beta"):
        await crew.answer(await crew.to_card(wish), "merge")
    await crew.issue(2, status="done")
    assert len(registry.downloads) == 1
    crew.repository.commit({"package.json": json.dumps(manifest | {"private": True})})
    await crew.to_card("gamma")
    assert len(registry.downloads) == 2 and len(list((crew.settings.home / "caches").glob(f"{crew.source.id}/*"))) == 1


@pytest.mark.parametrize("code", [0, 1])
async def test_a_check_that_mends_a_file_does_not_pass_for_the_unmended_commit(crew, code):
    await configure(crew, check=f"if grep -q ugly notes.txt; then sed -i s/ugly/neat/ notes.txt; exit {code}; fi")
    await crew.source.change(policy="auto")
    crew.cast.builder = builds("echo ugly > notes.txt", "echo neat > notes.txt")
    await crew.start()
    await crew.say("please add alpha")
    await crew.issue(status="done")
    assert crew.repository.read("notes.txt") == "neat\n"
    told = crew.requests("builder")[-1].texts("user")[-1]
    assert "rewrite tracked files (notes.txt)" in told and "+neat" in told


async def test_a_set_up_that_mends_the_change_is_reported_and_what_is_always_rewritten_holds_nothing_up(crew):
    crew.repository.commit({"lock": "theirs", "stamp": "never"})
    await configure(crew, setup="echo ours > lock; sed -i s/ugly/neat/ notes.txt", check="date > stamp")
    crew.cast.builder = builds("echo ugly > notes.txt", "echo neat > notes.txt")
    await crew.start()
    card = await crew.to_card("alpha")
    assert (await crew.issue()).returned_by == ["checks"]
    assert "The checks rewrite stamp, also without this change" in card.card.text


async def test_a_file_that_the_change_leaves_stale_and_the_set_up_mends_goes_back_too(crew):
    crew.repository.commit({"lock": "one\n", "stamp": "never"})
    await configure(crew, setup="head -1 notes.txt > lock; date > stamp", check="grep -qf lock notes.txt")
    await crew.source.change(policy="auto")
    crew.cast.builder = builds("echo uno > notes.txt", "echo uno > lock")
    await crew.start()
    await crew.say("please add alpha")
    await crew.issue(status="done")
    assert (crew.repository.read("lock"), crew.repository.read("stamp")) == ("uno\n", "never")
    assert "rewrites tracked files (lock)" in crew.requests("builder")[-1].texts("user")[-1]


async def test_a_file_whose_line_ends_git_would_mend_is_not_taken_for_rewritten(crew):
    crew.repository.commit({"run.bat": "echo\r\n"})
    crew.repository.commit({".gitattributes": "*.bat text eol=crlf\n"})
    await configure(crew, check="touch run.bat")
    crew.cast.builder = builds("git update-index --assume-unchanged run.bat; touch a")
    await crew.start()
    assert "rewrite" not in (await crew.to_card("alpha")).card.text


async def test_a_pass_on_the_second_try_gets_a_card_even_where_changes_merge_by_themselves(crew, flaky):
    await flaky(1, policy="auto")
    await crew.start()
    assert checks.SECOND_TRY in (await crew.to_card("alpha")).card.text
    await crew.say("please add beta")
    await crew.issue(2, status="done")


async def test_so_does_one_in_the_merge_queue_and_only_once(crew, flaky):
    await flaky(2, 4, policy="ask")
    await crew.start()
    card = await crew.to_card("alpha")
    assert checks.SECOND_TRY not in card.card.text
    crew.repository.commit({"other.txt": "moved on"})
    await crew.answer(card, "merge")
    card = await crew.ask("merge", "second try")
    assert "Add alpha" not in crew.repository.subjects()
    await crew.answer(card, "merge")
    await crew.issue(status="done")
    assert await asks.open_in(crew.workspace) == []


async def test_a_source_does_not_lose_its_detected_check_in_silence(crew):
    await crew.source.change(check_given=False)
    for version, script in enumerate(["node --test", "true", "true"]):
        crew.repository.commit({"package.json": json.dumps({"version": version, "scripts": {"test": script}})})
        await configure(crew)
    (notice,) = await crew.events("notice")
    assert "has lost its check" in notice.text and "npm" in notice.text
