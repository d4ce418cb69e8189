"""Finds the lint, type check and build that a repository holds its changes to, beside its tests."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field

from core.base.system.text_length import one_line
from core.work.repositories.stacks import check_tools, ci_workflows
from core.work.repositories.stacks.check_tools import TOOLS, name_of
from core.work.repositories.stacks.node import does_something, run_command
from core.work.repositories.stacks.project_files import Checkout, chain, sequence, table
from core.work.repositories.stacks.python import configured_checks
from core.work.repositories.stacks.shell_calls import Call, calls_in
from core.work.repositories.stacks.task_runners import Tasks

MOST_OF_A_KIND = 5
MOST_NOT_RUN = 20
USUAL_NAMES = {
    "lint": ("lint", "lint:check", "check:lint"),
    "types": ("typecheck", "type-check", "check-types", "check:types", "test:types", "types", "typing", "mypy", "tsc"),
    "build": ("build",),
}
_PLAIN_NAME = re.compile(r"\w[\w:.-]{0,60}", re.ASCII)
_HOOKS = {"ruff": "ruff check .", "ruff-check": "ruff check .", "ruff-format": "ruff format .", "black": "black ."}
_CHORES = re.compile(
    r"(echo|printf|cd|pushd|popd|export|set|unset|source|exit|true|false|test|fi|done|for|while|case|esac|cat|cp|mv|rm"
    r"|rimraf|ls|ln|mkdir|chmod|touch|find|xargs|grep|sed|awk|tee|tar|unzip|jq|sort|head|tail|tr|cut|wc|sleep|pwd|return"
    r"|which|install|git|gh|gpg|curl|wget|apt|apt-get|brew|choco|gem|bundle|pip3?|pipx|uv|poetry|venv|rustup|corepack|lcov"
    r"|codecov|coveralls|coverage|(npm|pnpm|yarn|bun) (i|ci|add|install|config|cache|store|ls|link|--\S+)"
    r"|yarn$|(deno|composer) install|dotnet restore"
    r"|go (install|get|mod|version|env)|cargo (install|fetch|metadata|update|generate-lockfile)|\S+ (-[vV]|--version)$)"
    r"( |$)"
)
_OTHER_MODES = re.compile(r"--(all-|no-default-)?features\b|-race\b|-fuzz\b")
_PART_OF = {"go build": "go test", "cargo build": "cargo test", "cargo check": "cargo test"}


@dataclass
class Extras:
    commands: dict[str, list[str]] = field(default_factory=lambda: {kind: [] for kind in USUAL_NAMES})
    python_tools: list[str] = field(default_factory=list)
    """Those that the set-up has to install."""
    not_run: tuple[str, ...] = ()

    def by_kind(self) -> dict[str, str]:
        return {kind: chain(*commands) for kind, commands in self.commands.items() if commands}


def find(checkout: Checkout, check: str, *, may_add: bool, has_venv: bool) -> Extras:
    """What CI runs comes first, then tasks with the usual names, then tools that are only configured."""
    finder = _Finder(checkout, check, has_venv)
    in_ci = ci_workflows.ci_calls(checkout)
    if may_add:
        for call in in_ci:
            finder.take(call)
        for kind in USUAL_NAMES:
            finder.take_usual(kind)
        for call in calls_in("\n".join([*_hook_commands(checkout), *_configured(checkout)])):
            finder.take(call, is_in_ci=False)
    missed = dict.fromkeys(name for call in in_ci for name in finder.missed(call))
    finder.extras.not_run = tuple(missed)[:MOST_NOT_RUN]
    return finder.extras


class _Finder:
    def __init__(self, checkout: Checkout, check: str, has_venv: bool) -> None:
        self._checkout, self._has_venv, self._tasks = checkout, has_venv, Tasks(checkout)
        self._run = [leaf for call in calls_in(check) for leaf in self._tasks.leaves(call)]
        self.extras = Extras()

    def take(self, call: Call, *, is_in_ci: bool = True) -> None:
        if not self._take_script(call):
            for leaf in self._tasks.leaves(call):
                self._take_tool(leaf, is_in_ci)

    def take_usual(self, kind: str) -> None:
        for name in USUAL_NAMES[kind]:
            if name in self._tasks.scripts and not self.extras.commands[kind]:
                self.take(Call(("npm", "run", name)), is_in_ci=False)
            if kind != "build" and self._tasks.has_target(name) and not self.extras.commands[kind]:
                self._take_target(kind, Call(("make", name)))

    def missed(self, call: Call) -> list[str]:
        """Its name if we run nothing of it, else the parts that we leave out."""
        leaves = self._work_of(call)
        left_out = [leaf for leaf in leaves if not self._is_run(leaf)]
        if left_out and left_out == leaves:
            return [_label(call)]
        return [_label(leaf) if name_of(leaf) in TOOLS else f"part of {_label(call)}" for leaf in left_out]

    def _take_script(self, call: Call) -> bool:
        """A package script is run as it is, if all of it may be."""
        name, leaves = self._tasks.script_of(call), self._tasks.leaves(call)
        if not (_PLAIN_NAME.fullmatch(name) and does_something(self._tasks.scripts[name])):
            return False
        kind = _kind_of(name, self._work_of(call))
        if all(leaf in self._run for leaf in self._work_of(call)):
            return True
        rewrites = kind == "build" and self._checkout.tracks_any_in("dist")
        if not kind or rewrites or not all(map(self._may_run, leaves)):
            return False
        self._add(kind, f"{run_command(self._checkout)} run {name}", leaves)
        return True

    def _take_target(self, kind: str, call: Call) -> None:
        """Known tools are run by themselves, since a recipe often installs or rewrites things as well."""
        leaves = self._tasks.leaves(call)
        if any(name_of(leaf) in TOOLS for leaf in leaves):
            self.take(call, is_in_ci=False)
        elif all(map(self._may_run, leaves)) and not all(leaf in self._run for leaf in self._work_of(call)):
            self._add(kind, " ".join(call.words), leaves)

    def _take_tool(self, call: Call, is_in_ci: bool) -> None:
        name, command = name_of(call), check_tools.read_only(call)
        if not command or not self._is_installed(call):
            return
        others = [leaf for leaf in self._run if name_of(leaf) == name]
        # CI may run one tool on several folders. Cargo's runs differ in features, and each would build anew.
        is_a_repeat = call in others or (others and (not is_in_ci or call.program in ("cargo", "gofmt")))
        is_implied = name in _PART_OF and self._is_run(call)
        # pyright's package may download it when it first runs, and would take mypy down with it.
        is_a_risk = name == "pyright" and "mypy" in self.extras.python_tools
        if not (is_a_repeat or is_implied or is_a_risk):
            self._add(TOOLS[name].kind, command, [call])

    def _add(self, kind: str, command: str, leaves: list[Call]) -> None:
        if command not in self.extras.commands[kind] and len(self.extras.commands[kind]) < MOST_OF_A_KIND:
            self.extras.commands[kind].append(command)
            self._run += leaves
            tools = [
                leaf.program for leaf in leaves if name_of(leaf) in TOOLS and TOOLS[name_of(leaf)].origin == "python"
            ]
            self.extras.python_tools += [tool for tool in tools if tool not in self.extras.python_tools]

    def _work_of(self, call: Call) -> list[Call]:
        leaves = self._tasks.leaves(call)
        return [leaf for leaf in leaves if re.match(r"[a-z.]\S*\w$", leaf.program) and not _is_a_chore(leaf)]

    def _may_run(self, call: Call) -> bool:
        return check_tools.is_harmless(call) and (not call.is_fetched or call.program in self._tasks.packages)

    def _is_installed(self, call: Call) -> bool:
        origin = TOOLS[name_of(call)].origin
        if call.program in self._tasks.packages or origin == "node":
            return call.program in self._tasks.packages
        is_the_stacks = call.program in ("go", "gofmt", "cargo") and self._checkout.has("go.mod", "Cargo.toml")
        return (origin == "python" and self._has_venv) or is_the_stacks or bool(shutil.which(call.program))

    def _is_run(self, call: Call) -> bool:
        """A known tool or a test runner counts with other arguments too, unless they choose another mode."""
        if call in self._run:
            return True
        name = name_of(call)
        is_general = name in ("node", "python", "python3", "sh", "bash", "make", "npm", "pnpm", "yarn", "bun")
        if is_general or call.is_elsewhere or _OTHER_MODES.search(" ".join(call.words)):
            return False
        return any(name_of(leaf) in (name, _PART_OF.get(name)) for leaf in self._run)


def _kind_of(script: str, leaves: list[Call]) -> str:
    usual = next((kind for kind, names in USUAL_NAMES.items() if script in names), "")
    kinds = {TOOLS[name_of(leaf)].kind if name_of(leaf) in TOOLS else "" for leaf in leaves}
    if usual or re.match(r"(build|compile)\b", script):
        return usual or "build"
    if kinds and "" not in kinds:
        return min(kinds)
    return "lint" if re.search(r"\blint\b", script) else ""


def _is_a_chore(call: Call) -> bool:
    return bool(_CHORES.match(" ".join(call.words)))


def _label(call: Call) -> str:
    """Short, and the same for most repeats of one job."""
    text, name = " ".join(call.words), name_of(call)
    mode = _OTHER_MODES.search(text)
    if name != call.program or name in TOOLS or mode:
        return f"{name} {mode[0]}" if mode else name
    names = [word for word in call.words if not word.startswith("-") and "$" not in word]
    count = 3 if names[1:2] == ["run"] and call.program != "pre-commit" else 2
    label = one_line(" ".join(names[:count]), 50)
    return f"{label} (in a subfolder)" if call.is_elsewhere else label


def _hook_commands(checkout: Checkout) -> Iterator[str]:
    """pre-commit downloads its hooks, so the usual ones are run without it."""
    for repository in sequence(checkout.yaml(".pre-commit-config.yaml").get("repos"))[:100]:
        for hook in map(table, sequence(table(repository).get("hooks"))[:100]):
            name = hook.get("id")
            if isinstance(name, str) and name in _HOOKS and not {"files", "exclude"}.intersection(hook):
                yield _HOOKS[name]


def _configured(checkout: Checkout) -> Iterator[str]:
    yield from configured_checks(checkout)
    if checkout.has("tsconfig.json") and "references" not in checkout.text("tsconfig.json"):
        yield "tsc"
    if checkout.glob("eslint.config.*"):
        yield "eslint ."
    if checkout.has("rustfmt.toml", ".rustfmt.toml"):
        yield "cargo fmt --all"
    if checkout.has("clippy.toml", ".clippy.toml"):
        yield "cargo clippy"
    if checkout.glob(".golangci.*"):
        yield from ("go vet ./...", "golangci-lint run")
