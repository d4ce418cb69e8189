"""The Messages API, as Claude Code uses it. Tool names lose their `mcp__server__` prefix, so scripts need not care."""

import json
import re
import threading
import uuid

from tests.fakes.model import PAUSE, Call, Entry, Failure, Request, Stop, Thought, arguments_of, decode_image, stop_of

REMINDER = re.compile(r"\s*<system-reminder>(.*?)</system-reminder>\s*", re.DOTALL)
MID_TURN = re.compile(r"sent a new message while you were working:\n(.*?)\n\nThis is how Claude Code", re.DOTALL)
FILLER = ("", "No response requested.")
REASONS = {Stop.LENGTH: "max_tokens", Stop.FILTER: "refusal", Stop.REFUSAL: "refusal"}


def read(body):
    entries, unanswered = [], {}
    for message in body["messages"]:
        expected = set(unanswered) if message["role"] == "user" else set()
        for block in _blocks(message["content"]):
            if block["type"] == "text":
                if not block["text"].strip():
                    raise Failure(400, "messages: text content blocks must contain non-whitespace text")
                text = "" if message["role"] == "system" else REMINDER.sub("", block["text"])
                entries += [Entry(message["role"], text)] if text not in FILLER else _mail(block["text"])
            elif block["type"] == "tool_use":
                if not re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]):
                    raise Failure(400, "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'")
                unanswered[block["id"]] = _short(block["name"])
                entries.append(Entry("call", json.dumps(block["input"]), _short(block["name"])))
            elif block["type"] == "tool_result":
                if block["tool_use_id"] not in unanswered:
                    raise Failure(400, "unexpected `tool_use_id` found in `tool_result` blocks")
                text = _text(block.get("content", ""))
                entries.append(Entry("result", REMINDER.sub("", text), unanswered.pop(block["tool_use_id"])))
                entries += _mail(text)
        if expected & set(unanswered):
            raise Failure(400, "`tool_use` ids were found without `tool_result` blocks immediately after")
    tools = [_short(tool["name"]) for tool in body.get("tools", [])]
    return Request(_text(body.get("system", "")), entries, tools, body, list(_images(body["messages"])))


def write(request, replies):
    full_names = {_short(tool["name"]): tool["name"] for tool in request.body.get("tools", [])}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
    stop, output = stop_of(replies), 0 if request.tokens is None else 10  # a server that does not count gives zeros
    usage = {"input_tokens": request.tokens or 0, "output_tokens": min(output, 1)}
    events = [{"type": "message_start", "message": message | {"model": request.body["model"], "usage": usage}}]
    index = -1
    for reply in replies[:-1] if stop else replies:
        if isinstance(reply, threading.Event):
            events.append(None)
            continue
        index += 1
        if isinstance(reply, Thought):
            block = {"type": "thinking", "thinking": "", "signature": "signed"}
            delta = {"type": "thinking_delta", "thinking": reply.text}
        elif isinstance(reply, Call):
            name = full_names.get(reply.name, reply.name)
            block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": arguments_of(reply, replies)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    reason = "tool_use" if any(isinstance(reply, Call) for reply in replies) else "end_turn"
    delta = {"stop_reason": REASONS.get(stop, reason)}
    events += [{"type": "message_delta", "delta": delta, "usage": {"output_tokens": output}}, {"type": "message_stop"}]
    events = events[:-3] if stop is Stop.CLOSED else events
    lines = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" if event else PAUSE for event in events]
    return "text/event-stream", "".join(lines)


def _images(blocks):
    for block in blocks:
        if block.get("type") == "image":
            yield decode_image(block["source"]["data"], block["source"]["media_type"])
        elif isinstance(block.get("content"), list):
            yield from _images(block["content"])


def _mail(text):
    """Claude Code wraps what arrives mid-turn in words of its own, in a place that depends on the model."""
    return [Entry("user", mail) for mail in MID_TURN.findall(text)]


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content):
    return "\n".join(block.get("text", "") for block in _blocks(content))


def _short(name):
    return name.rpartition("__")[2]
