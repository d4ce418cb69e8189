"""What checks a Python project: pytest or unittest, else its linter or type checker."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from core.work.repositories.stacks.project_files import Checkout, Stack, table
from core.work.repositories.stacks.python_runners import tox_variables
from core.work.repositories.stacks.python_setup import python_setup, requirement_files
from core.work.repositories.stacks.shell_calls import Call
from core.work.repositories.stacks.task_runners import Tasks

CONFIGURATION = (
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "tox.toml",
    "noxfile.py",
    "hatch.toml",
    "Pipfile",
)
LINTERS = {
    "ruff": ("ruff check .", ("ruff.toml", ".ruff.toml")),
    "mypy": ("mypy .", ("mypy.ini", ".mypy.ini")),
    "flake8": ("flake8 --extend-exclude .venv", (".flake8",)),
}
TEST_FILE = re.compile(r"(test_.*|.*_test|tests?)\.py")
MOST_SAMPLES = 50


def has_python_manifest(checkout: Checkout) -> bool:
    return checkout.has("pyproject.toml", "setup.py", "Pipfile", "tox.ini", "noxfile.py") or bool(
        requirement_files(checkout)
    )


def python(checkout: Checkout, check: str | None, extra_tools: Sequence[str] = ()) -> Stack:
    if check is not None:
        # The new environment hides the machine's tools, so it needs those that the user's command names.
        tools = [tool for tool in ("pytest", *LINTERS) if re.search(rf"\b{tool}\b", check)]
        return Stack(python_setup(checkout, tools, only_for_needs=True))
    declared = _declared(checkout)
    test = _runners_own_command(checkout) or _test_command(checkout, declared)
    test = tox_variables(checkout) + test if test else ""
    tool, lint = ("", "") if test else _linter(checkout, declared)
    tools = ["pytest"] if "pytest" in test else [tool] if tool else []
    setup = python_setup(checkout, tools, only_for_needs=not tools, extra_tools=extra_tools)
    if test and (checkout.folder / "src").is_dir() and not checkout.has("pyproject.toml", "setup.py"):
        test = f"PYTHONPATH=src {test}"
    return Stack(setup, test, lint)


def configured_checks(checkout: Checkout) -> Iterator[str]:
    """The commands of the linters and type checkers that have settings here."""
    declared = _declared(checkout)
    for tool, (_, files) in LINTERS.items():
        if checkout.has(*files) or re.search(rf"(?m)^\[(tool\.)?{tool}\b", declared):
            yield _linter_command(checkout, tool)


def _declared(checkout: Checkout) -> str:
    return "\n".join(map(checkout.text, (*CONFIGURATION, *requirement_files(checkout))))


def _runners_own_command(checkout: Checkout) -> str:
    """What tox or nox runs, if that is a script of the project's or Django's runner, and never pytest.

    They are not run themselves, since each makes its environments when it starts, and the check has no network.
    """
    tasks = Tasks(checkout)
    calls = [leaf for runner in ("tox", "nox") for leaf in tasks.leaves(Call((runner,)))]
    if any(call.program in ("pytest", "py.test") for call in calls):
        return ""
    for call in calls:
        words = list(call.words)
        if re.fullmatch(r"python[\d.]*|\{envpython\}", words[0]) or words[:2] == ["coverage", "run"]:
            words = next((words[index:] for index, word in enumerate(words) if word.endswith(".py")), [""])
        if any("{" in word for word in words) or "test" not in " ".join(words):
            continue
        script = words[0].removeprefix("./")
        if script.endswith(".py") and script != "setup.py" and checkout.has(script):
            return shlex.join(["python3", *words])
        if script in ("django", "django-admin"):
            return shlex.join(["python3", "-m", "django", *words[1:]])
    return ""


def _test_command(checkout: Checkout, declared: str) -> str:
    files = [path for path in checkout.files() if TEST_FILE.fullmatch(path.name)][:MOST_SAMPLES]
    texts = {path: text for path in files if re.search(r"\bdef test|TestCase\b", text := checkout.text(str(path)))}
    wants_pytest = "pytest" in declared or checkout.has("pytest.ini", "conftest.py", "tests/conftest.py")
    if not texts:
        return "python3 -m pytest" if "python_files" in declared + checkout.text("pytest.ini") else ""
    if not wants_pytest and "django" in checkout.text("manage.py"):
        return "python3 manage.py test"
    is_plain = all(
        "TestCase" in text and not re.search(r"\bpytest\b|^(async )?def test", text, re.MULTILINE)
        for text in texts.values()
    )
    if is_plain and not wants_pytest and (command := _unittest_command(checkout, list(texts))):
        return command
    # pytest would not look into tests.py by itself.
    unseen = [path for path in texts if path.name in ("test.py", "tests.py")]
    is_blind = len(unseen) == len(texts) and "python_files" not in declared + checkout.text("pytest.ini")
    return "python3 -m pytest" + (" -o python_files='test*.py'" if is_blind else "")


def _unittest_command(checkout: Checkout, files: list[Path]) -> str:
    """Empty unless discovery reaches every file: it skips the rest in silence, and passes with no test run."""

    def reaches(start: Path, path: Path) -> bool:
        between = [folder for folder in path.parents if folder != start and folder.is_relative_to(start)]
        in_packages = all(checkout.has(f"{folder}/__init__.py") for folder in between)
        return path.is_relative_to(start) and path.name.startswith("test") and in_packages

    for start, command in ((".", ""), ("tests", " discover -s tests"), ("test", " discover -s test")):
        if all(reaches(Path(start), path) for path in files):
            return "python3 -m unittest" + command
    return ""


def _linter(checkout: Checkout, declared: str) -> tuple[str, str]:
    for tool, (_, files) in LINTERS.items():
        if checkout.has(*files) or re.search(rf"\b{tool}\b", declared):
            return tool, _linter_command(checkout, tool)
    return "", ""


def _linter_command(checkout: Checkout, tool: str) -> str:
    knows_its_files = {"files", "packages"} & set(table(checkout.toml("pyproject.toml"), "tool", tool))
    return tool if knows_its_files else LINTERS[tool][0]
