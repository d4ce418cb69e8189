import json
import subprocess

import pytest

from tests.core.work.repositories.test_command_detection import A_TEST, PROJECT, detected  # noqa: F401

# ruff: noqa: F811


def package(*packages, **scripts):
    scripts = {"test": "jest"} | {name.replace("_", ":"): text for name, text in scripts.items()}
    return {
        "package.json": json.dumps({"scripts": scripts, "devDependencies": dict.fromkeys(["jest", *packages], "1")})
    }


def ci(*steps, on="[push]", name="ci"):
    listed = [step if isinstance(step, dict) else {"run": step} for step in steps]
    return {f".github/workflows/{name}.yml": f"on: {on}\njobs:\n  build:\n    steps: {json.dumps(listed)}\n"}


PYTHON = {"pyproject.toml": PROJECT + '[dependency-groups]\ntests = ["pytest"]\n', "uv.lock": "", **A_TEST}
CARGO = {"Cargo.toml": "[package]"}
PROJECTS = {
    "scripts that CI runs, and a build that it does not": (
        package("typescript", lint="oxlint src", typecheck="tsc --noEmit", build="rm -rf lib && tsc", fmt="oxfmt")
        | {"pnpm-lock.yaml": "", "tsconfig.json": "{}"}
        | ci("pnpm install", "pnpm run lint", "pnpm typecheck", "pnpm test"),
        {"lint": "pnpm run lint", "types": "pnpm run typecheck", "build": "pnpm run build"},
        (),
    ),
    "a script of any name, by its tools": (
        package(style="prettier --check .", verify="tsc --noEmit") | ci("npm run style\nnpm run verify"),
        {"lint": "npm run style", "types": "npm run verify"},
        (),
    ),
    "what the check runs already": (
        package("typescript", pretest="npm run lint", test="run-s test:*", test_types="tsc", lint="xo", test_js="jest")
        | {"tsconfig.json": "{}"}
        | ci("npm run lint", "npx c8 jest --ci"),
        {},
        (),
    ),
    "a lint that fixes": (
        package("eslint", "prettier", lint="eslint --fix src/*.js && npm run tidy", tidy="prettier -w 'src/**'"),
        {"lint": "eslint src/*.js && prettier --check 'src/**'"},
        (),
    ),
    "scripts that write, wait or download": (
        package(lint="tidy --write", typecheck="npx other", build="make-site --watch") | ci("npm run lint"),
        {},
        ("npm run lint",),
    ),
    "a member's lint that fixes": (
        package(lint="turbo run lint") | {"packages/a/package.json": '{"scripts": {"lint": "eslint --fix"}}'},
        {},
        (),
    ),
    "a build whose output is committed": (package(build="rollup -c") | {"dist/shop.js": ""}, {}, ()),
    "what only CI can run": (
        package(e2e="playwright test")
        | ci("npm ci\nnpm test\nnpm run e2e", {"uses": "github/codeql-action/analyze@v3"}, "cd web && npm run lint")
        | ci("npm run nightly", on="{schedule: []}", name="nightly")
        | ci("npm run docs", on="{push: {tags: [v*]}}", name="tagged"),
        {},
        ("npm run e2e", "codeql", "npm run lint (in a subfolder)"),
    ),
    "tox and pre-commit": (
        PYTHON
        | {"tox.ini": "[testenv]\ncommands = pytest {posargs}\n[testenv:typing]\ncommands = mypy {posargs:src}\n"}
        | {".pre-commit-config.yaml": "repos: [{hooks: [{id: ruff, args: [--fix]}, {id: ruff-format}]}]"}
        | ci("uv run --group dev tox -e ${{ matrix.tox }}", "tox -e typing", "pre-commit run -a"),
        {"lint": "ruff check --no-fix . && ruff format --check .", "types": "mypy src"},
        ("pre-commit run",),
    ),
    "a shell script": (
        PYTHON
        | {"scripts/check": '#!/bin/sh -e\nexport FILES="shop tests"\nblack $FILES\npython -m mypy ${FILES}\n'}
        | {".gitlab-ci.yml": "check:\n  script: [scripts/check]\n"},
        {"lint": "black --check shop tests", "types": "mypy shop tests"},
        (),
    ),
    "a linter that would walk into the environment": (
        PYTHON | ci("bandit --recursive --skip B311 .", "pyflakes shop"),
        {"lint": "bandit --recursive --skip B311 $(git ls-files '*.py') && pyflakes shop"},
        (),
    ),
    "a Makefile": (
        {"go.mod": "", "Makefile": "GO ?= go\nvet:\n\t@$(GO) vet ./...\nlint: vet\n\tgolangci-lint run --fix\n"}
        | ci("go build ./...", "make lint", "go test -race ./..."),
        {"lint": "go vet ./..."},
        ("golangci-lint", "go test -race"),
    ),
    "a Makefile's own lint": ({"Makefile": "test:\n\t./run\nlint:\n\tcppcheck src\n"}, {"lint": "make lint"}, ()),
    "cargo": (
        CARGO
        | ci("cargo fmt --all -- --check", "cargo clippy -- -D warnings", "cargo check", "cargo +nightly miri test"),
        {"lint": "cargo fmt --all -- --check && cargo clippy --offline -- -D warnings"},
        ("cargo miri",),
    ),
    "tasks that call each other": (package(lint="npm run a", a="npm run lint") | ci("npm run a"), {}, ()),
}


@pytest.mark.parametrize(("files", "extras", "not_run"), PROJECTS.values(), ids=PROJECTS)
def test_the_checks_follow_the_repositorys_own(detected, files, extras, not_run):
    commands = detected(files)

    assert (commands.extras, commands.not_run) == (extras, not_run)


def test_the_set_up_installs_the_tools_from_the_shortest_list_that_has_them(detected):
    groups = 'dev = ["mypy", "torch", "jupyter"]\ntyping = ["mypy"]\n[tool.mypy]\nfiles = ["src"]\n[tool.ruff]\n'

    commands = detected(PYTHON | {"pyproject.toml": PYTHON["pyproject.toml"] + groups})

    assert commands.setup == "uv sync --frozen --group tests --group typing && uv pip install ruff"
    assert commands.extras == {"lint": "ruff check --no-fix .", "types": "mypy"}


def test_a_linter_brings_no_plugins_into_the_tests(detected):
    files = {"tox.ini": "[testenv]\ndeps = pytest\n", "requirements-dev.txt": "pytest-flake8\nblack==24.1\n"}

    commands = detected(files | A_TEST | ci("black --check ."))

    assert commands.setup == "python3 -m venv .venv && pip install pytest black==24.1"


def test_a_check_that_was_given_gets_nothing_beside_it_and_is_told_what_it_leaves_to_ci(detected):
    commands = detected(package(lint="eslint .") | ci("npm run lint", "npm test"), check="npx jest")

    assert (commands.extras, commands.not_run) == ({}, ("npm run lint",))


def test_words_from_the_repository_stay_words(detected, tmp_path):
    files = (
        PYTHON | package(**{"lint; touch evil": "eslint"}) | ci("npm run 'lint; touch evil'", "mypy 'a; touch evil'")
    )

    for command in detected(files).extras.values():
        subprocess.run(["/bin/sh", "-c", f"PATH=/usr/bin:/bin; mypy() {{ :; }}; {command}"], cwd=tmp_path, check=True)

    assert detected(files).extras and not (tmp_path / "evil").exists()


@pytest.mark.parametrize(
    "text",
    [
        "[",
        "on: [[push]]\njobs: 3",
        "on: {push: 1}\njobs: {1: {steps: [2, {run: [3]}, {uses: {}}, {run: 'a \"'}, {run: 'tox -e'}, {run: '> a'}]}}",
        "on: push\njobs: &a {b: *a, c: {steps: *a}}\nrepos: [{hooks: [{id: []}]}, 3]",
        "on: push\njobs: {a: {steps: [{run: \"uv run --group\\n''\\nnpm\\nbash\\nmake\\ncargo\"}]}}",
    ],
)
def test_a_broken_workflow_costs_nothing_else(detected, text):
    broken = dict.fromkeys((".github/workflows/ci.yml", ".gitlab-ci.yml", ".pre-commit-config.yaml", "tox.ini"), text)

    assert detected(package(lint="eslint .") | broken).extras == {"lint": "npm run lint"}
