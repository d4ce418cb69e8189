"""An ACP agent with tools of its own and no model, run as a program. The last `do:` word of a prompt says what it does.

Its conversations are files in the folder that it is given, a line for each prompt.
"""

import json
import queue
import re
import subprocess
import sys
import threading
import urllib.request
import uuid
from pathlib import Path

FOLDER = Path(sys.argv[1])
OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
MODELS = {"id": "m", "name": "Model", "category": "model", "type": "select", "currentValue": "small"} | {
    "options": [{"value": name, "name": name} for name in ("small", "large")]
}
answers, cancelled, printing, team = queue.Queue(), threading.Event(), threading.Lock(), {}


class Failed(Exception):
    pass


def send(**message):
    with printing:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **details):
    send(method="session/update", params={"sessionId": team["session"], "update": {"sessionUpdate": kind, **details}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def ask(method, **params):
    send(id=uuid.uuid4().hex, method=method, params={"sessionId": team["session"], **params})
    return answers.get()


def use(title, kind, act):
    update("tool_call", toolCallId=(call := uuid.uuid4().hex), title=title, kind=kind, status="pending")
    leave = ask("session/request_permission", toolCall={"toolCallId": call}, options=OPTIONS)["outcome"]
    result = act() if leave.get("optionId") == "allow_once" else None
    update("tool_call_update", toolCallId=call, status="completed" if result else "failed")
    return result


def read_issues():
    headers = {each["name"]: each["value"] for each in team["headers"]}
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read_issues", "arguments": {}}}
    request, results = urllib.request.Request(team["url"], json.dumps(call).encode(), headers), queue.Queue()
    threading.Thread(target=lambda: results.put(json.load(urllib.request.urlopen(request))), daemon=True).start()
    while results.empty():
        if cancelled.wait(0.01):
            return None
    return results.get()["result"]["content"][0]["text"]


def prompt(params):
    text = params["prompt"][0]["text"]
    with (FOLDER / team["session"]).open("a") as conversation:
        print(json.dumps(text), file=conversation)
    cancelled.clear()
    match [None, *re.findall(r"do:(\w+)", text)][-1]:
        case "issues":
            while (FOLDER / "wait").exists():
                cancelled.wait(0.01)
            say(use("read_issues (team MCP Server)", "other", read_issues) or "")
        case "shell":  # like opencode, it ends its turn when it is refused
            use("team_read_issues", "execute", lambda: (FOLDER / "ran").write_text("ran"))
        case "circles":
            while not cancelled.wait(0.01):
                for kind, status in (("tool_call", "pending"), ("tool_call_update", "completed")):
                    update(kind, toolCallId="own", title="Think", status=status)
        case "ask":
            form = {"type": "object", "properties": {"colour": {"type": "string", "enum": ["Red", "Blue"]}}}
            say(str(ask("elicitation/create", mode="form", message="Which colour?", requestedSchema=form)))
        case "long":
            say("start " + "x" * 5_000_000 + " end")
        case "children":
            subprocess.Popen(["sleep", re.search(r"602\.\d+", text)[0]], start_new_session=True)
            threading.Event().wait()
        case "max_tokens" | "max_turn_requests" | "refusal" as reason:
            say("It is safe to delete")
            return {"stopReason": reason}
        case "silent":
            say(use("read_issues (team MCP Server)", "other", read_issues) or "")
            return {"stopReason": "end_turn"}
        case "spent":  # as Codex's adapter says it
            raise Failed(-32603, "Internal error", {"message": "You've hit your usage limit."})
        case "unavailable":  # as Gemini's program says it
            raise Failed(503, "The service is currently unavailable.")
        case "signedout":
            raise Failed(-32000, "Authentication required")
        case _:
            say(f"prompt {len((FOLDER / team['session']).read_text().splitlines())} on {MODELS['currentValue']}")
    paid = 0.25 * len((FOLDER / team["session"]).read_text().splitlines())
    update("usage_update", used=110, size=100_000, cost={"amount": paid, "currency": "USD"})
    usage = {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110}
    return {"stopReason": "cancelled" if cancelled.is_set() else "end_turn", "usage": usage}


def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": 1, "agentCapabilities": {"loadSession": True, "mcpCapabilities": {"http": True}}}
    if method == "session/prompt":
        return prompt(params)
    if method == "session/set_config_option":
        MODELS["currentValue"] = params["value"]
        return {"configOptions": [MODELS]}
    team.update(params["mcpServers"][0], session=params.get("sessionId") or f"session-{uuid.uuid4().hex}")
    if method == "session/load":
        if not (FOLDER / team["session"]).exists():
            raise Failed(-32002, "Resource not found")
        say("replayed")
    return {"sessionId": team["session"], "configOptions": [MODELS]}


def serve(request):
    try:
        send(id=request["id"], result=answer(request["method"], request["params"]))
    except Failed as failed:
        send(id=request["id"], error=dict(zip(("code", "message", "data"), failed.args, strict=False)))


print("A banner that is not JSON", flush=True)
for message in map(json.loads, sys.stdin):
    if "method" not in message:
        answers.put(message.get("result"))
    elif "id" in message:
        threading.Thread(target=serve, args=(message,), daemon=True).start()
    elif message["method"] == "session/cancel":
        cancelled.set()
