"""What a Python project's tests need, where it says so to a runner (tox, nox, Hatch) or in some older place."""

import ast
import configparser
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from core.work.repositories.stacks.project_files import Checkout, sequence, table

MOST_PACKAGES = 40
LONGEST_SCRIPT = 200_000
_REQUIREMENT = re.compile(
    r"""[A-Za-z0-9][\w.-]*(\[[\w,. -]+\])?( ?[<>=!~]=?=? ?[\w.*]+,?)*( ?;[\w "'<>=!.()]+)?""", re.ASCII
)
_TEST_NAMES = ("test", "tests", "testing", "unit", "pytest", "hatch-test", "default", "dev")
_VARIABLES = re.compile(r"(?m)^\s*(DJANGO_SETTINGS_MODULE|PYTHONPATH) ?= ?([\w./:]+)$")


@dataclass
class Wanted:
    packages: list[str] = field(default_factory=list)
    lists: list[tuple[str, str]] = field(default_factory=list)
    """The kind and name of each extra, group or requirements file."""

    def read(self, lines: Iterable[object]) -> None:
        """Each as pip would take it. One that holds only for some environments is left out."""
        for line in (each.partition(" #")[0].strip()[:200] for each in lines if isinstance(each, str)):
            if file := re.fullmatch(r"-r ?(?:\{toxinidir\}/|\./)?(\S+)", line):
                self.lists.append(("file", file[1]))
            elif extras := re.fullmatch(r"(?:-e ?)?\.\[(.*)\]", line):
                self.name("extra", [extras[1]])
            elif _REQUIREMENT.fullmatch(line) and line not in self.packages and len(self.packages) < MOST_PACKAGES:
                self.packages.append(line)

    def name(self, kind: str, names: Iterable[object]) -> None:
        lines = [line for each in names if isinstance(each, str) for line in each.splitlines() if ":" not in line]
        self.lists += [(kind, name) for line in lines for name in re.findall(r"[\w.-]+", line)]


def wanted_by(checkout: Checkout) -> Wanted:
    """From the first place that names anything, since two may pin other versions."""
    for reader in (_from_tox, _from_nox, _from_tool_tables, _from_setuptools):
        reader(checkout, wanted := Wanted())
        if wanted.packages or wanted.lists:
            return wanted
    return Wanted()


def tox_settings(checkout: Checkout) -> configparser.ConfigParser:
    legacy = table(checkout.toml("pyproject.toml"), "tool", "tox").get("legacy_tox_ini")
    ini = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        ini.read_string((checkout.text("tox.ini") or str(legacy or checkout.text("setup.cfg")))[:LONGEST_SCRIPT])
    return ini


def tox_table(checkout: Checkout) -> dict[str, object]:
    return checkout.toml("tox.toml") or table(checkout.toml("pyproject.toml"), "tool", "tox")


def tox_variables(checkout: Checkout) -> str:
    """Those without which tests are not found, to go before a command."""
    ini = tox_settings(checkout)
    text = "\n".join(ini.get("testenv", name, fallback="") for name in ("setenv", "set_env"))
    return "".join(f"{name}={value} " for name, value in _VARIABLES.findall(text.replace("{toxinidir}", ".")))


def nox_commands(checkout: Checkout) -> list[list[str]]:
    return [_texts_in(call.args) for call in _nox_calls(checkout, "run")]


def _from_tox(checkout: Checkout, wanted: Wanted) -> None:
    ini, base = tox_settings(checkout), table(tox_table(checkout), "env_run_base")

    def lines(key: str) -> list[object]:
        return sequence(base.get(key)) or [*ini.get("testenv", key, fallback="").splitlines()]

    wanted.read(lines("deps"))
    wanted.name("extra", lines("extras"))
    wanted.name("group", lines("dependency_groups"))


def _from_nox(checkout: Checkout, wanted: Wanted) -> None:
    for call in _nox_calls(checkout, "install"):
        words = _texts_in(call.args)
        for before, word in zip(["", *words], words, strict=False):
            if before == "--group":
                wanted.name("group", [word])
            elif before in ("-r", "--requirement"):
                wanted.read([f"-r {word}"])
            elif before in ("-e", "-U", "--upgrade") or not before.startswith("-"):
                wanted.read([word])


def _from_tool_tables(checkout: Checkout, wanted: Wanted) -> None:
    tools = table(checkout.toml("pyproject.toml"), "tool")
    hatch = table(checkout.toml("hatch.toml"), "envs") or table(tools, "hatch", "envs")
    environment = next((table(hatch, name) for name in _TEST_NAMES if name in hatch), {})
    wanted.read([*sequence(environment.get("dependencies")), *sequence(environment.get("extra-dependencies"))])
    wanted.name("extra", sequence(environment.get("features")))
    for groups in (table(tools, "pdm", "dev-dependencies"), table(tools, "flit", "metadata", "requires-extra")):
        wanted.read(next((sequence(groups[name]) for name in _TEST_NAMES if name in groups), []))
    wanted.read(sequence(table(tools, "rye").get("dev-dependencies")))


def _from_setuptools(checkout: Checkout, wanted: Wanted) -> None:
    if listed := re.search(r"(?m)^tests_require *=(.*(?:\n[ \t]+.*)*)", checkout.text("setup.cfg")):
        wanted.read(listed[1].splitlines())
    nodes = list(ast.walk(_parsed(checkout, "setup.py")))
    named = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg == "tests_require":
            value = named.get(node.value.id) if isinstance(node.value, ast.Name) else node.value
            wanted.read(_texts_in(value.elts) if isinstance(value, ast.List | ast.Tuple) else [])


def _nox_calls(checkout: Checkout, method: str) -> Iterator[ast.Call]:
    """In the session that runs the tests."""
    sessions = {each.name: each for each in _parsed(checkout, "noxfile.py").body if isinstance(each, ast.FunctionDef)}
    for name in [name for name in _TEST_NAMES[:5] if name in sessions][:1]:
        for node in ast.walk(sessions[name]):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == method:
                yield node


def _texts_in(nodes: list[ast.expr]) -> list[str]:
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def _parsed(checkout: Checkout, name: str) -> ast.Module:
    try:
        return ast.parse(checkout.text(name)[:LONGEST_SCRIPT])
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])
