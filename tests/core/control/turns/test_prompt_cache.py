"""What keeps requests small and cached: tools that are loaded by subject, shared instructions, and old results."""

import json

import pytest
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ThinkingPart, ToolReturnPart

from core.base.engines.builtin import context_trim
from core.base.store.database import fetch
from core.control.tools import tool_registry, tool_subjects
from core.team.agents import agents
from tests.engines import put_on
from tests.fakes.model import Call, Thought
from tests.fakes.scripts import in_order, read


@pytest.mark.parametrize("engine", ["builtin", "claude", "codex"])
async def test_a_tool_is_loaded_by_subject_and_called_with_the_same_tools_listed(crew, engine, monkeypatch):
    await put_on(crew, engine, "ceo", monkeypatch=monkeypatch)
    hire = Call("call_tool", {"name": "hire_agent", "arguments": {"role": "Backend"}})
    crew.cast.ceo = in_order(Call("load_tools", {"subject": "Team"}), hire, "Hired.")
    await crew.start()
    await crew.say("hire somebody")
    await crew.heard("Hired.")
    first, *_, last = crew.requests("ceo")
    assert "hire_agent" not in first.tools and {"create_issue", "spawn_agent"} <= set(first.tools)
    assert (first.tools, first.system) == (last.tools, last.system)
    assert '"required":["role"]' in last.texts("result")[0] and await agents.named(crew.workspace, "backend")


async def test_a_sloppy_model_reaches_a_tool_or_is_told_how(crew):
    ways = [
        Call("read_team", {}),
        Call("read_team", {}),
        Call("git_log", {}),
        Call("git_status", {}),
        Call("call_tool", {"name": "record_decision", "arguments": '{"decision": "Tabs."}'}),
        Call("call_tool", {"name": "record_decision", "decision": "Spaces."}),
        Call("call_tool", {"name": "record_decision", "arguments": {"text": "Both."}}),
        Call("call_tool", {"name": "record_decision", "arguments": "not JSON"}),
        Call("call_tool", {"name": "run_command", "arguments": {"command": "true"}}),
        Call("load_tools", {"subject": "propose_plan"}),
        Call("load_tools", {"subject": "weather"}),
    ]
    crew.cast.ceo = in_order(*ways)
    await crew.start()
    await crew.say("go")
    await crew.heard("Done.")
    expected = ["ceo", "ceo", "First", "", "Logged", "Logged", "it takes decision", "one JSON object"]
    expected += ["no tool called run_command", "cancel_issue:", "issues, team"]
    results = crew.results("ceo")
    assert [words in result for words, result in zip(expected, results, strict=True)] == [True] * len(ways), results


@pytest.mark.parametrize("kind", tool_subjects.SUBJECTS)
def test_every_subject_names_tools_that_the_role_has(kind):
    named = {name for names in tool_subjects.SUBJECTS[kind].values() for name in names}
    assert named <= set(tool_registry.offered(kind, outside=False, is_ceo=kind == "manager"))


@pytest.mark.parametrize("engine", ["builtin", "claude"])
async def test_two_builders_differ_only_after_the_repositorys_guidance(crew, office, engine, monkeypatch):
    await put_on(crew, engine, "builder", monkeypatch=monkeypatch)
    crew.repository.commit({"AGENTS.md": "Always use tabs."})
    crew.cast.builder = lambda request: Call("ask_human", {"question": "Red?"}) if len(request.entries) < 2 else "."
    for wish in ("alpha", "beta"):
        await office.use("ceo", "create_issue", title=f"Add {wish}", description=wish, assignee="builder")
    await crew.start()
    await crew.ask("question", "builder-1")
    await crew.ask("question", "builder-2")
    one, other = (request.body for request in crew.requests("builder") if len(request.entries) == 1)
    if engine == "builtin":  # one message, of which a server caches the common beginning
        texts = [body["messages"][0]["content"] for body in (one, other)]
        shared, own = texts[0][: (end := texts[0].index("You are builder-"))], texts[0][end:]
        assert texts[1].startswith(shared)
    else:
        shared, own = one["system"][-2:]
        assert shared in other["system"]
    assert one["tools"] == other["tools"]
    assert "Always use tabs." in json.dumps(shared) and "You are builder-" in json.dumps(own)
    assert engine == "builtin" or "cache_control" in shared


@pytest.mark.parametrize("engine", ["builtin", "claude"])
async def test_the_ceo_forgets_long_results_only_once_the_cache_is_cold(crew, engine, monkeypatch):
    await put_on(crew, engine, "ceo", monkeypatch=monkeypatch)
    crew.repository.commit({"long.txt": "first line\n" + "filler\n" * 500 + "last line\n"})

    def reading(request):
        folder = request.system.partition("- shop: ")[2].split()[0]
        return [Thought("Pondering."), read(request, f"{folder}/long.txt"), Call("read_issues", {})]

    crew.cast.ceo = in_order(reading, "One.", "Two.", "Three.", "Four.")
    await crew.start()
    for answer in ("One.", "Two.", "Three.", "Four."):
        if answer == "Three.":
            await fetch("UPDATE conversation SET used = used - interval '1 day'")
        await crew.say("go on")
        await crew.heard(answer)
    warm, cold, later = crew.requests("ceo")[2:]
    assert "last line" in warm.texts("result")[0]
    long, short = cold.texts("result")
    assert "first line" in long and "last line" not in long and short == "There are no issues."
    assert cold.texts("assistant") == ["One.", "Two."]
    assert ("Pondering" in json.dumps(cold.body)) == (engine == "builtin")  # only Claude's thinking has to go
    assert later.texts("result") == cold.texts("result")


@pytest.mark.parametrize(("model", "is_kept"), [("anthropic/claude-opus", False), ("gpt-6", True), ("deepseek", True)])
def test_thinking_stays_with_old_calls_where_its_provider_wants_it_back(model, is_kept):
    answer = ModelResponse([ThinkingPart("Pondering."), TextPart("One.")], model_name=model)
    assert context_trim.drop_old_results([ModelRequest([ToolReturnPart("read_file", "x" * 2000)]), answer])
    assert bool(answer.thinking) == is_kept
