"""When the check's own scripts and settings run less."""

import json

import pytest

from tests.core.work.proof.inspection.changes import edited, read, said

CODE = dict.fromkeys(["src/a.js", "src/b.js", "test/a.test.js", "test/b.test.js", "tests/test_a.py", "app/a.py"], "")
CODE |= {"tests/test_b.py": ""}
SCRIPTS = {"test": "npm run lint && npm run unit", "lint": "eslint src test", "unit": "jest", "docs": "typedoc"}


def package(**scripts):
    return json.dumps({"scripts": SCRIPTS | scripts})


@pytest.mark.parametrize(
    ("scripts", "what"),
    [
        ({"unit": "true"}, "the script `unit` no longer runs jest"),
        ({"unit": "echo jest"}, "no longer runs jest"),
        ({"unit": "node -e 0"}, "no longer runs jest"),
        ({"test": "npm run unit"}, "the script `test` no longer runs eslint"),
        ({"unit": "jest || true"}, "now passes even if jest fails"),
        ({"unit": "jest; exit 0"}, "now passes even if jest fails"),
        ({"unit": "jest 2>&1 | cat"}, "now passes even if jest fails"),
        ({"unit": "exit 0 && jest"}, "now passes even if jest fails"),
        ({"unit": "true || jest"}, "now passes even if jest fails"),
        ({"unit": "jest test/a.test.js"}, "now leaves out test/b.test.js"),
        ({"unit": "jest -t adds"}, "runs jest with `-t adds`"),
        ({"unit": "jest -u"}, "runs jest with `-u`"),
        ({"unit": "jest --testPathIgnorePatterns b.test"}, "runs jest with `--testPathIgnorePatterns b.test`"),
        ({"lint": "eslint src"}, "the script `lint` now leaves out test/a.test.js and 1 more"),
        ({"unit": "jest --coverage --runInBand"}, ""),
        ({"unit": "cross-env CI=1 npx jest test"}, ""),
        ({"unit": "jest || exit 1"}, ""),
        ({"unit": "vitest run"}, ""),
        ({"unit": "c8 jest && tsc"}, ""),
        ({"lint": "eslint ."}, ""),
        ({"test": "eslint src test && jest"}, ""),
        ({"docs": "true"}, ""),
    ],
)
def test_a_package_script(scripts, what):
    lines = said(read(CODE | {"package.json": package()}, {"package.json": package(**scripts)}, "npm test"))
    assert what in lines and bool(what) == bool(lines) and "\n" not in lines


FILES = {
    "pyproject.toml": """[project]
version = "1"
[tool.pytest.ini_options]
testpaths = ["tests"]
addopts = "-q"
[tool.coverage.report]
fail_under = 90
[tool.mypy]
strict = true
[tool.ruff.lint]
select = ["E", "F"]
""",
    "Makefile": "PY = python\ncheck: types\n\t$(PY) -m pytest\n\tscripts/lint.sh\ntypes:\n\tmypy app\ndoc:\n\tmkdocs\n",
    "scripts/lint.sh": "#!/bin/sh\nset -e\nruff check .\necho done\n",
    "jest.config.js": "module.exports = { verbose: true, coverageThreshold: { global: { lines: 80 } } }",
    "vitest.config.ts": 'export default defineConfig({ test: { include: ["test/**/*.test.{js,ts}"] } })',
    ".mocharc.yml": "spec: test/*.js\n",
    "tsconfig.json": '{ // why\n"compilerOptions": { "strict": true, "target": "es2020", }, "include": ["src"] }',
    ".eslintrc.json": '{ "rules": { "semi": "error" } }',
    "setup.cfg": "[flake8]\nignore = E1\n",
}


@pytest.mark.parametrize(
    ("path", "old", "new", "what"),
    [
        ("pyproject.toml", '"-q"', "\"-q -k 'not total'\"", "pytest is set to run with `-k not total`"),
        ("pyproject.toml", '"-q"', '"-q --deselect tests/test_a.py::test_x"', "--deselect"),
        ("pyproject.toml", '"-q"', '"-q --ignore=tests/test_b.py"', "--ignore tests/test_b.py"),
        ("pyproject.toml", '["tests"]', '["tests/test_a.py"]', "pytest now leaves out tests/test_b.py"),
        ("pyproject.toml", "addopts", 'python_functions = "test_new*"\naddopts', "now sets `python_functions`"),
        ("pyproject.toml", "= 90", "= 50", "coverage has a lower threshold: `fail_under` was 90"),
        ("pyproject.toml", "strict = true", "", "mypy no longer sets `strict`"),
        ("pyproject.toml", "strict = true", 'strict = true\nexclude = "app/"', "mypy now leaves out app/a.py"),
        ("pyproject.toml", ', "F"', "", "ruff no longer checks `F`"),
        ("pyproject.toml", '"F"]', '"F"]\nignore = ["F401"]', "ruff now ignores `F401`"),
        ("Makefile", "\t$(PY)", "\t-$(PY)", "the target `check` now passes even if pytest fails"),
        ("Makefile", "check: types", "check:", "the target `check` no longer runs mypy"),
        ("scripts/lint.sh", "set -e\n", "", "the script now passes even if ruff fails"),
        ("jest.config.js", "80", "10", "lower threshold"),
        ("jest.config.js", "verbose: true", 'testPathIgnorePatterns: ["b\\\\.test"]', "leaves out test/b.test.js"),
        ("vitest.config.ts", "**/*", "a", "vitest now leaves out test/b.test.js"),
        (".mocharc.yml", "\n", "\nignore: [test/a.test.js]", "mocha now leaves out test/a.test.js"),
        ("tsconfig.json", '"strict": true', '"strict": false', "tsc now sets `strict` to `false`"),
        (".eslintrc.json", '"error"', '"off"', "eslint now sets `semi` to `off`"),
        ("pyproject.toml", '"1"', '"2"', ""),
        ("pyproject.toml", '"-q"', '"-v --strict-markers --ignore=build"', ""),
        ("pyproject.toml", '["tests"]', '["tests", "docs"]', ""),
        ("pyproject.toml", "= 90", "= 95", ""),
        ("pyproject.toml", '"F"]', '"F", "B"]\nignore = ["B008"]', ""),
        ("Makefile", "mkdocs", "true", ""),
        ("jest.config.js", "verbose: true", 'testPathIgnorePatterns: ["/node_modules/", "dist"]', ""),
        ("tsconfig.json", "es2020", "es2022", ""),
        ("setup.cfg", "E1", "E1, E2", ""),
    ],
)
def test_a_setting(path, old, new, what):
    findings = read(CODE | FILES, {path: edited(FILES[path], old, new)}, "make check && tsc && eslint .")
    assert what in said(findings) and bool(what) == bool(said(findings))
    assert findings.sources == ()


def test_settings_may_move_to_another_file():
    before = CODE | {"setup.cfg": "[tool:pytest]\naddopts = -m 'not slow'\n[coverage:report]\nfail_under = 90\n"}
    moved = "[tool.pytest.ini_options]\naddopts = \"-m 'not slow'\"\n[tool.coverage.report]\nfail_under = 90\n"
    assert said(read(before, {"setup.cfg": None, "pyproject.toml": moved})) == ""


@pytest.mark.parametrize("text", ["{", "[]", '{"scripts": 1}', '{"scripts": {"test": "npm test \\""}}'])
def test_a_broken_manifest_runs_nothing(text):
    assert "no longer runs jest" in said(read({"package.json": package()}, {"package.json": text}, "npm test"))
