"""What one issue teaches reaches the next, through the installed command and a phone."""

from tests.crew import ANN
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.repositories import CHECK
from tests.waiting import wait_until

LESSON = "Every word file must end with a newline."
DECISION = "Prices are kept in cents, since floats round."


def ceo(request):
    if "we keep prices in cents" in request.last.text and request.last.role == "user":
        return Call("record_decision", {"decision": DECISION})
    return scripts.ceo(request)


def builder(request):
    reply = scripts.builder(request)
    if getattr(reply, "name", "") == "submit_work" and scripts.wish_of(request) == "alpha":
        return Call("submit_work", {"summary": "Adds alpha.txt.", "learned": LESSON})
    return reply


def test_a_learning_reaches_the_next_builder_and_a_decision_survives_a_restart_and_reset(
    product, model, telegram, repository
):
    def first_request(role, fragment):
        def find():
            ours = (each for each in model.requests if scripts.role_of(each) == role)
            return next((each for each in ours if fragment in "".join(each.texts("user"))), None)

        return wait_until(find, f"the {role} to be told {fragment!r}")

    model.script.ceo, model.script.builder = ceo, builder
    product.use_model(model)
    product.use_telegram(telegram)
    product.up(repository.path, "--check", CHECK)
    telegram.say(ANN, "we keep prices in cents, and please add alpha")
    telegram.press(ANN, telegram.wait_for(ANN, lambda message: "Merge" in message.buttons), "Merge")
    telegram.wait_for(ANN, "✅ Merged into main")
    wait_until(
        lambda: [each["files"] for each in product.json("memory", "list", "--kind", "learning")] == [["alpha.txt"]]
    )
    wait_until(lambda: "alpha.txt" in product.run("kb", "show", "shop layout").stdout, "the wiki to follow the merge")

    product.kill()
    product.up()
    telegram.command(ANN, "/reset")
    telegram.wait_for(ANN, lambda message: "fresh conversation" in message.text)
    telegram.say(ANN, "please add beta")

    fresh = first_request("ceo", "please add beta")
    assert "we keep prices" not in "".join(fresh.texts("user"))
    assert DECISION in fresh.system and "#1 Add alpha: merged" in fresh.system
    assert f"builder-1, #1): {LESSON}" in first_request("builder", "please add beta").system
    assert LESSON not in first_request("builder", "please add alpha").system
