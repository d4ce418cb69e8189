import asyncio
import json
import re
import threading

import pytest

from core.base.engines.common import token_sizes
from core.base.engines.common.protocol import Account
from core.base.engines.providers import context_window
from core.base.engines.providers.context_window import Served
from core.base.engines.providers.server_queue import Queues
from core.base.store.database import fetch
from core.control.actions.admin import account_acts
from core.control.actions.admin.account_acts import AccountEdit
from core.control.actions.issues import issue_spawn
from core.team.turns import conversations
from core.team.turns.leases import Turn
from tests.bot.chat.conversation_waits import seen
from tests.conftest import MODEL_KEY
from tests.crew import ANN
from tests.fakes import providers, scripts
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, run
from tests.local import llama as real
from tests.waiting import eventually


@pytest.mark.parametrize(
    ("dress", "window", "expected"),
    [
        (providers.as_ollama, 4096, Served("ollama", 4096)),
        (providers.as_lm_studio, 8192, Served("lmstudio", 8192)),
        (providers.as_lm_studio, 0, Served("lmstudio", 0)),
        (providers.as_vllm, 32_768, Served("vllm", 32_768)),
        (lambda server, window: providers.listing(server, context_length=window), 200_000, Served("", 200_000)),
        (lambda server, window: providers.listing(server, context_length=window), "large", Served("", 0)),
    ],
)
async def test_the_window_in_force_is_read_from_each_kind_of_server(model, dress, window, expected):
    dress(model, window)
    assert await context_window.examine(Account(url=model.url, key=MODEL_KEY, model="scripted")) == expected
    assert model.requests == []


async def use(crew, office, provider, model, words=""):
    account = Account("hosted", "builtin", provider, crew.model.url, MODEL_KEY, model=model)
    await account_acts.add(crew.owner, crew.settings, account)
    await office.command(f"/model ceo hosted {words}")


async def test_anthropics_own_api_gets_caching_and_a_conversation_that_began_elsewhere(crew, office):
    crew.cast.ceo = in_order(*[Call("read_issues", {})] * 2, "First", Call("read_issues", {}), "Second")
    providers.listing(crew.model, max_input_tokens=200_000)
    await crew.start()
    await crew.say("one")
    await crew.heard("First")
    await use(crew, office, "anthropic", "scripted", "high")
    await crew.say("two")
    await crew.heard("Second")
    request = crew.model.requests[-1]
    assert (request.body["cache_control"], request.body["output_config"]) == ({"type": "ephemeral"}, {"effort": "high"})
    blocks = [block for message in request.body["messages"] for block in message["content"]]
    assert len({block["id"] for block in blocks if block["type"] == "tool_use"}) == 3
    assert "You are ceo" in request.system and "200,000 tokens" in await office.command("/model")


async def test_openai_is_asked_through_its_responses_api_to_store_nothing(crew, office):
    crew.cast.ceo = in_order(Call("read_issues", {}), "Done here")
    await use(crew, office, "openai", "scripted", "low")
    await crew.start()
    await crew.say("one")
    await crew.heard("Done here")
    request = crew.model.requests[-1]
    assert (request.body["store"], request.body["reasoning"]) == (False, {"effort": "low"})
    assert request.texts("result") == ["There are no issues."] and "You are ceo" in request.system


async def test_openrouter_is_told_what_a_claude_model_should_cache(crew, office):
    crew.cast.ceo = in_order(Call("read_issues", {}), "Done here")
    await use(crew, office, "openrouter", "anthropic/claude-sonnet-4.5", "low")
    await crew.start()
    await crew.say("one")
    await crew.heard("Done here")
    body = crew.model.requests[-1].body
    assert json.dumps(body["messages"]).count("cache_control") == 2 and body["reasoning_effort"] == "low"


async def test_a_queue_lets_in_so_many_and_a_person_first():
    queues, order = Queues(), []
    urls = ["http://localhost:1/v1", "http://127.0.0.1:1/v1", "http://127.0.0.1:1/v1", "http://[::1]:1/v1"]
    tickets = [queues.ticket(url, 1, for_person=number == 3) for number, url in enumerate(urls)]

    async def request(number):
        try:
            await tickets[number].take()
            order.append(number)
            await asyncio.sleep(0)
        finally:
            tickets[number].leave()

    await tickets[0].take()
    waiting = [asyncio.create_task(request(number)) for number in (1, 2, 3)]
    await queues.ticket("http://localhost:2/v1", 1, for_person=False).take()
    await asyncio.sleep(0)
    waiting[0].cancel()
    await asyncio.wait(waiting[:1])
    assert order == []
    tickets[0].leave()
    await asyncio.wait(waiting)
    assert order == [3, 2]


@pytest.mark.parametrize("at_once", [0, 2])
async def test_a_local_server_gets_one_request_at_a_time_and_the_wait_is_no_silence(crew, at_once):
    inside, most, never = [], [0], threading.Event()

    def slow(request):
        inside.append(request)
        most[0] = max(most[0], len(inside))
        never.wait(0.9)
        inside.pop()
        return "Found it."

    providers.as_vllm(crew.model, 100_000)
    await account_acts.change(crew.owner, crew.settings, "builtin", AccountEdit(at_once=at_once))
    await (await crew.agent("ceo")).change(paused_by="person")
    crew.cast.scout = slow
    for _ in range(4):
        await issue_spawn.spawn(crew.owner, crew.home, "scout", "Look.", None, crew.settings)
    await crew.start(silent_seconds="2.5")
    await eventually(lambda: fetch("SELECT FROM turn WHERE outcome = 'answered' OFFSET 3"))
    assert most == [at_once or 1] and await Turn.count() == 4


def reckoned(request):
    return token_sizes.tokens_in(
        request.system + json.dumps(request.body["tools"]) + "".join(e.text for e in request.entries)
    )


async def test_in_16k_a_builder_pages_through_long_output_and_no_request_overflows(crew):
    crew.repository.commit({"AGENTS.md": "Use tabs. " * 9000, "big.py": "".join(f"x{n} = {n}\n" for n in range(9000))})
    providers.as_ollama(crew.model, 16_384)

    def read_on(request):
        text, start = re.search(r"read_on with text=(\d+) and start=(\d+)", request.last.text).groups()
        return Call("read_on", {"text": text, "start": start})

    pages = [Call("read_file", {"path": "big.py", "start_line": 1 + 400 * n}) for n in range(12)]
    long_file = Call("write_file", {"path": "alpha.txt", "content": "alpha " * 9000})
    crew.cast.builder = in_order(
        lambda r: run(r, "seq -f 'line %g' 1500"), read_on, read_on, *pages, long_file, scripts.submit()
    )
    await crew.start()
    await crew.to_card("alpha")
    requests = crew.requests("builder")
    shown = "".join(request.last.text for request in requests[1:4])
    assert "line 750" not in requests[1].last.text and all(f"line {n}\n" in shown for n in (1, 750, 1200, 1499))
    assert "Read on with start_line=" in requests[4].last.text and "read_on" not in requests[4].last.text
    assert max(map(reckoned, crew.model.requests)) < 16_384 - 1500
    assert "was left out" in requests[-1].texts("user")[0]
    assert requests[-1].texts("user")[0].endswith(requests[0].last.text)
    assert len({request.system for request in requests}) == 1


async def test_in_16k_the_ceo_keeps_all_its_tools_through_a_long_conversation(crew):
    crew.repository.commit({"AGENTS.md": "Use tabs. " * 9000})
    providers.as_ollama(crew.model, 16_384)
    crew.cast.ceo = lambda request: f"Heard {request.last.text[-7:]}"
    await crew.start()
    for number in range(10, 22):
        await crew.say("some words " * 250 + f"ping-{number}")
        await crew.heard(f"Heard ping-{number}")
    last = crew.model.requests[-1]
    assert max(map(reckoned, crew.model.requests)) < 16_384 - 1500 and "propose_team" in json.dumps(last.body["tools"])
    assert "Heard ping-10" in last.texts("user")[0] and "Heard ping-20" in last.texts("assistant")


async def test_a_window_too_small_to_work_in_is_said_and_nothing_is_sent_to_be_cut(crew):
    providers.as_ollama(crew.model, 2048)
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("The window of scripted is 2,048 tokens")
    assert crew.model.requests == []


async def test_a_real_llama_server_answers_a_chat_message(crew, chat, llama):
    await crew.start(model=real.NAME, model_url=llama, model_key="")
    chat.say(ANN, "What is the capital of France?")
    await seen(chat, ANN, "Paris")
    await crew.idle()
    [conversation] = await conversations.of((await crew.agent("ceo")).id)
    assert conversation.window_tokens == real.WINDOW and 500 < conversation.tokens < real.WINDOW
