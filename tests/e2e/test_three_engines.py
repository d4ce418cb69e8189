import pytest

from tests.crew import ANN
from tests.e2e.test_request_to_merge import assert_no_secret_was_shown, has_button
from tests.engines import MODELS, find_opencode
from tests.fakes import scripts
from tests.repositories import CHECK
from tests.waiting import wait_until

pytestmark = pytest.mark.heavy


def test_a_team_on_three_engines_takes_a_request_and_a_direction_to_a_merge(
    product, telegram, model, repository, hold, monkeypatch
):
    def builder(request):
        hold.wait()
        is_redirected = "call it omega" in "".join(request.texts("user"))
        if is_redirected and "omega.txt" not in str(request.texts("call")):
            return scripts.write(request, "omega.txt", "omega\n")
        return scripts.builder(request)

    model.script.builder = builder
    find_opencode(monkeypatch)
    product.use_model(model, "claude")
    product.use_telegram(telegram)
    product.up(repository.path, "--check", CHECK)
    for role, engine in (("builder", "codex"), ("reviewer", "opencode")):
        where = ("--engine", engine, "--url", model.url, "--model", MODELS[engine], "--key")
        product.ok("account", "add", f"my-{engine}", *where, typed=f"{model.key}\n")
        product.ok("role", "set", role, "--account", f"my-{engine}")

    telegram.say(ANN, "please add alpha")
    wait_until(lambda: any(scripts.role_of(each) == "builder" for each in model.requests), "the builder to start")
    product.ok("mail", "send", "builder-1", "add another file, and call it omega")
    hold.set()
    telegram.press(ANN, telegram.wait_for(ANN, has_button("Merge")), "Merge")
    telegram.wait_for(ANN, "✅ Merged into main")
    assert (repository.read("alpha.txt"), repository.read("omega.txt")) == ("alpha\n", "omega\n")

    def engine_of(request):
        return "codex" if "input" in request.body else "claude" if "system" in request.body else "opencode"

    asked = {(scripts.role_of(each), engine_of(each)) for each in model.requests if "ping" not in each.tools}
    assert asked == {("ceo", "claude"), ("builder", "codex"), ("reviewer", "opencode")}
    assert product.stop() == 0 and product.helpers() == []
    assert_no_secret_was_shown(product, telegram, model)
