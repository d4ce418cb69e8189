"""Chat completions, refusing what OpenAI refuses: above all, tool calls and results that do not pair up."""

import itertools
import json
import re

from tests.fakes.model import PAUSE, Call, Entry, Failure, Request, Stop, Thought, arguments_of, decode_image, stop_of

FINISH = {Stop.LENGTH: "length", Stop.FILTER: "content_filter"}


def read(body):
    if not body.get("model") or not body.get("messages"):
        raise Failure(400, "model and messages are required")
    tools = [_short(tool["function"]["name"]) for tool in body.get("tools", [])]
    if len(set(tools)) < len(tools) or not all(re.fullmatch(r"[\w-]{1,64}", name) for name in tools):
        raise Failure(400, "Invalid tool names")
    system, entries, unanswered = [], [], {}
    for message in body["messages"]:
        role, text = message["role"], _text(message.get("content"))
        if role == "tool":
            if message["tool_call_id"] not in unanswered:
                raise Failure(400, "A message with role 'tool' must answer a preceding message with 'tool_calls'")
            entries.append(Entry("result", text, unanswered.pop(message["tool_call_id"])))
            continue
        _require_answers(unanswered)
        if message.get("content") is None and not message.get("tool_calls"):
            raise Failure(400, "Invalid value for 'content': expected a string, got null")
        if role in ("system", "developer"):
            system.append(text)
        elif text:
            entries.append(Entry(role, text))
        for call in message.get("tool_calls", []):
            unanswered[call["id"]] = _short(call["function"]["name"])
            entries.append(Entry("call", call["function"]["arguments"], unanswered[call["id"]]))
    _require_answers(unanswered)
    _require_what_the_model_does(body)
    return Request("\n".join(system), entries, tools, body, list(_images(body)))


def write(request, replies):
    stop = stop_of(replies)
    said = [_delta(each, stop) for each in replies if not isinstance(each, Call | Stop)]
    deltas = [{"role": "assistant", "content": ""}, *said]
    calls = [reply for reply in replies if isinstance(reply, Call)]
    full_names = {_short(name := tool["function"]["name"]): name for tool in request.body.get("tools", [])}
    for index, call in enumerate(calls):
        arguments = arguments_of(call, replies)
        name = full_names.get(call.name, call.name)
        # Like many local servers, this one uses the same ids in every answer.
        head = {"id": f"call_{index}", "type": "function", "function": {"name": name, "arguments": ""}}
        deltas.append({"tool_calls": [{"index": index, **head}]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": arguments}}]})
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} if delta else None for delta in deltas]
    reason = FINISH.get(stop, "tool_calls" if calls else "stop")
    closing = [{"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": None}]
    if request.tokens is not None and request.body.get("stream_options", {}).get("include_usage"):
        usage = {"prompt_tokens": request.tokens, "completion_tokens": 10, "total_tokens": request.tokens + 10}
        closing.append({"choices": [], "usage": usage})
    chunks += [] if stop is Stop.CLOSED else closing
    common = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": request.body["model"]}
    lines = [f"data: {json.dumps(common | chunk)}\n\n" if chunk else PAUSE for chunk in chunks]
    return "text/event-stream", "".join(lines) + ("" if stop is Stop.CLOSED else "data: [DONE]\n\n")


def _short(name):
    """opencode puts the name of the MCP server in front."""
    return name.removeprefix("team_")


def _delta(reply, stop):
    if isinstance(reply, Thought):
        return {"reasoning_content": reply.text}
    return {"refusal" if stop is Stop.REFUSAL else "content": reply} if isinstance(reply, str) else None


def _images(body):
    for message in body["messages"]:
        for part in message["content"] if isinstance(message.get("content"), list) else []:
            if part["type"] == "image_url":
                if message["role"] != "user":
                    raise Failure(400, "Image URLs are only allowed for messages with role 'user'")
                media_type, _, data = part["image_url"]["url"].removeprefix("data:").partition(";base64,")
                yield decode_image(data, media_type)


def _require_answers(unanswered):
    if unanswered:
        raise Failure(400, "A message with 'tool_calls' must be followed by a tool message for each 'tool_call_id'")


def _text(content):
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""


def _require_what_the_model_does(body):
    model, messages = body["model"].lower(), body["messages"]
    if "qwen3.5" in model and any(message["role"] == "system" for message in messages[1:]):
        raise Failure(400, "System message must be at the beginning.")
    if "gemini-3" in model:
        for message in itertools.takewhile(lambda each: each["role"] != "user", reversed(messages)):
            if message.get("tool_calls") and "extra_content" not in message["tool_calls"][0]:
                raise Failure(400, "Function call is missing a thought_signature in functionCall parts.")
