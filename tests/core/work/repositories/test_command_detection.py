import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.work.repositories.command_detection import Commands, detect

VENV = "python3 -m venv .venv && "
PYTEST = "python3 -m pytest"
PROJECT = '[project]\nname = "shop"\nversion = "1"\n'
PACKAGE = '[build-system]\nrequires = ["hatchling"]\n' + PROJECT
A_TEST = {"tests/test_shop.py": "def test_it(): pass\n"}
A_CASE = "import unittest\nclass Shop(unittest.TestCase):\n    def test_it(self): pass\n"
BERRY_LOCK = "__metadata:\n  version: 8\n"


def package(scripts=None, **fields):
    return json.dumps({"scripts": scripts or {"test": "jest"}, "devDependencies": {"jest": "1"}} | fields)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.fixture
def detected(tmp_path, monkeypatch):
    def detected(files, tools=("uv", "poetry", "pnpm", "yarn"), **options):
        for program in write(tmp_path / "bin", dict.fromkeys(tools, "")).glob("*"):
            program.chmod(0o755)
        with monkeypatch.context() as patch:
            patch.setenv("PATH", str(tmp_path / "bin"))
            return detect(write(tmp_path / "checkout", files), **options)

    return detected


PROJECTS = {
    "prose alone": ({"README.md": "hello"}, "", ""),
    "uv": (
        {"pyproject.toml": PROJECT + '[dependency-groups]\ndev = ["pytest"]', "uv.lock": "", **A_TEST},
        "uv sync --frozen",
        PYTEST,
    ),
    "uv with a test extra": (
        {"pyproject.toml": PROJECT + 'optional-dependencies = {test = ["pytest"], gpu = ["x"]}\n[tool.uv]', **A_TEST},
        "uv sync --extra test",
        PYTEST,
    ),
    "uv that omits pytest": (
        {"pyproject.toml": PROJECT + "[tool.pytest.ini_options]", "uv.lock": "", **A_TEST},
        "uv sync --frozen && uv pip install pytest",
        PYTEST,
    ),
    "pip with extras": (
        {"pyproject.toml": PACKAGE + 'optional-dependencies = {tests = ["pytest"], dev = ["x"]}', **A_TEST},
        VENV + "pip install -e '.[tests]'",
        PYTEST,
    ),
    "pip with a group": (
        {"pyproject.toml": PACKAGE + '[dependency-groups]\nqa = ["pytest"]', **A_TEST},
        VENV + "pip install -qU pip && pip install -e . --group qa",
        PYTEST,
    ),
    "an application that cannot be built": (
        {"pyproject.toml": PROJECT + 'dependencies = ["six"]', **A_TEST},
        "uv venv -q --allow-existing && uv pip install -r pyproject.toml pytest",
        PYTEST,
    ),
    "setup.py": (
        {"setup.py": "setup(extras_require={'test': ['pytest']})", **A_TEST},
        VENV + "pip install -e '.[test]' pytest",
        PYTEST,
    ),
    "requirements": (
        {"requirements.txt": "six", "requirements-dev.txt": "pytest", "requirements-docs.txt": "sphinx", **A_TEST},
        VENV + "pip install -r requirements.txt -r requirements-dev.txt",
        PYTEST,
    ),
    "requirements with hashes": (
        {"requirements.txt": "six==1 --hash=sha256:0", **A_TEST},
        VENV + "pip install -r requirements.txt && pip install pytest",
        PYTEST,
    ),
    "poetry": (
        {"pyproject.toml": '[tool.poetry]\nname = "shop"', "poetry.lock": 'name = "pytest"', **A_TEST},
        VENV + "poetry install",
        PYTEST,
    ),
    "tests with no manifest": (A_TEST, VENV + "pip install pytest", PYTEST),
    "unittest": ({"test_shop.py": A_CASE}, "", "python3 -m unittest"),
    "unittest that discovery would miss": ({"tests/deep/test_shop.py": A_CASE}, VENV + "pip install pytest", PYTEST),
    "django": (
        {"manage.py": "import django", "requirements.txt": "django", "shop/tests.py": A_CASE},
        VENV + "pip install -r requirements.txt",
        "python3 manage.py test",
    ),
    "python with only a linter": (
        {"pyproject.toml": PACKAGE + "[tool.ruff]", "tests/__init__.py": ""},
        VENV + "pip install -e . ruff",
        "ruff check .",
    ),
    "python with nothing to check": ({"pyproject.toml": PACKAGE}, VENV + "pip install -e .", ""),
    "npm": ({"package.json": package(), "package-lock.json": "{}"}, "npm ci", "npm test"),
    "npm with no lock": ({"package.json": package()}, "npm install --no-package-lock", "npm test"),
    "npm's placeholder": (
        {"package.json": package({"test": 'echo "Error: no test specified" && exit 1'}, devDependencies={})},
        "",
        "",
    ),
    "a test script that only talks": (
        {"package.json": package({"test": "echo 'none yet'", "build": "tsc", "lint": "eslint ."}, devDependencies={})},
        "",
        "npm run lint",
    ),
    "npm workspaces": (
        {"package.json": '{"workspaces": ["packages/*"]}', "packages/a/package.json": package()},
        "npm install --no-package-lock",
        "npm test --workspaces --if-present",
    ),
    "pnpm": ({"package.json": package(), "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm test"),
    "yarn": ({"package.json": package(), "yarn.lock": ""}, "yarn install --frozen-lockfile", "yarn test"),
    "berry kept in the repository": (
        {"package.json": package(), "yarn.lock": BERRY_LOCK, ".yarnrc.yml": "yarnPath: .yarn/yarn.cjs"},
        "yarn install --immutable",
        "yarn test",
    ),
    "berry named over a stray lock": (
        {"package.json": package(packageManager="yarn@4.5.0+sha1.0"), "yarn.lock": BERRY_LOCK, "pnpm-lock.yaml": ""},
        "npx -y @yarnpkg/cli-dist@4.5.0 install --immutable",
        "npx --offline @yarnpkg/cli-dist@4.5.0 test",
    ),
    "cargo": (
        {"Cargo.toml": "[workspace]", "Cargo.lock": "", "tests/test_tool.py": "def test_it(): pass"},
        "cargo fetch --locked",
        "cargo test --offline --workspace",
    ),
    "go": ({"go.mod": "module shop\nrequire example.com/a v1.0.0\n"}, "go mod download", "go test ./..."),
    "make": ({"Makefile": ".PHONY: test\nall:\n\ttrue\ncheck test: all\n\ttrue"}, "", "make test"),
    "make that only builds": ({"Makefile": "test := no\nshop: a.c\n\t$(CC) a.c"}, "", "make"),
    "make that only deploys": ({"Makefile": "publish:\n\trsync . host:"}, "", ""),
    "make's tests over a lint script": (
        {"Makefile": "test:\n\ttrue", "package.json": package({"lint": "eslint ."}), "package-lock.json": ""},
        "npm ci",
        "make test",
    ),
    "two stacks": (
        {"requirements.txt": "pytest", "package.json": package({"build": "vite"}), "package-lock.json": "", **A_TEST},
        VENV + "pip install -r requirements.txt && npm ci",
        PYTEST + " && npm run build",
    ),
}


@pytest.mark.parametrize(("files", "setup", "check"), PROJECTS.values(), ids=PROJECTS)
@pytest.mark.parametrize("encoding", [None, "utf-8-sig"])
def test_commands_follow_from_the_files_however_they_were_saved(detected, files, setup, check, encoding):
    if encoding:
        files = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()}

    commands = detected(files)
    assert (commands.setup, commands.check) == (setup, check)


@pytest.mark.parametrize(
    ("name", "setup", "check"),
    [
        ("uv", VENV + "pip install -q uv && uv sync --frozen --inexact", PYTEST),
        ("pnpm", "npx -y pnpm@10 install --frozen-lockfile", "npx --offline pnpm@10 test"),
        ("yarn", "npx -y yarn@1 install --frozen-lockfile", "npx --offline yarn@1 test"),
    ],
)
def test_set_up_fetches_a_tool_that_the_machine_lacks(detected, name, setup, check):
    assert detected(PROJECTS[name][0], tools=()) == Commands(setup, check)


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        (A_TEST, ""),
        ({"pyproject.toml": PROJECT, "requirements.txt": "# none yet\n", **A_TEST}, ""),
        ({"package.json": package(devDependencies={}), "Cargo.toml": "[package]\n[dependencies]"}, ""),
        ({"pyproject.toml": PROJECT + "[tool.uv]", "go.mod": "module shop"}, "uv sync && uv pip install pytest"),
        ({"requirements.txt": "six"}, VENV + "pip install -r requirements.txt pytest"),
    ],
)
def test_the_users_check_is_kept_and_gets_a_set_up_only_for_something_to_install(detected, files, setup):
    assert detected(files, check=" pytest -x ") == Commands(setup, " pytest -x ")


@pytest.mark.parametrize(
    "layout",
    [
        {"shop.py": "", "test_shop.py": "import shop\n" + A_CASE},
        {"shop.py": "", "tests/test_shop.py": "import shop\n" + A_CASE},
        {"src/shop.py": "", "tests/__init__.py": "", "tests/test_shop.py": "import shop\n" + A_CASE},
    ],
)
def test_the_unittest_command_really_runs_the_tests(detected, tmp_path, layout):
    path = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}

    done = subprocess.run(detected(layout).check, shell=True, cwd=tmp_path / "checkout", env=path, capture_output=True)

    assert (done.returncode, b"Ran 1 test" in done.stderr) == (0, True)


def test_names_from_the_repository_cannot_add_to_a_command(detected):
    files = {
        "pyproject.toml": PACKAGE + 'optional-dependencies = {"test; evil" = ["pytest"]}',
        "requirements-test $(evil).txt": "pytest",
        "package.json": package(packageManager="pnpm@9 && evil"),
    }

    assert "evil" not in repr(detected(files | A_TEST, tools=()))


def test_only_ordinary_files_inside_the_checkout_are_read(tmp_path):
    checkout = write(tmp_path / "checkout", {"config/Makefile": "test:\n\ttrue"})
    write(tmp_path, {"outside.json": package()})
    (checkout / "Makefile").symlink_to("config/Makefile")
    (checkout / "package.json").symlink_to("../outside.json")
    (checkout / "go.mod").symlink_to("go.mod")
    (checkout / "Cargo.toml").mkdir()
    os.mkfifo(checkout / "pyproject.toml")

    assert detect(checkout) == Commands("", "make test")
    assert detect(tmp_path / "missing") == Commands("", "")


@pytest.mark.parametrize("filler", ["[", "\n", " ", "a", "a = 1\n"])
def test_huge_broken_manifests_give_no_check(detected, filler):
    names = ("package.json", "pyproject.toml", "requirements.txt", "Makefile", "setup.cfg", "yarn.lock")

    assert detected(dict.fromkeys(names, filler * 3_000_000)).check == ""


KEYS = (
    "project tool uv workspace poetry group optional optional-dependencies dependency-groups dependencies "
    "scripts test dev packageManager devDependencies workspaces mypy"
)
SHAPES = st.recursive(
    st.sampled_from([True, 1, "", "pytest"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
)


@settings(deadline=None, database=None, max_examples=60)
@given(st.dictionaries(st.sampled_from(KEYS.split()), SHAPES))
def test_a_manifest_of_the_wrong_shape_still_gives_commands_that_the_shell_can_read(shape):
    toml = "".join(f"{key} = {json.dumps(value, separators=(',', '='))}\n" for key, value in shape.items())
    with tempfile.TemporaryDirectory() as folder:
        files = {"pyproject.toml": toml, "Cargo.toml": toml, "package.json": json.dumps(shape)}
        commands = detect(write(Path(folder), files))

    assert subprocess.run(["sh", "-nc", f"{commands.setup}\n{commands.check}"]).returncode == 0


def test_requirements_as_powershell_saves_them_are_installed(detected):
    files = {"requirements.txt": "click\r\n".encode("utf-16"), "test_a.py": "def test_a(): pass"}
    assert "-r requirements.txt" in detected(files).setup


def test_a_lock_file_that_git_does_not_track_is_not_relied_on(tmp_path):
    (tmp_path / "package.json").write_text('{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}')
    (tmp_path / "package-lock.json").write_text("{}")
    assert "npm ci" in detect(tmp_path).setup
    assert "npm install" in detect(tmp_path, tracked=frozenset({"package.json"})).setup
