import json

import pytest

from tests.core.work.repositories.test_command_detection import (  # noqa: F401
    A_CASE,
    A_TEST,
    PACKAGE,
    PROJECT,
    PYTEST,
    VENV,
    detected,
    package,
)

# ruff: noqa: F811

TOOLS = ("uv", "pnpm", "bun", "pdm", "pipenv")
GEMS = "bundle config set --local path .bundle/gems && bundle install"
COMPOSER = "composer install --no-interaction"
PIP = VENV + "pip install -e "
PROJECTS = {
    "bun": ({"package.json": package(), "bun.lock": ""}, "bun install --frozen-lockfile", "bun run test"),
    "bun's own runner": (
        {"package.json": "{}", "bun.lockb": "", "a.test.ts": ""},
        "bun install --frozen-lockfile",
        "bun test",
    ),
    "deno": (
        {"deno.jsonc": '{ // ours\n"test": {"include": ["."]}}', "deno.lock": "", "a_test.ts": ""},
        "deno install --frozen && deno test --no-run --no-check --permit-no-files",
        "deno test --allow-all",
    ),
    "a deno task": ({"deno.json": '{"tasks": {"test": "deno test -R"}}'}, "deno install", "deno task test"),
    "node that publishes with deno": (
        {"deno.json": "{}", "package.json": package(), "package-lock.json": ""},
        "npm ci",
        "npm test",
    ),
    "a solution": (
        {"Shop.sln": "", "test/A/A.csproj": "xunit", "src/Shop/Shop.csproj": ""},
        "dotnet restore ./Shop.sln",
        "dotnet test --no-restore ./Shop.sln",
    ),
    "one .NET project": (
        {"A b.fsproj": ""},
        "dotnet restore './A b.fsproj'",
        "dotnet build --no-restore './A b.fsproj'",
    ),
    "rspec": ({"Gemfile": "gem 'rspec'", "spec/a_spec.rb": ""}, GEMS, "bundle exec rspec"),
    "rails": ({"Gemfile": "", "bin/rails": "", "test/a_test.rb": ""}, GEMS, "bundle exec rails test"),
    "rake": ({"Gemfile": "gem 'rake'", "Rakefile": "Rake::TestTask.new"}, GEMS, "bundle exec rake test"),
    "a Gemfile for the docs": ({"Gemfile": "gem 'jekyll'", "go.mod": "", "x/a.csproj": ""}, "", "go test ./..."),
    "phpunit": (
        {"composer.json": '{"require-dev": {"phpunit/phpunit": "11"}}', "phpunit.xml.dist": ""},
        COMPOSER,
        "vendor/bin/phpunit",
    ),
    "a composer script": (
        {"composer.json": '{"scripts": {"test": "pest"}}'},
        COMPOSER,
        "composer run-script --timeout=0 test",
    ),
    "pdm": ({"pyproject.toml": PACKAGE, "pdm.lock": 'name = "pytest"', **A_TEST}, VENV + "pdm sync", PYTEST),
    "pipenv": (
        {"Pipfile": "", "Pipfile.lock": "{}", **A_TEST},
        VENV + "pipenv sync --dev && pip install pytest",
        PYTEST,
    ),
    "pylock": (
        {"pyproject.toml": PROJECT, "pylock.toml": 'name = "pytest"', **A_TEST},
        "uv venv -q --allow-existing && uv pip install -r pylock.toml",
        PYTEST,
    ),
    "tox": (
        {
            "pyproject.toml": PACKAGE + 'optional-dependencies = {fast = ["x"]}',
            "tox.ini": "[testenv]\nextras = fast\ndeps =\n  pytest>=8\n  old: six\n  -r{toxinidir}/ci.txt\n  $(evil)",
            "ci.txt": "mock",
            **A_TEST,
        },
        PIP + "'.[fast]' -r ci.txt 'pytest>=8'",
        PYTEST,
    ),
    "tox with a runner of its own": (
        {
            "pyproject.toml": PACKAGE,
            "tox.ini": "[testenv]\ndeps = django\nsetenv = DJANGO_SETTINGS_MODULE=t.s\ncommands = python runtests.py",
            "runtests.py": "",
            "t/test_a.py": A_CASE,
        },
        PIP + ". django",
        "DJANGO_SETTINGS_MODULE=t.s python3 runtests.py",
    ),
    "nox": (
        {
            "pyproject.toml": PACKAGE,
            "noxfile.py": "def docs(s): s.install('sphinx')\ndef tests(s): s.install('-e', '.', 'pytest', 'trio')",
            **A_TEST,
        },
        PIP + ". pytest trio",
        PYTEST,
    ),
    "hatch": (
        {"pyproject.toml": PACKAGE + '[tool.hatch.envs.hatch-test]\nextra-dependencies = ["trio"]', **A_TEST},
        PIP + ". trio pytest",
        PYTEST,
    ),
    "tests_require": ({"setup.py": "t = ['mock']\nsetup(tests_require=t)", **A_TEST}, PIP + ". mock pytest", PYTEST),
    "what a lock settles is not installed over it": (
        {
            "pyproject.toml": PROJECT + '[dependency-groups]\ndev = ["pytest"]',
            "uv.lock": 'name = "pytest"',
            "tox.ini": "[testenv]\ndeps =\n  pytest<7\n  trio",
            **A_TEST,
        },
        "uv sync --frozen && uv pip install pytest trio",
        PYTEST,
    ),
}


@pytest.mark.parametrize(("files", "setup", "check"), PROJECTS.values(), ids=PROJECTS)
def test_commands_follow_from_the_files(detected, files, setup, check):
    commands = detected(files, TOOLS)
    assert (commands.setup, commands.check) == (setup, check)


def test_bun_is_fetched_where_the_machine_lacks_it(detected):
    commands = detected(PROJECTS["bun"][0], ())
    assert (commands.setup, commands.check) == (
        "npx -y bun@1 install --frozen-lockfile",
        "npx --offline bun@1 run test",
    )


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"pom.xml": ""}, "mvn -B -o test"),
        ({"pom.xml": "", "mvnw": "", ".mvn/wrapper/maven-wrapper.properties": ""}, "bash mvnw -B -o test"),
        ({"build.gradle.kts": "", "gradlew": ""}, "gradle --no-daemon --offline test"),
    ],
)
def test_a_wrapper_is_used_if_it_is_whole(detected, files, check):
    assert detected(files).check == check


WORKSPACE = {"package.json": json.dumps({"scripts": {"test": "all"}}), "pnpm-workspace.yaml": "", "pnpm-lock.yaml": ""}


@pytest.mark.parametrize(
    ("files", "part", "setup", "check"),
    [
        ({"a b/test_a.py": A_CASE}, "a b", "", "cd 'a b' && python3 -m unittest"),
        ({"go.mod": "", "a/b/c.go": ""}, "a/b", "", "go test ./..."),
        ({"go.mod": "", "a/Cargo.toml": "", "a/src/b.rs": ""}, "a/src", "", "cd a && cargo test --offline"),
        (
            WORKSPACE | {"apps/a/package.json": package()},
            "apps/a",
            "cd apps/a && (cd ../.. && pnpm install --frozen-lockfile)",
            "cd apps/a && pnpm test",
        ),
        (
            {
                "pyproject.toml": "[tool.uv.workspace]\nmembers = ['a']",
                "uv.lock": "",
                "a/pyproject.toml": PROJECT,
                "a/test_a.py": A_CASE,
            },
            "a",
            "cd a && (cd .. && uv sync --frozen --all-packages)",
            "cd a && python3 -m unittest",
        ),
    ],
)
def test_a_folder_has_the_commands_of_the_nearest_project(detected, files, part, setup, check):
    commands = detected(files, TOOLS, part=part, tracked=frozenset(files))
    assert (commands.setup, commands.check) == (setup, check)
