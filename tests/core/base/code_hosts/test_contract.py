"""What every code host must do, by the protocol alone."""

import pytest

from core.base.code_hosts import rest_client
from core.base.code_hosts.protocol import LineComment, remarks_of_writers, report_of
from core.base.code_hosts.rest_client import Away, Rejected
from core.base.system.settings import with_values
from core.work.delivery import pulls
from tests.waiting import eventually


@pytest.fixture
async def api(crew, host):
    async with await pulls.host_of(crew.settings, crew.source) as connection:
        yield connection


async def becomes(api, number, *readiness):
    async def found():
        pull = await api.pull(number)
        return pull if pull.readiness in readiness else None

    return await eventually(found, f"it to be {readiness}")


async def test_a_request_is_opened_once_and_merges_only_when_all_that_is_required_holds_for_its_head(host, api):
    assert (await api.login(), await api.may_push(), await api.forbids_pushes("main")) == ("ann", True, False)
    assert await api.repository() == host.name
    host.protect(reviews=1, checks=["ci"])
    assert await api.forbids_pushes("main")
    head = host.teammate_pushes({"sale.txt": "half price\n"}, "crew/sale")
    wanted = {"branch": "crew/sale", "fork": "", "target": "main", "title": "Sale", "body": "Why."}
    number = (await api.open_pull(**wanted)).number
    assert (await api.open_pull(**wanted)).number == number
    await api.set_open(number, is_open=False)
    assert (await api.open_pull(**wanted)).state == "closed"
    await api.set_open(number, is_open=True)
    await api.set_body(number, "Because.")
    pull = await becomes(api, number, "blocked")
    assert (pull.head, pull.body, pull.author, pull.is_from_fork) == (head, "Because.", "ann", False)
    assert (pull.url, host.git("rev-parse", pull.head_ref)) == (host.address_of(number), head)

    for name, conclusion in [("ci", None), ("lint", "success"), ("docs", None), ("ci", "failure")]:
        host.report(name, conclusion, f"{name} says so")
    checks = {each.name: each for each in await api.checks_of(await api.pull(number))}
    assert {name: each.state for name, each in checks.items()} == {"ci": "failed", "lint": "over", "docs": "pending"}
    assert "ci says so" in (report := await report_of(api, checks["ci"])) and "\x1b" not in report
    assert await api.checks_of(pull, on_target=True) == []
    host.report("ci", "success")
    assert (await api.pull(number)).readiness == "blocked"
    host.review("APPROVED")
    approved = await becomes(api, number, "ready")

    host.teammate_pushes({"more.txt": "unseen\n"}, "crew/sale")
    host.report("ci", "success")
    pull = await becomes(api, number, "ready")
    assert await api.merge(approved) == "later" and (await api.pull(number)).state == "open"

    async def merges():
        return await api.merge(pull) == "merged"

    await eventually(merges, "the merge")
    merged = await api.pull(number)
    assert (merged.state, merged.merge_commit) == ("merged", host.git("rev-parse", "main"))


async def test_only_writers_remarks_count_and_ours_go_on_lines_and_are_edited_in_place(host, api):
    host.teammate_pushes({"notes.txt": "one\n2\nthree\n", "a.txt": "a\n", "b.txt": "b\n"}, "sale")
    pull = await becomes(api, host.add_pull("Sale", "sale"), "ready")
    assert "+++ b/notes.txt\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n" in await api.diff_of(pull)
    await api.comment(pull.number, "First.")
    await api.comment(pull.number, "Second.", (await api.comments_on(pull.number, is_pull=True))[0])
    assert host.comments() == ["Second."]
    placed = [
        LineComment("notes.txt", 2, "New.", "notes.txt", None),
        LineComment("notes.txt", 3, "Old.", "notes.txt", 3),
    ]
    await api.comment_on_lines(pull, "Ours.", placed)
    assert sorted(host.on_lines()) == [("notes.txt", 2, "New."), ("notes.txt", 3, "Old.")] and host.verdicts() == []

    host.teammate_pushes({"c.txt": "c\n"}, "ours")
    number = (await api.open_pull(branch="ours", fork="", target="main", title="Ours", body="")).number
    for by in ("eve", "eve", "bob"):
        host.review("CHANGES_REQUESTED", f"Not so, says {by}.", by=by, on={"c.txt": f"Here, says {by}."})
    remarks = {
        (each.text, each.asks_for_changes, each.path, each.line) for each in await remarks_of_writers(api, number)
    }
    assert remarks == {("Not so, says bob.", True, "", None), ("Here, says bob.", False, "c.txt", 1)}


async def test_a_label_gives_its_items_oldest_first_and_one_that_does_not_exist_gives_none(host, api):
    numbers = [host.add_issue(title, "Text.", labels=["crew"]) for title in ("One", "Two", "Three")]
    host.add_issue("Other", labels=["bug"])
    host.teammate_pushes({"sale.txt": "half price\n"}, "sale")
    numbers.append(host.add_pull("Sale", "sale", labels=["crew"]))
    found = await api.labelled("crew")
    assert [(each.number, each.is_pull) for each in found] == [(number, number == numbers[-1]) for number in numbers]
    assert await api.item(numbers[0], is_pull=False) == found[0] and found[0].url == host.address_of(numbers[0])
    assert await api.labelled("typo") == []


async def test_one_who_cannot_push_gets_the_same_fork_each_time(host, api, monkeypatch):
    monkeypatch.setattr(rest_client, "RETRY_SECONDS", 0)
    host.forbid_pushes()
    assert not await api.may_push()

    async def fork():
        try:
            return await api.fork()
        except Away:
            return None

    assert (name := await eventually(fork, "the fork")).startswith("ann/shop") and await api.fork() == name


async def test_a_wrong_token_names_its_setting(crew, host, api):
    name = api.name.lower()
    async with await pulls.host_of(with_values(crew.settings, {f"{name}_token": "wrong"}), crew.source) as stranger:
        with pytest.raises(Rejected, match=f"POCKETCREW_{name.upper()}_TOKEN"):
            await stranger.login()
