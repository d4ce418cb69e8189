"""The work that is priced: a small shop, what is asked of it, and a model that makes the same calls for everyone."""

import re
from dataclasses import dataclass

from tests.fakes import scripts
from tests.fakes.model import Call

CHECK = "sh check.sh"
SETTINGS = {"PAGE_SIZE": 20, "RETRIES": 3, "TIMEOUT": 30, "CART_DAYS": 14, "WORKERS": 2}
_RULE = '''def price_of_{0}(items):
    """What the items cost under rule {0}, in cents."""
    total = sum(item.cents * item.count for item in items)
    return total - total * {0} // 100


'''
FILES = {
    "README.md": "# Shop\n",
    "check.sh": "! grep -v '^[A-Z_]* = [0-9]*$' shop/settings.py && echo 'The settings are sound.'\n",
    "shop/settings.py": "".join(f"{name} = {value}\n" for name, value in SETTINGS.items()),
    "shop/prices.py": "".join(map(_RULE.format, range(100))),
}


@dataclass(frozen=True)
class Wish:
    text: str
    answer: str
    setting: str = ""
    """The one that it changes."""
    reads: str = ""
    """The file that answers it."""


def change(setting):
    return Wish(f"Double {setting} in shop/settings.py.", f"On it: {setting} will be doubled.", setting=setting)


ONE_CHANGE = [change("PAGE_SIZE")]
A_DAY = [
    change("PAGE_SIZE"),
    Wish("How are prices worked out?", "Each rule takes its percentage off the total.", reads="shop/prices.py"),
    change("RETRIES"),
    Wish("What was merged today?", "Two settings were doubled."),
    change("TIMEOUT"),
    Wish("How long is a cart kept?", "For 14 days.", reads="shop/settings.py"),
    change("CART_DAYS"),
    Wish("Is anything waiting for me?", "Nothing is."),
    change("WORKERS"),
    Wish("Thanks, that is all for today.", "Good night."),
]


def answer(request):
    """Whoever is asked again after its last call says so in a few words, as models do."""
    done = [entry for entry in scripts.since_mail(request) if entry.role == "result"]
    if "submit_review" in request.tools:
        calls = [Call("submit_review", {"verdict": "approve", "comment": "It does what was asked."})]
        return calls[0] if not done else "Approved."
    mail = request.texts("user")[-1]
    wish = next((each for each in A_DAY if each.text in mail), None)
    if wish is None:
        return "It is merged."
    if wish.reads:
        calls = [scripts.read(request, _path(request, wish.reads))]
    elif wish.setting:
        calls = _filing(request, wish, done) if "create_issue" in request.tools else _building(request, wish)
    else:
        calls = []
    return calls[len(done)] if len(done) < len(calls) else wish.answer


def _filing(request, wish, done):
    """In the way that the instructions teach."""
    issue = {"title": f"Double {wish.setting}", "description": wish.text}
    if "`reply`" in request.system:
        return [Call("create_issue", issue | {"assignee": "builder", "reply": wish.answer})]
    number = int(re.search(r"#(\d+)", done[0].text)[1]) if done else 0
    return [Call("create_issue", issue), Call("spawn_agent", {"role": "builder", "task": "Do it.", "issue": number})]


def _building(request, wish):
    path, value = _path(request, "shop/settings.py"), SETTINGS[wish.setting]
    old, new = f"{wish.setting} = {value}", f"{wish.setting} = {value * 2}"
    if "Edit" in request.tools:
        edit = Call("Edit", {"file_path": path, "old_string": old, "new_string": new})
    else:
        edit = Call("edit_file", {"path": path, "old": old, "new": new})
    handing_in = [scripts.submit(f"Doubles {wish.setting}.")] if "submit_work" in request.tools else []
    return [scripts.read(request, path), edit, scripts.run(request, CHECK), *handing_in]


def _path(request, path):
    """Claude Code's tools want a whole one."""
    if "read_file" in request.tools:
        return path
    folder = re.search(r": (\S+) \(your working folder\)|orking directory: ([^\s\\]+)", str(request.body))
    return f"{folder[1] or folder[2]}/{path}"
