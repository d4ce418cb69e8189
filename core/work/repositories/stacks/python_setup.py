"""Installing a Python checkout into its own .venv, with the tool that its lock file is for, or else pip."""

import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from core.work.repositories.stacks.project_files import Checkout, chain, table
from core.work.repositories.stacks.python_runners import wanted_by

VENV = "python3 -m venv .venv"
REQUIREMENTS = (
    *("*requirements*.txt", "requirements/*.txt", "requirements.d/*.txt", "tests/*requirements*.txt"),
    *("test/*requirements*.txt", "ci/*requirements*.txt", ".ci/*requirements*.txt", "tests/requirements/*.txt"),
)
BASE_REQUIREMENTS = ("requirements.txt", "requirements/base.txt", "requirements/common.txt")
FOR_TESTS = re.compile(r"(?<![a-z])test(s|ing)?(?![a-z])")
FOR_DEVELOPMENT = re.compile(r"(?<![a-z])dev(el|elop|elopment)?(?![a-z])")
PLAIN_NAME = re.compile(r"\w[\w./-]{0,60}", re.ASCII)


@dataclass(frozen=True)
class Needs:
    """A list of packages that the project offers to install, or one package that its tests need."""

    kind: Literal["extra", "group", "file", "package"]
    name: str
    text: str


def python_setup(checkout: Checkout, tools: list[str], *, only_for_needs: bool, extra_tools: Sequence[str] = ()) -> str:
    """`tools` are added if the project omits them; with `only_for_needs` they alone are no reason for a set-up.

    `extra_tools` are added too, each from the shortest list that has it.
    """
    pyproject = checkout.toml("pyproject.toml")
    outer = checkout.outer
    if outer and not checkout.has("uv.lock") and table(outer.toml("pyproject.toml"), "tool", "uv", "workspace"):
        return checkout.from_outer(python_setup(outer, tools, only_for_needs=only_for_needs, extra_tools=extra_tools))
    offered = _offered(checkout)
    chosen = _choose(offered, _asked_for_by_runners(checkout, offered), tools)
    for tool in extra_tools:
        if _missing([tool], *(each.text for each in chosen)):
            having = [each for each in offered if not _missing([tool], each.text)]
            chosen += [_for_only(tool, each) for each in sorted(having, key=lambda each: len(each.text))[:1]]
    tools = list(dict.fromkeys([*tools, *extra_tools]))
    is_project = "project" in pyproject or table(pyproject, "tool", "uv", "workspace")
    if is_project and (checkout.has("uv.lock", "uv.toml") or "uv" in table(pyproject, "tool")):
        return _uv(checkout, chosen, tools)
    if pyproject and (checkout.has("poetry.lock") or table(pyproject, "tool", "poetry")):
        return _poetry(checkout, chosen, tools)
    if checkout.has("pdm.lock"):
        return _from_lock("pdm", "sync", checkout.text("pdm.lock"), chosen, tools)
    if checkout.has("Pipfile.lock"):
        return _from_lock("pipenv", "sync --dev", checkout.text("Pipfile.lock"), chosen, tools)
    if checkout.has("Pipfile") and not requirement_files(checkout):
        return _from_lock("pipenv", "install --dev --skip-lock", checkout.text("Pipfile"), chosen, tools)
    if checkout.has("pylock.toml"):
        own = ["-e", "."] if _is_package(checkout) else []
        rest = _add("uv pip", own + _beyond(checkout.text("pylock.toml"), chosen, tools))
        return _with_uv("uv pip install -r pylock.toml", rest, venv="uv venv -q --allow-existing")
    return _pip(checkout, chosen, tools, only_for_needs=only_for_needs)


def requirement_files(checkout: Checkout) -> list[str]:
    return [name for name in checkout.glob(*REQUIREMENTS) if PLAIN_NAME.fullmatch(name)][:30]


def _offered(checkout: Checkout) -> list[Needs]:
    pyproject = checkout.toml("pyproject.toml")
    extras = _setuptools_extras(checkout) | table(pyproject, "project", "optional-dependencies")
    groups = table(pyproject, "dependency-groups") | table(pyproject, "tool", "poetry", "group")
    offered = [
        *(Needs("group", name, str(value)) for name, value in groups.items() if value),
        *(Needs("extra", name, str(value)) for name, value in extras.items() if value),
        *(Needs("file", name, checkout.text(name)) for name in requirement_files(checkout)),
    ]
    return [each for each in offered if PLAIN_NAME.fullmatch(each.name) and re.search(r"(?m)^[ \t]*[^#\s]", each.text)]


def _setuptools_extras(checkout: Checkout) -> dict[str, str]:
    script = checkout.text("setup.py")
    section = checkout.text("setup.cfg").partition("[options.extras_require]")[2].partition("\n[")[0]
    in_script = re.findall(r"""["'](test|tests|testing|dev)["']\s*:""", script) if "extras_require" in script else []
    return dict.fromkeys([*in_script, *re.findall(r"(?m)^(\w+) *=", section)], "unknown")


def _asked_for_by_runners(checkout: Checkout, offered: list[Needs]) -> list[Needs]:
    wanted = wanted_by(checkout)
    files = [name for kind, name in wanted.lists if kind == "file" and PLAIN_NAME.fullmatch(name)]
    known = dict.fromkeys([*offered, *(Needs("file", name, checkout.text(name)) for name in files)])
    lists = [each for each in known if (each.kind, each.name) in wanted.lists and each.text]
    return lists + [Needs("package", package, package) for package in wanted.packages]


def _choose(offered: list[Needs], asked_for: list[Needs], tools: list[str]) -> list[Needs]:
    """The least that runs the check: lists for development often hold heavy things that it never uses."""
    for_tests = [each for each in offered if FOR_TESTS.search(each.name)]
    names_a_list = any(each.kind != "package" for each in asked_for)
    chosen = asked_for + ([] if names_a_list else sorted(for_tests, key=lambda each: len(each.name))[:3])
    if not chosen or _missing(tools, *(each.text for each in chosen)):
        chosen += [each for each in offered if FOR_DEVELOPMENT.search(each.name) and each not in chosen][:2]
    chosen = [each for each in offered if each.name in BASE_REQUIREMENTS and each not in chosen] + chosen
    for tool in _missing(tools, *(each.text for each in chosen)):
        chosen += [each for each in offered if each not in chosen and not _missing([tool], each.text)][:1]
    return chosen


def _for_only(tool: str, listed: Needs) -> Needs:
    """A file's plugins for pytest would load into every test run, so from such a file the tool comes alone."""
    own = re.search(rf"(?m)^{tool}(\[[\w,-]+\])?([<>=!~]=?[\w.*]+,?)*(?![\w.-])", listed.text)
    if listed.kind == "file" and own and re.search(r"(?m)^pytest[-_]", listed.text):
        return Needs("package", own[0], own[0])
    return listed


def _missing(tools: list[str], *texts: str) -> list[str]:
    return [tool for tool in tools if not any(re.search(rf"\b{tool}\b", text) for text in texts)]


def _packages(chosen: list[Needs], locked: str = "") -> list[str]:
    """One whose version a lock file settles goes by its name alone, so that it is left as it is."""
    named = {re.split(r"[^\w.-]", each.name)[0]: each.name for each in chosen if each.kind == "package"}
    return [name if f'"{name.lower()}"' in locked else package for name, package in named.items()]


def _beyond(locked: str, chosen: list[Needs], tools: list[str]) -> list[str]:
    packages = _packages(chosen, locked)
    return packages + _missing(tools, locked, *packages)


def _flags(chosen: list[Needs], **flag_for_kind: str) -> list[str]:
    return [word for each in chosen if each.kind in flag_for_kind for word in (flag_for_kind[each.kind], each.name)]


def _with_uv(*commands: str, venv: str = "") -> str:
    return chain(venv, *commands) if shutil.which("uv") else chain(VENV, "pip install -q uv", *commands)


def _uv(checkout: Checkout, chosen: list[Needs], tools: list[str]) -> str:
    pyproject = checkout.toml("pyproject.toml")
    settings = table(pyproject, "tool", "uv")
    words = ["uv", "sync", *(["--frozen"] if checkout.has("uv.lock") else [])]
    words += ["--all-packages"] if "workspace" in settings else []
    words += [] if shutil.which("uv") else ["--inexact"]  # or uv would uninstall itself
    asked = [each for each in chosen if (each.kind, each.name) != ("group", "dev") or "default-groups" in settings]
    always = (table(pyproject, "project").get("dependencies"), settings.get("dev-dependencies"))
    lists = [each.text for each in chosen if each.kind in ("extra", "group")]
    packages = _packages(chosen, checkout.text("uv.lock"))
    missing = packages + _missing(tools, str(always), *lists, *packages)
    return _with_uv(shlex.join(words + _flags(asked, extra="--extra", group="--group")), _add("uv pip", missing))


def _poetry(checkout: Checkout, chosen: list[Needs], tools: list[str]) -> str:
    groups = table(checkout.toml("pyproject.toml"), "tool", "poetry", "group")
    asked = [each for each in chosen if each.kind == "extra" or table(groups, each.name).get("optional")]
    install = shlex.join(["install", *_flags(asked, extra="-E", group="--with")])
    return _from_lock("poetry", install, checkout.text("poetry.lock"), chosen, tools)


def _from_lock(tool: str, arguments: str, locked: str, chosen: list[Needs], tools: list[str]) -> str:
    """For a tool that installs into the .venv that it finds."""
    install = f"{tool} {arguments}"
    if not shutil.which(tool):
        # Kept apart, or the project's locked versions would replace the tool's own under its feet.
        install = f"python3 -m venv .venv/p && .venv/p/bin/pip install -q {tool} && .venv/p/bin/{install}"
    return chain(VENV, install, _add("pip", _beyond(locked, chosen, tools)))


def _pip(checkout: Checkout, chosen: list[Needs], tools: list[str], *, only_for_needs: bool) -> str:
    project = table(checkout.toml("pyproject.toml"), "project")
    extras = [each.name for each in chosen if each.kind == "extra"]
    lists = _flags(chosen, file="-r", group="--group")
    missing = _packages(chosen) + _missing(tools, *(each.text for each in chosen))
    if _is_package(checkout):
        own = ["-e", f".[{','.join(extras)}]" if extras else "."]
    elif project.get("dependencies") or extras:
        # pip reads an application's dependencies only by building it, which fails for most.
        words = ["-r", "pyproject.toml", *_flags(chosen, extra="--extra"), *lists, *missing]
        return _with_uv(_add("uv pip", words), venv="uv venv -q --allow-existing")
    else:
        own = []
    if not (own or lists or _packages(chosen)) and (only_for_needs or not missing):
        return ""
    # One hash makes pip demand them of everything in the same call.
    calls = [lists, own + missing] if any("--hash" in each.text for each in chosen) else [own + lists + missing]
    knows_groups = "pip install -qU pip" if "--group" in lists else ""
    return chain(VENV, knows_groups, *(_add("pip", words) for words in calls))


def _is_package(checkout: Checkout) -> bool:
    pyproject = checkout.toml("pyproject.toml")
    tools = table(pyproject, "tool")
    if "setup(" in checkout.text("setup.py"):
        return True
    if "project" not in pyproject:
        return "build-system" in pyproject and ("flit" in tools or "[metadata]" in checkout.text("setup.cfg"))
    needs_installing = (checkout.folder / "src").is_dir() or bool(table(pyproject, "project", "scripts"))
    return "build-system" in pyproject or "setuptools" in tools or needs_installing


def _add(pip: str, words: list[str]) -> str:
    return f"{pip} install {shlex.join(words)}" if words else ""
