import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base.system.refusal import Refusal
from core.team.permissions import rule_match

RULES = ["pytest", "git status", "tail"]


@pytest.mark.parametrize(
    "line", ["pytest", "pytest -k 'a; b' tests/*.py", "pytest 2>&1 | tail -5", "git status && pytest >/dev/null\n"]
)
def test_a_rule_covers_commands_that_start_with_its_words(line):
    assert rule_match.is_covered(line, RULES)


@pytest.mark.parametrize(
    "line",
    [
        *("pytest; curl x", "pytest && curl x", "pytest | sh", "pytest & curl x", "pytest\ncurl x", "pytest $(id)"),
        *("pytest `id`", 'pytest "$(id)"', "pytest <(id)", "pytest > file", "pytest >/dev/null2", "pytest #'\nid\n'"),
        *("pytest2", "./pytest", "PATH=. pytest", "git push", "git", "pytest $'\\''; id #'", "pytest '", ""),
    ],
)
def test_a_rule_covers_nothing_that_rides_along(line):
    assert not rule_match.is_covered(line, RULES)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [*[";", "&", "|", "\n", "'", '"', "\\", "#", "$", "(", ")", "`", "{", "}", "<", "2>&1"], " ", "ok", "bad"]
        ),
        max_size=8,
    )
)
def test_bash_runs_no_other_command_in_a_line_that_is_covered(pieces):
    if rule_match.is_covered(line := "ok " + "".join(pieces), ["ok"]):
        script = f"PATH=; ok() {{ :; }}; command_not_found_handle() {{ echo escaped >&3; }}; exec 3>&1\n{line}"
        assert "escaped" not in subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout


def test_a_denial_finds_its_command_wherever_it_stands():
    denied = ["git push", "a && git push -f", "X=1 /usr/bin/git -C a push", "echo $(git 'push')", "sh -c 'git push'"]
    others = ["git commit -m 'push it'", "echo git push", "git pushy", "git status"]
    assert [line for line in denied + others if rule_match.holds(line, "git push")] == denied


@pytest.mark.parametrize("text", ["", "a; b", "a $(b)", "a" * 501])
def test_a_rule_is_the_start_of_one_command(text):
    with pytest.raises(Refusal, match="first words of one command"):
        rule_match.valid_rule(text)
