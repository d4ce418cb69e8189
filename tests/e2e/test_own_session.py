"""A conversation with the real Claude Code or Codex goes on in the team, across a kill, up to its merge."""

import pytest

from tests.fakes.model import Call, ModelServer
from tests.fakes.scripts import in_order, role_of, submit, write
from tests.user_programs import UserPrograms
from tests.waiting import wait_until

EDIT = r"printf 'one\r\n\377two' > notes.txt; printf new > 'new file.txt'; echo made-it; cat README.md"


@pytest.fixture
def programs(tmp_path, product):
    with ModelServer(in_order(), key="the-users-own-key") as model:
        programs = UserPrograms(tmp_path / "user", model)
        product.env |= programs.places
        yield programs


def waiting(product, kind):
    return wait_until(lambda: next((each for each in product.json("ask", "list") if each["kind"] == kind), None), kind)


@pytest.mark.heavy
@pytest.mark.parametrize("program", ["claude", "codex"])
def test_it_is_handed_over_from_inside_survives_a_kill_and_merges(product, model, repository, programs, program):
    def shell(command):
        return Call("Bash", {"command": command}) if program == "claude" else Call("exec_command", {"cmd": command})

    def builder(request):
        if request.texts("result"):
            return submit()
        return write(request, "rest.txt", "rest\n")

    repository.write({".env": "TOKEN=kept-at-home\n"})
    product.use_model(model)
    product.up(repository.path, "--check", "sh check.sh")
    product.ok("pause")
    product.ok("sessions", "--add-command")
    programs.model.script = in_order(shell(EDIT), shell("cat .env"), "Half is done, marker-answer.")
    if program == "claude":
        programs.claude(repository.path, "Rename it, marker-teal", "--allowedTools=Bash")
        programs.claude(repository.path, "--continue", "/pocketcrew don't $(touch ran) stop")
    else:
        programs.codex(repository.path, "Rename it, marker-teal")

        def follows_the_skill(request):
            script = "".join(request.texts("user")).partition("```sh\n")[2].partition("```")[0]
            return shell(script.replace("WHAT IS LEFT TO DO", "don't $(touch ran) stop"))

        programs.model.script = in_order(follows_the_skill)
        programs.codex(repository.path, "resume", "--last", "$pocketcrew don't stop")
    assert "A builder goes on with #1 Rename it, marker-teal" in str(programs.model.requests[-1].body)
    (listed,) = product.json("sessions")
    assert (listed["first_words"], listed["issue"]) == ("Rename it, marker-teal", 1)
    assert "already, as #1 Rename it, marker-teal" in product.refusal("adopt", "--session", "last")

    transcripts, status = programs.transcripts(), repository.git("status", "--porcelain")
    product.kill()
    model.script.builder = builder
    product.up()
    product.ok("resume")
    card = waiting(product, "merge")
    first = str(next(each for each in model.requests if role_of(each) == "builder").body)
    assert all(said in first for said in ("marker-teal", "marker-answer", "# Shop", "$(touch ran) stop"))
    assert "kept-at-home" not in first and not any(role_of(each) == "ceo" for each in model.requests)
    assert (programs.transcripts(), repository.git("status", "--porcelain")) == (transcripts, status)

    product.ok("ask", "answer", card["id"], "merge")
    product.ok("ask", "answer", waiting(product, "stash")["id"], "stash")
    wait_until(lambda: (repository.path / "rest.txt").exists(), "the merge")
    assert (repository.path / "notes.txt").read_bytes() == b"one\r\n\xfftwo" and repository.read(
        "new file.txt"
    ) == "new"
    assert repository.git("show", "stash:new file.txt") == "new" and not (repository.path / "ran").exists()
    assert ".env" not in repository.git("ls-files")
