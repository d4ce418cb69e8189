"""The Messages API, as Claude Code uses it. Tool names lose their `mcp__server__` prefix, so scripts need not care."""

import json
import uuid

from tests.fakes.model import Call, Entry, Failure, Request


def read(body):
    entries, unanswered = [], {}
    for message in body["messages"]:
        expected = set(unanswered) if message["role"] == "user" else set()
        for block in _blocks(message["content"]):
            if block["type"] == "text" and message["role"] in ("user", "assistant"):
                entries.append(Entry(message["role"], block["text"]))
            elif block["type"] == "tool_use":
                unanswered[block["id"]] = _short(block["name"])
                entries.append(Entry("call", json.dumps(block["input"]), _short(block["name"])))
            elif block["type"] == "tool_result":
                if block["tool_use_id"] not in unanswered:
                    raise Failure(400, "unexpected `tool_use_id` found in `tool_result` blocks")
                entries.append(Entry("result", _text(block.get("content", "")), unanswered.pop(block["tool_use_id"])))
        if expected & set(unanswered):
            raise Failure(400, "`tool_use` ids were found without `tool_result` blocks immediately after")
    return Request(_text(body.get("system", "")), entries, [_short(t["name"]) for t in body.get("tools", [])], body)


def write(request, replies):
    full_names = {_short(tool["name"]): tool["name"] for tool in request.body.get("tools", [])}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
    usage = {"input_tokens": 100, "output_tokens": 1}
    events = [{"type": "message_start", "message": message | {"model": request.body["model"], "usage": usage}}]
    for index, reply in enumerate(replies):
        if isinstance(reply, Call):
            name = full_names.get(reply.name, reply.name)
            block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    reason = "tool_use" if any(isinstance(reply, Call) for reply in replies) else "end_turn"
    events.append({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}})
    events.append({"type": "message_stop"})
    return "text/event-stream", "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content):
    return "\n".join(block.get("text", "") for block in _blocks(content))


def _short(name):
    return name.rpartition("__")[2]
