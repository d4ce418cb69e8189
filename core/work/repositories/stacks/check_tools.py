"""The linters and type checkers that are known by name, and how each is run so that it changes no file."""

import re
import shlex
from dataclasses import dataclass
from typing import Literal

from core.work.repositories.stacks.shell_calls import Call

_WRITES = re.compile(r"--(fix|fix-only|unsafe-fixes|write|apply|apply-unsafe|in-place|autocorrect|watch)(=.*)?")
_SHORT_WRITES = {"prettier": "-w", "gofmt": "-w", "tsc": "-w", "codespell": "-w", "rubocop": "-a", "shfmt": "-w"}
_NEEDS_THE_NETWORK = re.compile(
    r"(curl|wget|docker|gh|pre-commit|git (push|fetch|pull|clone)|(pip|go|cargo|bundle) (install|get)"
    r"|(npm|pnpm|yarn|bun) (i|ci|add|install|audit|outdated|publish)|\S*(deploy|link-check|linkinator|lychee)\S*)( |$)"
)
_PLAIN_GLOB = re.compile(r"[\w./*-]+", re.ASCII)


@dataclass(frozen=True)
class Tool:
    kind: Literal["lint", "types"]
    origin: Literal["python", "node", "machine"]
    """Where it is installed from. No set-up installs one of the machine's."""
    only_reads_with: tuple[str, ...] = ()
    """Without one of these flags it may write. The first is added."""


_PYTHON_LINTERS = ("flake8", "pylint", "pyflakes", "pycodestyle", "pydocstyle", "codespell", "bandit")
_WALK_INTO_THE_ENVIRONMENT = ("bandit", "pylint", "pyflakes", "pycodestyle")
"""Given `.`, they would lint every package in `.venv`."""
_NODE_LINTERS = ("eslint", "oxlint", "standard", "xo", "stylelint", "biome", "markdownlint", "markdownlint-cli2")
TOOLS = {
    "ruff check": Tool("lint", "python", ("--no-fix", "--diff")),  # its configuration can say `fix = true`
    "ruff format": Tool("lint", "python", ("--check", "--diff")),
    "black": Tool("lint", "python", ("--check", "--diff")),
    "isort": Tool("lint", "python", ("--check-only", "--check", "-c", "--diff")),
    **dict.fromkeys(_PYTHON_LINTERS, Tool("lint", "python")),
    **dict.fromkeys(("mypy", "pyright", "basedpyright", "ty check"), Tool("types", "python")),
    **dict.fromkeys(_NODE_LINTERS, Tool("lint", "node")),
    **dict.fromkeys(("prettier", "oxfmt"), Tool("lint", "node", ("--check", "-c", "--list-different", "-l"))),
    **dict.fromkeys(("tsc", "vue-tsc"), Tool("types", "node", ("--noEmit",))),
    **dict.fromkeys(("tsd", "tstyche", "svelte-check"), Tool("types", "node")),
    **dict.fromkeys(("go vet", "gofmt", "golangci-lint", "staticcheck", "cargo clippy"), Tool("lint", "machine")),
    "shellcheck": Tool("lint", "machine"),
    "cargo fmt": Tool("lint", "machine", ("--check",)),
    "cargo check": Tool("types", "machine"),
}


def name_of(call: Call) -> str:
    """The program, with its subcommand if it does several jobs."""
    rest = [word for word in call.words[1:] if not word.startswith("+")]
    if call.program in ("go", "cargo", "ruff", "ty") and rest:
        return f"{call.program} {rest[0]}"
    return "node --test" if call.program in ("node", "tsx") and "--test" in rest else call.program


def is_harmless(call: Call) -> bool:
    """Whether, as it stands, it leaves the sources alone, ends by itself and needs no network."""
    tool = TOOLS.get(name_of(call))
    writes = any(_is_for_writing(call, word) for word in call.words)
    if tool and tool.kind == "lint" and tool.only_reads_with:
        writes |= not set(tool.only_reads_with).intersection(call.words)
    return not writes and not _NEEDS_THE_NETWORK.match(" ".join(call.words))


def read_only(call: Call) -> str:
    """The command for a known tool. Empty if it cannot be run here as CI runs it."""
    name = name_of(call)
    unusual = re.search(r"[$`{]| \+| -Z| --(manifest-path|target)[ =]|^tsc .*(-b|--build)\b", " ".join(call.words))
    if name not in TOOLS or call.is_elsewhere or unusual:
        return ""
    if name == "gofmt":
        return 'test -z "$(gofmt -l . | grep -v ^vendor/ | tee /dev/stderr)"'
    words = [word for word in call.words if not _is_for_writing(call, word)]
    added = [] if set(TOOLS[name].only_reads_with).intersection(words) else list(TOOLS[name].only_reads_with[:1])
    if name in ("cargo clippy", "cargo check") and "--offline" not in words:
        added.append("--offline")
    if name == "flake8" and not any(word.startswith("--extend-exclude") for word in words):
        added.append("--extend-exclude=.venv")
    at = len(name.split())
    words = [_quoted(word) for word in (*words[:at], *added, *words[at:])]
    if name in _WALK_INTO_THE_ENVIRONMENT:
        words = ["$(git ls-files '*.py')" if word in (".", "./") else word for word in words]
    return " ".join(words)


def _is_for_writing(call: Call, word: str) -> bool:
    return bool(_WRITES.fullmatch(word)) or word == _SHORT_WRITES.get(call.program)


def _quoted(word: str) -> str:
    """The shell expands `*`; `**` is left to the tool, as it would mean `*` to the shell."""
    return word if _PLAIN_GLOB.fullmatch(word) and "**" not in word else shlex.quote(word)
