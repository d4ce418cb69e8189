"""Scripts for the model server. They decide from the conversation alone, so they work across kills and engines."""

import json
import re

from tests.fakes.model import Call

WISH = re.compile(r"please add (\w+)")
PING = re.compile(r"ping-\d+")


def role_of(request):
    marks = {"spawn_agent": "ceo", "submit_work": "builder", "submit_review": "reviewer"}
    return next((role for tool, role in marks.items() if tool in request.tools), "scout")


def write(request, path, content):
    if "write_file" in request.tools:
        return Call("write_file", {"path": path, "content": content})
    folder = re.search(r": (\S+) \(your working folder\)", request.system)[1]
    return Call("Write", {"file_path": f"{folder}/{path}", "content": content})


def read(request, path):
    if "read_file" in request.tools:
        return Call("read_file", {"path": str(path)})
    return Call("Read", {"file_path": str(path)})


def run(request, command):
    return Call("run_command" if "run_command" in request.tools else "Bash", {"command": command})


def in_background(request, command):
    call = run(request, command)
    return Call(call.name, {"command": command, "run_in_background" if call.name == "Bash" else "background": True})


def submit(summary="Adds the file."):
    return Call("submit_work", {"summary": summary})


def results(request, tool):
    """The arguments and result of each answered call of `tool`."""
    calls = [json.loads(text) for text in request.texts("call", tool)]
    return list(zip(calls, request.texts("result", tool), strict=False))


def wish_of(request):
    return WISH.search("\n".join(request.texts("user")))[1]


def since_mail(request, marker=""):
    """The entries after the last mail that holds `marker`."""
    marks = [index for index, entry in enumerate(request.entries) if entry.role == "user" and marker in entry.text]
    return request.entries[marks[-1] + 1 :] if marks else request.entries


def in_order(*replies):
    """Gives the next reply to each request, and then "Done.". A reply may be a function of the request."""
    left = list(replies)

    def script(request):
        reply = left.pop(0) if left else "Done."
        return reply(request) if callable(reply) else reply

    return script


def for_each_mail(*lists):
    """Answers each mail with the next list of calls, all at once, whether or not it comes in a new turn."""
    left = list(lists)

    def script(request):
        if request.last.role != "user" or not left:
            return "Done."
        return [call(request) if callable(call) else call for call in left.pop(0)]

    return script


def ceo(request):
    """Files and staffs an issue for each "please add X", and names each ping that it has not answered yet."""
    for wish in dict.fromkeys(WISH.findall("\n".join(request.texts("user")))):
        filed = [r for a, r in results(request, "create_issue") if a["title"] == f"Add {wish}" and re.search(r"#\d", r)]
        if not filed:
            return Call("create_issue", {"title": f"Add {wish}", "description": f"please add {wish}"})
        number = int(re.search(r"#(\d+)", filed[-1])[1])
        if not any(a.get("issue") == number and "builder-" in r for a, r in results(request, "spawn_agent")):
            return Call("spawn_agent", {"role": "builder", "task": "Build it.", "issue": number})
    answers = [i for i, entry in enumerate(request.entries) if entry.role == "assistant" and "Heard" in entry.text]
    fresh = "\n".join(entry.text for entry in request.entries[answers[-1] if answers else 0 :] if entry.role == "user")
    return " ".join(["Heard", *PING.findall(fresh), *re.findall(r"#\d+ .* is (?:done|stuck)", fresh)])


def builder(request):
    """Writes X.txt and submits it."""
    wish = wish_of(request)
    if not any(re.search("Wrote|created|updated", text) for text in request.texts("result")):
        return write(request, f"{wish}.txt", f"{wish}\n")
    since = [entry.text for entry in since_mail(request, "submit_work again") if entry.role == "result"]
    return "Done." if any("ubmitted" in text for text in since) else submit(f"Adds {wish}.txt.")


def reviewer(request):
    since = [entry.text for entry in since_mail(request, "Review commit") if entry.role == "result"]
    if any("verdict" in text for text in since):
        return "Done."
    return Call("submit_review", {"verdict": "approve", "comment": "Reads well."})


class Cast:
    """A script for each role. Assign to one to change how that role behaves."""

    def __init__(self):
        self.ceo, self.builder, self.reviewer = ceo, builder, reviewer
        self.scout = lambda request: "The answer is 42."

    def __call__(self, request):
        return getattr(self, role_of(request))(request)
