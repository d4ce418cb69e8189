import pytest

from bot.cli.evaluation import tasks
from core.base.sandbox.runner import Command, Runner
from core.base.sandbox.views import Views
from tests.fakes.model import Call, Failure
from tests.fakes.scripts import role_of, submit, write

SOLUTIONS = {
    "bug": {
        "paging.py": """
def page_count(total, size):
    return max(1, -(-total // size))
def page(items, number, size):
    if not 1 <= number <= page_count(len(items), size):
        raise ValueError(number)
    return items[(number - 1) * size : number * size]
""",
        "listing.py": """
from paging import page, page_count
def render(items, number, size=10):
    return "\\n".join([*page(items, number, size), f"Page {number} of {page_count(len(items), size)}"])
""",
    },
    "feature": {
        "todo.py": """
import storage
def main(arguments, path):
    items, (command, *rest) = storage.load(path), arguments
    live = [item for item in items if not item.get("removed")]
    if command == "list":
        return "\\n".join(f"{item['id']} {item['text']}" for item in live)
    if command == "add":
        storage.save(path, [*items, {"id": len(items) + 1, "text": rest[0]}])
        return f"Added {len(items) + 1}"
    for item in live:
        if item["id"] == int(rest[0]):
            item["removed"] = True
            storage.save(path, items)
            return f"Removed {rest[0]}"
    return f"No item {rest[0]}"
"""
    },
    "parser": {
        "duration.py": """
import re
def parse_duration(text):
    found = re.fullmatch("".join(f"(?:([0-9]+){unit} *)?" for unit in "dhms"), text.lower() + "s" * text.isdigit())
    if not (text and found):
        raise ValueError(text)
    return sum(int(count or 0) * size for count, size in zip(found.groups(), (86400, 3600, 60, 1)))
"""
    },
    "refactor": {
        "money.py": "def format_cents(cents): return '-' * (cents < 0) + f'${abs(cents) / 100:,.2f}'",
        "cart.py": "import money\ndef summary(all): return f'{len(all)} items: {money.format_cents(sum(all))}'",
        "invoice.py": """
from money import format_cents
def lines(prices, discount=0):
    rows = [*prices.items(), *[("discount", -discount)] * bool(discount), ("total", sum(prices.values()) - discount)]
    return [f"{name} {format_cents(cents)}" for name, cents in rows]
""",
        "receipt.py": """
from money import format_cents
def text(due, paid):
    return f"Paid {format_cents(paid)}, change {format_cents(paid - due)}"
""",
    },
}


@pytest.mark.parametrize("name", tasks.every())
async def test_a_task_begins_green_fails_its_hidden_checks_and_can_be_solved(name, tmp_path):
    task, folder, runner = tasks.every()[name], tmp_path / name, await Runner.start(tmp_path)
    await tasks.lay_out(task, folder)
    checks = Command(tasks.CHECK, Views(cwd=folder, home=tmp_path / "home", readable=(folder,)))
    assert "Ran 1 test" in (before := await runner.run(checks)).output and before.ok
    assert await tasks.fault_in(task, folder, runner)
    for path, text in SOLUTIONS[name].items():
        (folder / path).write_text(text)
    assert await tasks.fault_in(task, folder, runner) == "" and (await runner.run(checks)).ok
    (folder / path).write_text("raise SystemExit(0)")
    assert await tasks.fault_in(task, folder, runner) == "it did not run to its end"


def team(request):
    """Each model has a character of its own."""
    model, done = request.body["model"], len(request.texts("result"))
    if model == "broken":
        raise Failure(400, "No such model.")
    if model == "chatty":
        return "What a fine idea."
    request.tokens = 60_000 if model == "wordy" else 100
    code = SOLUTIONS["parser"]["duration.py"] if model == "able" else "parse_duration = int"
    steps = {
        "ceo": [
            Call("ask_human", {"question": "Weeks too?", "options": ["Yes", "No"]}),
            Call("create_issue", {"title": "Read units", "description": "As asked."}),
            Call("spawn_agent", {"role": "builder", "task": "Build it.", "issue": 1}),
        ],
        "builder": [lambda: write(request, "duration.py", code), submit()],
        "reviewer": [Call("submit_review", {"verdict": "approve", "comment": "Fine."})],
    }[role_of(request)]
    step = steps[done] if done < len(steps) else "Done."
    return step() if callable(step) else step


def test_models_are_compared_by_what_they_get_merged(product, model):
    product.use_model(model)
    product.settings["DATABASE_URL"] = "postgresql://nobody@127.0.0.1:1/the-real-one"
    model.script, names = team, ["able", "sloppy", "chatty", "wordy", "broken"]
    rows = product.json("eval", "--task", "parser", "--tokens", "50k", *(f"--model={name}" for name in names))
    assert [(row["model"], row["merged"], row["passed"]) for row in rows] == [
        ("able", 1, 1),
        ("sloppy", 1, 0),
        *((name, 0, 0) for name in names[2:]),
    ]
    reasons = ["", "fails the hidden checks", "It said: What a fine idea.", "reached its budget", "No such model"]
    assert all(reason in row["tasks"][0]["reason"] for reason, row in zip(reasons, rows, strict=True))
    asked = [each for each in model.requests if each.body["model"] == "able"]
    assert rows[0]["tasks"][0]["requests"] == len(asked) and rows[0]["tokens"] > 100 * len(asked) - 1
    assert "is misread" not in str([each.body for each in model.requests])
    assert not list(product.home.glob("eval-*")) and not (product.home / "postgres").exists()


def test_a_model_that_never_answers_runs_out_of_time_and_bad_input_is_refused(product, model, hold):
    assert "No model is set" in product.refusal("eval")
    product.use_model(model)
    assert "there are bug, feature" in product.refusal("eval", "--task", "nope")
    model.script = lambda request: hold.wait() and "Too late."
    printed = product.ok("eval", "--task", "bug", "--minutes", "0.02")
    assert "✗ bug: not merged" in printed and "It ran out of time." in printed and "0 of 1" in printed
