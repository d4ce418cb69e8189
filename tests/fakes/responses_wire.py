"""The Responses API, as Codex uses it. Tools lose their namespace, so scripts need not care."""

import json
import re
import threading
import uuid

from tests.fakes.model import PAUSE, Call, Entry, Failure, Request, Stop, Thought, arguments_of, decode_image, stop_of

TIMING = re.compile(r"^Wall time: .*\nOutput:\n?")
ASIDE = re.compile(r"<(turn_aborted|environment_context)>")
INCOMPLETE = {Stop.LENGTH: "max_output_tokens", Stop.FILTER: "content_filter"}


def read(body):
    system, entries, unanswered, images = [body.get("instructions", "")], [], {}, []
    for item in ({"type": "message"} | item for item in body["input"]):
        parts = _parts(item.get("content") or item.get("output") or [])
        text = "\n".join(part["text"] for part in parts if "text" in part)
        images += [_image(part["image_url"]) for part in parts if part["type"] == "input_image"]
        if item["type"] in ("function_call", "custom_tool_call"):
            unanswered[item["call_id"]] = item["name"]
            entries.append(Entry("call", item.get("arguments") or item.get("input", ""), item["name"]))
        elif item["type"] in ("function_call_output", "custom_tool_call_output"):
            if item["call_id"] not in unanswered:
                raise Failure(400, "No tool call found for function call output")
            entries.append(Entry("result", TIMING.sub("", text), unanswered.pop(item["call_id"])))
        elif item["type"] == "message" and item["role"] in ("system", "developer"):
            system.append(text)
        elif item["type"] == "message" and not ASIDE.match(text):
            entries.append(Entry(item["role"], text))
    if unanswered:
        raise Failure(400, "No tool output found for function call")
    return Request("\n".join(system), entries, list(_namespaces(body)), body, images)


def write(request, replies):
    response = {"id": f"resp_{uuid.uuid4().hex}", "created_at": 1, "model": request.body["model"], "output": []}
    events, message = [{"type": "response.created", "response": response}], None
    stop = stop_of(replies)
    kind, field = ("refusal", "refusal") if stop is Stop.REFUSAL else ("output_text", "text")
    for reply in [*(replies[:-1] if stop else replies), None]:
        if isinstance(reply, threading.Event):
            events.append(None)
        elif isinstance(reply, str):
            if message is None:
                message = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant"}
                events.append({"type": "response.output_item.added", "item": message | {"content": []}})
                message["content"] = [{"type": kind, field: ""}]
            message["content"][0][field] += reply
            events.append({"type": f"response.{kind}.delta", "item_id": message["id"], "delta": reply})
        else:
            items, message = [message, reply and _item(request, reply, replies)], None
            events += [{"type": "response.output_item.added", "item": item} for item in items[1:] if item]
            events += [{"type": "response.output_item.done", "item": item} for item in items if item]
    usage = request.tokens and {
        "input_tokens": request.tokens,
        "output_tokens": 10,
        "total_tokens": request.tokens + 10,
    }
    if stop is Stop.CLOSED:
        events.pop()
    elif stop in INCOMPLETE:
        events[-1]["item"] = events[-1]["item"] | {"status": "incomplete"}
        ending = {"status": "incomplete", "incomplete_details": {"reason": INCOMPLETE[stop]}, "usage": usage}
        events.append({"type": "response.incomplete", "response": response | ending})
    else:
        events.append({"type": "response.completed", "response": response | {"status": "completed", "usage": usage}})
    lines = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" if event else PAUSE for event in events]
    return "text/event-stream", "".join(lines)


def _item(request, reply: Call | Thought, replies):
    if isinstance(reply, Thought):
        summary = [{"type": "summary_text", "text": reply.text}]
        return {"type": "reasoning", "id": f"rs_{uuid.uuid4().hex}", "summary": summary}
    call = {"type": "function_call", "call_id": f"call_{uuid.uuid4().hex}", "name": reply.name}
    call["id"] = f"fc_{uuid.uuid4().hex}"
    if reply.name == "apply_patch":  # it takes free text
        return call | {"type": "custom_tool_call", "input": reply.arguments}
    namespace = _namespaces(request.body).get(reply.name)
    return call | {"arguments": arguments_of(reply, replies)} | ({"namespace": namespace} if namespace else {})


def _namespaces(body):
    """Each tool's, by its name. Newer models get their tools among the input."""
    offered = [*body.get("tools", []), *(tool for item in body["input"] for tool in item.get("tools", []))]
    return {
        tool.get("name", tool["type"]): group["name"] if "tools" in group else None
        for group in offered
        for tool in group.get("tools", [group])
    }


def _parts(content):
    return [{"type": "input_text", "text": content}] if isinstance(content, str) else content


def _image(url):
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return decode_image(data, media_type)
