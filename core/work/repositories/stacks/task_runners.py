"""Follows a call into the repository's own tasks: package scripts, make targets, tox environments and shell scripts."""

import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from core.work.repositories.stacks.compiled import makefile_text
from core.work.repositories.stacks.node import workspace_members
from core.work.repositories.stacks.project_files import Checkout, table
from core.work.repositories.stacks.python_runners import nox_commands, tox_settings, tox_table
from core.work.repositories.stacks.shell_calls import Call, calls_in, with_variables

MOST_TASKS = 100
LONGEST_MAKEFILE = 200_000
MANAGERS = re.compile(r"(npm|pnpm|yarn|bun|@yarnpkg/cli-dist)(@[\d.]+)?")
_FOR_MEMBERS = re.compile(r"-r|--recursive|--workspaces?|-ws?|--filter(=.*)?|-F|workspaces|turbo|lerna|nx")


class Tasks:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._makefile = makefile_text(checkout)[:LONGEST_MAKEFILE]
        self._leaves: dict[Call, list[Call]] = {}
        self.scripts = _scripts(checkout, "package.json")

    def leaves(self, call: Call) -> list[Call]:
        """The programs that it comes down to. A call that is no task is its own leaf."""
        if call not in self._leaves:
            self._leaves[call] = list(self._follow(call, set()))
        return self._leaves[call]

    def script_of(self, call: Call) -> str:
        """The root's package script that it runs, with no arguments; or empty."""
        words = [word for word in call.words[1:] if word not in ("run", "run-script", "--if-present", "-s", "--silent")]
        is_script = MANAGERS.fullmatch(call.program) and len(words) == 1 and words[0] in self.scripts
        return words[0] if is_script and not call.is_elsewhere and words[0] != "install" else ""

    def has_target(self, name: str) -> bool:
        return self._rule(name) is not None

    def _follow(self, call: Call, seen: set[Call]) -> Iterator[Call]:
        if call in seen or len(seen) > MOST_TASKS:
            return
        bodies = [] if call.is_elsewhere else self._bodies(call)
        if not bodies:
            yield call
            return
        seen.add(call)
        for body in bodies:
            for inner in calls_in(body):
                yield from self._follow(inner, seen)

    def _bodies(self, call: Call) -> list[str]:
        names = [word for word in call.words[1:] if not word.startswith("-")]
        if MANAGERS.fullmatch(call.program) or call.program in ("turbo", "lerna", "nx"):
            return self._script_bodies(call, names)
        if call.program in ("run-s", "run-p", "npm-run-all", "concurrently"):
            patterns = [name.removeprefix("npm:") for name in names]
            own = [f"npm run {name}" for name in self.scripts if any(fnmatchcase(name, each) for each in patterns)]
            return own + [name for name in names if " " in name]
        if call.program in ("make", "$MAKE") and "-C" not in call.words:
            return [body for body in map(self._rule, names) if body]
        if call.program == "tox":
            listed = re.search(r" -e ?([\w,.-]+)", " ".join(call.words))
            return [body for body in map(self._tox, listed[1].split(",") if listed else [""]) if body]
        if call.words == ("nox",):
            return [shlex.join(words) for words in nox_commands(self._checkout)]
        file = names[0] if call.program in ("sh", "bash") and names else call.program
        text = self._checkout.text(file.removeprefix("./")) if "/" in file or file.endswith(".sh") else ""
        return [with_variables(text, text)] if re.match(r"#!.*\b(ba)?sh\b", text) else []

    def _script_bodies(self, call: Call, names: list[str]) -> list[str]:
        if any(map(_FOR_MEMBERS.fullmatch, call.words)):
            return [f"cd member\n{scripts[name]}" for scripts in self._members for name in names if name in scripts]
        name = next((name for name in names if name not in ("run", "run-script")), "")
        if name not in self.scripts or name == "install":
            is_a_program = name and call.program != "npm" and name in self.packages
            return [shlex.join(call.words[call.words.index(name) :])] if is_a_program else []
        more = shlex.join(word for word in call.words[call.words.index(name) + 1 :] if word != "--")
        bodies = [self.scripts.get(f"pre{name}"), f"{self.scripts[name]} {more}", self.scripts.get(f"post{name}")]
        return [body for body in bodies if body]

    @cached_property
    def packages(self) -> set[str]:
        """Those of package.json, and the programs that they are known by."""
        manifest = self._checkout.json("package.json")
        names = {*table(manifest, "dependencies"), *table(manifest, "devDependencies")}
        return {name.rpartition("/")[2] for name in names} | ({"tsc"} if "typescript" in names else set())

    @cached_property
    def _members(self) -> list[dict[str, str]]:
        return [_scripts(self._checkout, name) for name in workspace_members(self._checkout)]

    def _rule(self, target: str) -> str | None:
        rule = re.search(rf"^{re.escape(target)} *:(?!=)([^#\n]*).*((?:\n\t.*)*)", self._makefile, re.MULTILINE)
        if not rule:
            return None
        needed = [
            f"make {name}" for name in rule[1].split()[:20] if re.search(rf"(?m)^{re.escape(name)} *:", rule.string)
        ]
        recipe = re.sub(r"(?m)^\t[@+-]*|\$\((info|warning) .*", "", rule[2])
        return with_variables("\n".join([*needed, recipe.replace("$$(", "$(")]), self._makefile)

    def _tox(self, name: str) -> str:
        settings = tox_table(self._checkout)
        commands = table(settings, "env", name).get("commands") or table(settings, "env_run_base").get("commands")
        if isinstance(commands, list):
            lists = [each for each in commands if isinstance(each, list)]
            return "\n".join(shlex.join(word for word in each if isinstance(word, str)) for each in lists)
        ini = tox_settings(self._checkout)
        text = ini.get(f"testenv:{name}", "commands", fallback=ini.get("testenv", "commands", fallback=""))
        return re.sub(r"\{posargs:?([^}]*)\}", r"\1", text)


def _scripts(checkout: Checkout, manifest: str) -> dict[str, str]:
    return {name: text for name, text in table(checkout.json(manifest), "scripts").items() if isinstance(text, str)}
