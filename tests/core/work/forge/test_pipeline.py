"""The Forge as a builder meets it, with a scripted local model."""

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.agents import role_acts
from core.control.actions.agents.role_acts import RoleEdit
from core.control.reports import forge_reports
from core.work.forge import runs
from tests.core.base.edits.block_text import block
from tests.fakes.model import Call, Failure, ModelServer
from tests.fakes.scripts import in_order, submit
from tests.waiting import eventually

GOOD, BROKEN = (block("two\n", new, "notes.txt") for new in ("2\n", "BROKEN\n"))
STALE = block("too\n", "2\n", "notes.txt")


@pytest.fixture
def local():
    """A llama-server, as far as its answers show. `answers` are given in order."""

    def complete(body):
        server.requests.append(body)
        answer = server.answers.pop(0)
        if isinstance(answer, Failure):
            raise answer
        text, ending = answer if isinstance(answer, tuple) else (answer, "stop")
        used = {"prompt_tokens": 300, "completion_tokens": 2000}
        return {
            "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": ending}],
            "usage": used,
        }

    with ModelServer() as server:
        server.wires.clear()
        server.pages = {
            "GET /v1/models": lambda _: {"data": [{"id": "tiny", "owned_by": "llamacpp"}]},
            "GET /props": lambda _: {"default_generation_settings": {"n_ctx": 4096}},
            "POST /v1/chat/completions": complete,
        }
        yield server


def plan(*paths, lines=2):
    return Call(
        "forge", {"files": [{"path": p, "intent": "Write 2 for two."} for p in paths or ["notes.txt"]], "lines": lines}
    )


def take_over(blocks):
    return Call("forge_take_over", {"blocks": blocks})


async def results_of(crew, local, answers, *calls, then=(), **settings):
    local.answers, crew.cast.builder = list(answers), in_order(*calls, *then)
    await crew.start(forge_url=local.url, **settings)
    await crew.say("please add alpha")
    await eventually(lambda: len(crew.requests("builder")) > len(calls))
    return crew.requests("builder")[len(calls)].texts("result")


async def test_a_local_edit_is_checked_merged_and_counted_net_of_its_plan(crew, office, local):
    (made,) = await results_of(crew, local, [GOOD], plan(), then=[submit()], model="gpt-4o")
    await crew.answer(await crew.ask("merge"), "merge")
    await crew.issue(status="done")
    assert (crew.repository.path / "notes.txt").read_text() == "one\n2\nthree\n"
    assert "the checks passed" in made and "-two\n+2" in made
    (request,) = local.requests
    assert '"three\\n"' in request["grammar"] and "Write 2 for two." in request["messages"][-1]["content"]
    found = await forge_reports.figures(crew.workspace)
    assert (found.local, found.tried, found.local_output_tokens, found.escalation_usd) == (1, 1, 2000, 0)
    assert found.spared_usd == pytest.approx(0.02) and 0.019 < found.estimated_savings_usd < 0.02
    cost = await office.command("/cost by model")
    assert "Resolved locally: 1 of 1" in cost and "Estimated savings" in cost and "2,000 out; no charge" in cost


async def test_each_failure_is_rolled_back_and_escalated(crew, local):
    failures = {
        "not in the file": (STALE, plan()),
        "a file is BROKEN": (BROKEN + block("", "x\n", "new/a.txt"), plan("notes.txt", "new/a.txt")),
        "a.py has a syntax error": (block("", "def f(:\n"), plan("a.py")),
        "plan does not name": (GOOD + block("", "x\n", "b.md"), plan("b.md")),
        "cut off": ((block("", "x\n", "b.md"), "length"), plan("b.md")),
        "answered 500": (Failure(500, "Out of memory"), plan("b.md")),
    }
    calls = []
    for number, (_, call) in enumerate(failures.values()):
        calls += [[call, Call("git_status", {}), take_over(block("", "x\n", f"{number}.log"))]]
    results = await results_of(crew, local, [answer for answer, _ in failures.values()], *calls, model="gpt-4o")
    for reason, failed, status, taken in zip(failures, results[::3], results[1::3], results[2::3], strict=True):
        assert reason in failed and "forge_take_over" in failed and "Your edits are made" in taken
        assert not any(name in status for name in ("notes.txt", "new", "a.py", "b.md"))
    found = await forge_reports.figures(crew.workspace)
    assert (found.local, found.escalated, found.failed) == (0, 6, 0) and found.savings.startswith("-")


async def test_it_escalates_once_and_then_the_issue_is_blocked_with_the_reason(crew, local):
    calls = (
        take_over(GOOD),
        plan(),
        plan(),
        take_over(BROKEN),
        take_over(GOOD),
        Call("read_file", {"path": "notes.txt"}),
    )
    early, _, again, last, late, content = await results_of(crew, local, [STALE], list(calls))
    assert "No run" in early and "has had its try" in again and "is blocked" in last and late.startswith("Error")
    assert (
        content == "1\tone\n2\ttwo\n3\tthree\n"
        and "`sh check.sh` exited with code 1" in (await crew.issue(status="blocked")).reason
    )
    assert (
        "a file is BROKEN" in (await crew.ask("stuck")).card.code
        and (await forge_reports.figures(crew.workspace)).failed == 1
    )


async def test_large_changes_and_kinds_that_mostly_fail_go_straight_to_the_premium_model(crew, local):
    crew.repository.commit({"long.md": "words\n" * 3000})
    large = [plan(lines=401), plan(*(f"{n}.md" for n in range(9))), plan("long.md")]
    failing = [call for n in range(5) for call in (plan(), take_over(block("", "x\n", f"{n}.log")))]
    results = await results_of(crew, local, [STALE] * 5 + [GOOD], [*large, *failing, plan(), plan(lines=50)])
    assert all("over 8 files or 400 lines" in each for each in results[:2]) and "window" in results[2]
    assert "mostly fails" in results[-2] and "made the change" in results[-1] and len(local.requests) == 6
    assert "small: 0 of 5 locally; now skipped" in forge_reports.by_kind(await forge_reports.figures(crew.workspace))


def test_a_kind_is_skipped_only_on_enough_recent_failures():
    assert runs.mostly_fails(["direct", "escalated", "failed", "escalating", "local", "local"])
    assert not runs.mostly_fails(["escalated"] * 4 + ["direct"] * 9)
    assert not runs.mostly_fails(["local"] * 5 + ["escalated"] * 50)


async def test_a_spent_budget_holds_the_local_model_too(crew, office, local):
    def costly(request):
        request.tokens = 90_000
        return plan()

    await office.command("/budget 50k tokens a day")
    local.answers, crew.cast.builder = [GOOD], in_order(costly)
    await crew.start(forge_url=local.url)
    await crew.say("please add alpha")
    await crew.ask("budget")
    assert local.requests == [] and not (await forge_reports.figures(crew.workspace)).runs


async def test_in_the_mode_first_a_builder_edits_only_after_the_forge(crew, local):
    await role_acts.set_role(crew.owner, crew.workspace, "builder", RoleEdit(forge="first"))
    with pytest.raises(Refusal, match="Only a builder"):
        await role_acts.set_role(crew.owner, crew.workspace, "scout", RoleEdit(forge="first"))
    edit = Call("edit_file", {"path": "notes.txt", "old": "  three", "new": "  3"})
    before, _, after, content = await results_of(
        crew, local, [GOOD], [edit, plan(), edit, Call("read_file", {"path": "notes.txt"})]
    )
    assert "call forge" in before and "fitted" in after and content == "1\tone\n2\t2\n3\t3\n"
    assert "give the plan to forge" in crew.requests("builder")[0].system


@pytest.mark.parametrize(("mode", "has_model"), [("off", True), ("first", False)])
async def test_with_the_mode_off_or_no_local_model_builders_work_as_before(crew, local, mode, has_model):
    await role_acts.set_role(crew.owner, crew.workspace, "builder", RoleEdit(forge=mode))
    await crew.start(forge_url=local.url * has_model)
    await crew.to_card("alpha")
    request = crew.requests("builder")[0]
    assert "forge" not in request.tools and "to forge" not in request.system


async def test_the_builder_is_told_of_a_file_that_git_ignores(crew, local):
    (made,) = await results_of(crew, local, [block("", "2\n", "two.log")], plan("two.log"))
    assert "Git ignores two.log" in made


@pytest.mark.parametrize(("ending", "cause"), [("content_filter", "It refused"), ("abort", "cut off")])
async def test_an_answer_that_is_not_whole_is_never_applied(crew, local, ending, cause):
    (made,) = await results_of(crew, local, [(GOOD, ending)], plan())
    assert "The local model failed" in made and cause in made


async def test_tokens_that_the_local_server_does_not_report_are_estimated(crew, office, local):
    complete = local.pages["POST /v1/chat/completions"]
    local.pages["POST /v1/chat/completions"] = lambda body: complete(body) | {"usage": {"prompt_tokens": 0}}
    await results_of(crew, local, [GOOD], plan())
    found = await forge_reports.figures(crew.workspace)
    assert found.local_input_tokens > 100 and "out (estimated)" in forge_reports.summary(found, 1)
    assert "tiny: 1 request (1 estimated" in await office.command("/cost by model")
