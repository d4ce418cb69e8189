"""What a file is for, told by its path."""

import re
from typing import Literal

from core.knowledge.outlines import languages
from core.knowledge.source_files.skip_rules import is_doc

Role = Literal["source", "test", "snapshot", "data", "settings", "other"]
"""`test` is code, with tests or their helpers in it; `data` is any other file that tests use."""

_TEST = re.compile(
    r"""(^|/)(__mocks__|__fixtures__|__test__|test[-_](d|utils?|helpers?|support)|(unit|integration)[-_]?tests)/
    | ^(testing|fixtures|cypress)/
    | (^|/)(conftest\.py|tests?\.(py|rs|[cm]?[jt]sx?)|test-[^/]*\.[cm]?[jt]s)$
    | (^|/)((jest|vitest|mocha|tests?)[.-]setup|setup-?[Tt]ests?)\.\w+$
    | [.-](test|test-d|tst|cy)\.[cm]?[jt]sx?$ | _tests\.(py|rs)$ | [a-z]Tests?\.(java|kt|cs|php|swift)$""",
    re.VERBOSE,
)
_SNAPSHOT = re.compile(r"(^|/)__\w*snapshots__/|\.(snap|ambr|golden|snapshot)$|\.(approved|verified)\.\w+$")
_EXPECTED = re.compile(r"(^|[/._-])(snapshots?|goldens?|expected)([/._-]|$)|\.(stderr|stdout|out)$")
_SETTINGS = re.compile(
    r"""pyproject\.toml | setup\.(cfg|py) | (tox|\.?pytest|\.?mypy)\.(ini|toml) | \.?ruff\.toml | \.flake8 | noxfile\.py
    | \.coveragerc | \.?pylintrc | pyrightconfig\.json | requirements.*\.(txt|in) | Pipfile | package\.json
    | [jt]sconfig.*\.json | (jest|vitest|eslint|ava|playwright|babel|prettier)\.(config|workspace)\b.* | biome\.jsonc?
    | vite\.config\..* | \.(mocharc|eslintrc|nycrc|c8rc|taprc|borp|prettierrc|babelrc|oxlintrc|golangci)(\.\w+)?
    | mocha\.opts | \.(eslint|prettier)ignore | Cargo\.toml | \.?clippy\.toml | nextest\.toml | go\.mod | Gemfile
    | pom\.xml | build\.gradle(\.kts)? | composer\.json | (GNUm|M|m)akefile | [Jj]ustfile | pnpm-workspace\.yaml""",
    re.VERBOSE,
)
_OTHER = re.compile(
    r"""^(docs?|\.github|\.circleci|\.changeset|\.devcontainer|\.vscode|changelog\.d|newsfragments)/
    | (^|/)(LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|HISTORY|NEWS|CODEOWNERS)(\.txt)?$
    | (^|/)(\.(git\w+|editorconfig|npmignore|mailmap)|\.[\w-]+\.ya?ml|MANIFEST\.in|mkdocs\.yml)$""",
    re.VERBOSE,
)
_LOCK = re.compile(r"\.lockb?$|(^|/)((package-lock|npm-shrinkwrap)\.json|pnpm-lock\.yaml|go(\.work)?\.sum)$")
_REQUIREMENTS = re.compile(r"(^|/)requirements/[^/]+\.(txt|in)$|[-_]requirements\.txt$")


def of(path: str) -> Role:
    is_code = bool(languages.of(path))
    is_among_tests = languages.is_test(path) or bool(_TEST.search(path))
    if _SNAPSHOT.search(path) or (is_among_tests and not is_code and _EXPECTED.search(path)):
        return "snapshot"
    if is_among_tests and re.search(r"(^|/)(_*fixtures?_*|testdata)/", path) and not is_code:
        return "data"
    if _SETTINGS.fullmatch(name_of(path)) or is_requirements(path):
        return "settings"
    if is_among_tests and is_code:
        return "test"
    if is_doc(path) or is_lock(path) or _OTHER.search(path):
        return "other"
    return "data" if is_among_tests else "source"


def is_lock(path: str) -> bool:
    return bool(_LOCK.search(path))


def is_requirements(path: str) -> bool:
    return bool(_REQUIREMENTS.search(path))


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]
