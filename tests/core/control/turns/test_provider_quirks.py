"""What real providers do beside their common format, each as its documentation or public reports describe it."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from pydantic_ai.messages import ModelResponse, TextPart

from core.base.engines.builtin import gemini_schemas, stray_thoughts
from core.base.engines.builtin.bad_tool_calls import Corrections
from core.base.engines.common.error_text import Complaints
from core.base.engines.common.protocol import Account, BadLogin, Brief, Rejected, ToolSpec, Usage, UsageLimit
from core.base.engines.providers import claude_program, model_server, price_list
from core.team.limits import account_outages, failure_retries
from core.team.limits.usage import ModelCall
from core.team.turns import conversations
from tests.core.control.turns.test_provider_faults import waits
from tests.core.control.turns.test_providers import use
from tests.core.control.turns.test_turns import fails
from tests.engines import put_on
from tests.fakes import providers
from tests.fakes.model import Call, Failure, Raw
from tests.fakes.scripts import in_order

READ = ToolSpec("read_file", "", {"type": "object", "properties": {"path": {"type": "string"}}})


def stream(*deltas, reason="stop", model="scripted", **each):
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": reason}]
    chunks = [{"id": "c", "created": 1, "model": model, "choices": [{"index": 0, **one}], **each} for one in choices]
    return Raw("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n")


def call(call_id, name, arguments):
    return {"tool_calls": [{"index": 0, "id": call_id, "function": {"name": name, "arguments": arguments}}]}


async def talk(crew, *answers):
    for answer in answers:
        await crew.say("go on")
        await crew.heard(answer)


async def test_blank_replies_and_another_providers_ids_do_not_spoil_a_conversation_at_anthropic(crew, office):
    kimi = stream({"content": "\n\n"}, call("functions.read_issues:0", "read_issues", "{}"), reason="tool_calls")
    crew.cast.ceo = in_order(kimi, " ", [], "Still here.")
    await crew.start()
    await talk(crew, "nothing to say")
    await use(crew, office, "anthropic", "scripted")
    await crew.say("again")
    await crew.idle()
    await talk(crew, "Still here.")
    assert crew.results("ceo") == ["There are no issues."] and len(crew.model.requests) == 4


@pytest.mark.parametrize("engine", ["builtin", "claude"])
async def test_a_conversation_that_is_refused_begins_afresh_from_its_summary(crew, engine, monkeypatch):
    def refusing(request):
        if request.texts("assistant"):
            raise Failure(400, "messages.1.content.0: Input should be a valid dictionary")
        return "Afresh." if "Poison" in request.texts("user")[0] else "Poison"

    await put_on(crew, engine, "ceo", monkeypatch=monkeypatch)
    crew.cast.ceo = refusing
    await crew.start()
    await talk(crew, "Poison", "Afresh.")
    assert not await crew.events("trouble") and crew.model.requests[-1].last.text.endswith("go on")


async def test_a_refusal_that_has_another_cause_loses_no_conversation(crew):
    crew.cast.ceo = in_order("First", *[fails(400, "Your organization is disabled")] * 2, "Second")
    await crew.start()
    await talk(crew, "First", "organization is disabled", "Second")
    assert crew.model.requests[-1].texts("assistant") == ["First"]
    assert len(await conversations.of((await crew.agent("ceo")).id)) == 1


@pytest.mark.parametrize(
    ("said", "is_limit"),
    [
        ("API Error: Server is temporarily limiting requests (not your usage limit) · Rate limited", False),
        ("Quota exceeded for metric: generate_requests_per_minute. Please retry in 12s", False),
        ("Quota exceeded. Check your plan and billing details.", True),
        ("You're out of extra usage · resets 3pm", True),
        ("You're out of usage credits. /model to switch models.", True),
    ],
)
def test_a_throttle_is_told_from_a_usage_limit(said, is_limit):
    failure = Complaints("It", {}).of_request(said, 429)
    assert failure.passing and isinstance(failure, UsageLimit) == is_limit


@pytest.mark.parametrize("is_limit", [False, True])
async def test_on_a_claude_plan_only_a_limit_with_a_reset_parks_the_account(crew, is_limit, monkeypatch, tmp_path):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", crew.model.root)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", crew.model.key)
    reset = (datetime.now(UTC) + timedelta(hours=3)).replace(microsecond=0)
    limit = {"status": "rejected", "representative-claim": "five_hour", "reset": int(reset.timestamp())}
    crew.model.headers = {f"anthropic-ratelimit-unified-{name}": each for name, each in limit.items() if is_limit}
    crew.cast.ceo = fails(429, "Rate limited")
    await crew.start(engine="claude")
    await crew.say("go")
    await waits(crew, "ceo")
    until = [each.until for each in (await account_outages.of(crew.workspace)).values()]
    assert until == ([reset + account_outages.AFTER_THE_RESET] if is_limit else [])


async def test_retry_after_is_waited_for_quietly(crew):
    crew.model.headers, crew.cast.ceo = {"Retry-After": 100}, fails(429, "Rate limit reached")
    await crew.start()
    await crew.say("go")
    assert 10 < failure_retries.seconds_frozen(await waits(crew, "ceo")) <= 100 and not await crew.events("trouble")


@pytest.mark.parametrize(
    "refusal",
    [
        fails(429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000."),
        fails(400, "The input token count (134123) exceeds the maximum number of tokens allowed (131072)."),
        fails(400, "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)"),
    ],
)
async def test_a_request_that_can_never_pass_is_shortened(crew, refusal):
    crew.cast.ceo = lambda request: refusal(request) if len(request.last.text) > 30_000 else "It fits."
    await crew.start()
    await crew.say("words " * 10_000)
    await crew.heard("It fits.")


@pytest.mark.parametrize("content_type", ["application/json", "text/event-stream"])
@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ({"code": 402, "message": "Insufficient credits"}, "(Insufficient credits). Nothing is lost: the work on"),
        (
            {"type": "invalid_request_error", "message": "No such tier"},
            "(No such tier). Nothing is lost: the work waits",
        ),
    ],
)
async def test_an_error_with_the_status_200_is_shown_and_classed(crew, content_type, error, expected):
    body = json.dumps({"error": error})
    crew.cast.ceo = lambda request: Raw(body if "json" in content_type else f"data: {body}\n\n", content_type)
    await crew.start()
    await talk(crew, expected)


async def test_gemini_is_counted_once_at_its_price_and_its_parallel_calls_both_run(crew, office):
    model, usage = "models/gemini-2.5-pro", {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1030}
    both = [call("", "read_file", '{"path": "README.md"}'), call("", "read_file", '{"path": "notes.txt"}')]
    crew.cast.ceo = in_order(stream(*both, model=model, usage=usage), "Read both.")
    await use(crew, office, "", model)
    await crew.start()
    await talk(crew, "Read both.")
    readme, notes = crew.results("ceo")
    first = (await ModelCall.objects().order_by(ModelCall.id))[0]
    assert "# Shop" in readme and "three" in notes
    assert (first.input_tokens, first.output_tokens) == (1000, 30)
    assert first.usd and first.usd == pytest.approx(price_list.list_price(Usage("gemini-2.5-pro", 1000, 30)))


def test_geminis_bad_key_and_its_schemas():
    body = [{"error": {"code": 400, "message": "API key not valid. Please pass a valid API key."}}]
    assert isinstance(model_server.explain_status(Account(url="http://x/v1"), 400, body), BadLogin)
    tags = {"type": ["array", "null"], "default": None}
    schema = {"type": "object", "additionalProperties": False, "$defs": {"Loop": {"$ref": "#/$defs/Loop"}}}
    schema["properties"] = {"tags": tags, "loop": {"$ref": "#/$defs/Loop"}}
    assert gemini_schemas.function_of(ToolSpec("t", "", schema))["parameters"] == {
        "type": "object",
        "properties": {"tags": {"type": "array", "items": {"type": "string"}}, "loop": {"type": "string"}},
        "required": [],
    }
    assert "parameters" not in gemini_schemas.function_of(ToolSpec("t", "", {"type": "object", "properties": {}}))


@pytest.mark.parametrize(
    "refusal",
    [
        "Unrecognized request argument supplied: reasoning_effort",
        "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses instead.",
    ],
)
async def test_a_request_is_made_as_the_server_wants_it_and_only_the_first_is_refused(crew, office, refusal):
    answers = in_order("One", "Two")
    crew.cast.ceo = lambda request: (fails(400, refusal) if "reasoning_effort" in request.body else answers)(request)
    await use(crew, office, "", "scripted", "high")
    await crew.start()
    await talk(crew, "One", "Two")
    assert len(crew.model.requests) == 3
    assert crew.model.requests[-1].body.get("reasoning") == ({"effort": "high"} if "responses" in refusal else None)


async def test_effort_is_kept_after_a_refusal_that_only_mentions_reasoning(crew, office):
    crew.cast.ceo = in_order(*[fails(400, "An item of type 'reasoning' has no following item")] * 2, "Well")
    await use(crew, office, "", "scripted", "high")
    await crew.start()
    await talk(crew, "no following item", "Well")
    assert crew.model.requests[-1].body["reasoning_effort"] == "high"


async def test_a_chat_template_that_takes_one_system_message_gets_all_instructions_in_it(crew):
    providers.as_vllm(crew.model, 100_000)
    await crew.start(model="Qwen/Qwen3.5-27B")
    await talk(crew, "Heard")
    assert not crew.model.refused


async def test_gemini_gets_its_signatures_back_and_goes_on_from_a_call_that_has_none(crew):
    signed, signature = call("a", "read_issues", "{}"), {"google": {"thought_signature": "own"}}
    signed["tool_calls"][0]["extra_content"] = signature
    crew.cast.ceo = in_order(Call("read_issues", {}), stream(signed), "Done.")
    await crew.start(model="gemini-3-pro")
    await talk(crew, "Done.")
    calls = [each for message in crew.model.requests[-1].body["messages"] for each in message.get("tool_calls", [])]
    assert not crew.model.refused and calls[-1]["extra_content"] == signature


def test_gemini_keeps_properties_beside_alternatives_and_gets_nothing_empty():
    kind, free = {"$ref": "#/definitions/Kind"}, {"type": "object"}
    schema = {"type": "object", "properties": {"kind": kind, "free": free}, "anyOf": [{"required": ["kind"]}]}
    schema["definitions"] = {"Kind": {"enum": ["", "bug", None]}}
    assert gemini_schemas.function_of(ToolSpec("t", "", schema))["parameters"]["properties"] == {
        "kind": {"type": "string", "enum": ["bug"]},
        "free": {"type": "string", "description": "A JSON object."},
    }


def test_a_body_that_codex_passes_on_is_shown_in_words_and_classed():
    def failure(body):
        return Complaints("Codex", {}).of_request(json.dumps(body))

    invalid = failure({"error": {"type": "invalid_request_error", "message": "The content is not valid."}})
    assert isinstance(invalid, Rejected) and str(invalid) == "Codex could not answer (The content is not valid)."
    words = "The 'gpt-5.3' model is not supported when using Codex with a ChatGPT account"
    for body in ({"detail": words}, {"error": {"type": "invalid_request_error", "message": words}}):
        retired = failure(body)
        assert not isinstance(retired, Rejected) and str(retired).endswith(f"({words}). /model chooses another.")


async def test_an_openrouter_model_with_no_maker_is_refused_in_a_sentence(crew, office):
    await use(crew, office, "openrouter", "gpt-5")
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("its names begin with the maker")


async def test_openrouter_is_told_a_limit_on_the_answer(crew, office):
    await use(crew, office, "openrouter", "openai/gpt-5")
    await crew.start()
    await talk(crew, "Heard")
    assert crew.model.requests[-1].body["max_tokens"] == 16_384


async def test_a_local_model_with_a_hosted_ones_name_has_no_list_price(crew):
    providers.as_vllm(crew.model, 100_000)
    await crew.start(model="deepseek-chat")
    await talk(crew, "Heard")
    assert [each.usd for each in await ModelCall.objects()] == [None]


async def test_claude_code_signs_in_as_the_users_own_settings_say(crew, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {tmp_path}/hooked"}]}]}
    helper = f"pwd > {tmp_path}/where; echo {crew.model.key}"
    own = {"apiKeyHelper": helper, "env": {"ANTHROPIC_BASE_URL": crew.model.root, "OTHER": "x"}, "hooks": hooks}
    (tmp_path / "settings.json").write_text(json.dumps(own))
    env = claude_program.claude_environment(crew.settings)
    assert env["ANTHROPIC_BASE_URL"] == crew.model.root and "OTHER" not in env
    assert await claude_program.claude_login(crew.settings)
    await crew.start(engine="claude")
    await talk(crew, "Heard")
    assert (tmp_path / "where").read_text().strip() == env["HOME"] and not (tmp_path / "hooked").exists()


@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        ("<tool_call><function=read_file><parameter=path>a</parameter></function></tool_call>", True),
        ("Let me look. <tool_call>read_file<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>", True),
        ('[TOOL_CALLS]read_file[ARGS]{"path": "a"}', True),
        ('<|python_tag|>{"name": "read_file", "parameters": {"path": "a"}}', True),
        ('{"type": "function", "name": "read_file", "parameters": {"path": "a"}}', True),
        ('<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{"path": "a"}', True),
        ("<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0", True),
        ('<minimax:tool_call><invoke name="read_file">', True),
        ('<|channel|>commentary to=functions.read_file<|message|>{"path": "a"}', True),
        ('[read_file(path="a")]', True),
        ('```tool_code\nprint(read_file(path="a"))\n```', True),
        ("```xml\n<tool_call><function=read_file></function></tool_call>\n```", True),
        ("Qwen writes `<tool_call>` before a call.", False),
        ("The parser takes:\n```\n<function=read_file>\n```", False),
        ('{"name": "shop", "version": "1.0.0"}', False),
    ],
)
def test_a_call_that_is_written_as_text_is_known(text, is_call):
    corrections = Corrections(Brief("", "", [READ], views=None, memory=[], turn=None))
    assert corrections.is_call_as_text(ModelResponse([TextPart(text)])) == is_call


async def test_reasoning_in_the_text_does_not_reach_the_person(crew):
    crew.cast.ceo = in_order(["pondering</think>", Call("read_issues", {})], ["thinking aloud</th", "ink>All is well."])
    await crew.start()
    await talk(crew, "All is well.")
    assert [event.text for event in await crew.events("reply")] == ["All is well."]
    assert "pondering" not in json.dumps(crew.model.requests[-1].body)
    assert stray_thoughts.after_them("It ends with `</think>`, or:\n```\n</think>\n```") is None
