"""From "set up a team" to a merged epic, on the phone."""

import re

from tests.crew import ANN
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.repositories import CHECK

PARTS = [("schema", "backend", []), ("form", "frontend", [2]), ("receipt", "backend", [3])]


def name_of(request):
    return re.search(r"# You\n\nYou are ([\w-]+)", request.system)[1]


def manager(request):
    mail = request.last.text if request.last.role == "user" else ""
    if name_of(request) == "tech-lead":
        if "assigned to you" not in mail:
            return "Planned in three steps."
        filing = [
            Call(
                "create_issue",
                {"title": f"Add {wish}", "description": f"please add {wish}", "assignee": who, "blockers": after},
            )
            for wish, who, after in PARTS
        ]
        return [*filing, Call("propose_plan", {"issue": 1, "plan": "Each step stands on the last."})]
    if "Set up a team" in mail:
        return Call("propose_team", {})
    if "We should take payments" in mail:
        return Call(
            "create_issue", {"title": "Take payments", "description": "By card.", "epic": True, "assignee": "Tech Lead"}
        )
    return "Payments are live." if "The epic #1 Take payments is done" in mail else "On it."


def builder(request):
    """Reads what the issue before its own merged, and so fails the test if it was started early."""
    wishes = [wish for wish, _, _ in PARTS]
    if not request.texts("result") and (place := wishes.index(scripts.wish_of(request))):
        return scripts.read(request, f"{wishes[place - 1]}.txt")
    return scripts.builder(request)


def test_an_epic_of_three_dependent_issues_goes_through_the_whole_team(product, telegram, model, repository):
    def card(title):
        return telegram.wait_for(ANN, lambda message: message.buttons and title in message.text)

    repository.commit({"api/main.py": "", "web/App.tsx": ""})
    model.script.ceo, model.script.builder = manager, builder
    product.use_model(model)
    product.use_telegram(telegram)
    telegram.open_chat(ANN)
    product.up(repository.path, "--check", CHECK)
    telegram.say(ANN, "Set up a team for this repo")
    telegram.press(ANN, card("Hire this team?"), "Hire")
    telegram.wait_for(ANN, "Hired tech-lead, code-reviewer, frontend, backend")

    telegram.say(ANN, "We should take payments")
    plan = card("Plan for #1 Take payments")
    assert "• #4 Add receipt (backend; after #3)" in plan.text
    assert {name_of(request) for request in model.requests} == {"ceo", "tech-lead"}
    telegram.press(ANN, plan, "Build")
    telegram.press(ANN, card("Merge #2"), "Merge")
    third = card("Merge #3")
    product.kill()
    product.up()
    telegram.press(ANN, third, "Merge")
    telegram.press(ANN, card("Merge #4"), "Merge")
    telegram.wait_for(ANN, "All done: #1 Take payments")
    telegram.say(ANN, "How far are we?")
    telegram.wait_for(ANN, "Payments are live.")

    assert repository.subjects()[:3] == ["Add receipt", "Add form", "Add schema"]
    assert [issue["status"] for issue in product.json("issue", "list")] == ["done"] * 4
    builds = [request for request in model.requests if "submit_work" in request.tools and request.texts("result")]
    firsts = {(name_of(request), scripts.wish_of(request)): request.texts("result")[0] for request in builds}
    assert [firsts["frontend", "form"].split(), firsts["backend", "receipt"].split()] == [
        ["1", "schema"],
        ["1", "form"],
    ]
    assert {name_of(request) for request in model.requests if "submit_review" in request.tools} == {"code-reviewer"}
    assert sum(name_of(request) == "tech-lead" for request in model.requests) == 2, "code forwards, and no model does"
    assert product.json("agent", "show", "backend")["xp"] == {"general": 30}
    assert [agent["superior"] for agent in product.json("agent", "list")] == [
        None,
        "ceo",
        "ceo",
        "tech-lead",
        "tech-lead",
    ]
    assert "Traceback" not in (product.home / "pocketcrew.log").read_text()
