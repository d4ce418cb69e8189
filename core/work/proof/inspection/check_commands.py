"""The programs that a check comes down to, through package scripts, make targets, tox and shell scripts."""

import configparser
import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatch

from core.work.proof.inspection.file_roles import folder_of, name_of

DEEPEST_SCRIPT = 8
MOST_CALLS = 2000

_PURPOSES = {
    "tests": "pytest unittest jest vitest mocha node:test ava tap borp uvu jasmine karma playwright go:test cargo:test",
    "lint": "eslint standard xo oxlint biome ruff flake8 pylint go:vet golangci-lint cargo:clippy pre-commit",
    "format": "prettier black isort ruff:format cargo:fmt oxfmt",
    "types": "tsc tsgo vue-tsc tsd tstyche mypy pyright ty pyrefly cargo:check",
    "coverage": "c8 nyc istanbul coverage",
}
PURPOSES = {program: purpose for purpose, programs in _PURPOSES.items() for program in programs.split()}
_OTHER_NAMES = {"py.test": "pytest", "_mocha": "mocha", "cargo:nextest": "cargo:test", "ruff:check": "ruff"}
_IDLE = {"echo", "printf", "true", ":", "exit", "set", "cd", "export", "rm", "mkdir", "test", "[", "sleep", "ls", "cat"}
_KEYWORDS = {"if", "then", "else", "elif", "fi", "do", "done", "{", "}", "(", ")"}
_SEPARATOR = re.compile(r"[;&|\n]+")


@dataclass(frozen=True)
class Origin:
    """Where a command is written."""

    path: str = ""
    title: str = "the check"


@dataclass(frozen=True)
class Call:
    program: str
    """One of `PURPOSES`, or else its first words."""
    arguments: tuple[str, ...]
    folder: str
    origins: tuple[Origin, ...]
    """The scripts that lead to it, the outermost first."""
    is_masked: bool = False
    """Whether the check can pass though it fails, or is never started."""


class Scripts:
    """Of one commit."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self._files = files
        self._room = MOST_CALLS
        self.texts: dict[Origin, str] = {}
        """Those that have been followed."""

    def calls(self, command: str, folder: str = "", origins: tuple[Origin, ...] = ()) -> Iterator[Call]:
        for words, is_masked in _commands(command) if len(origins) <= DEEPEST_SCRIPT else ():
            self._room -= 1
            if words[0] == "cd" and words[1:]:
                folder = _joined(folder, words[1])
            elif words[0] not in _IDLE and self._room > 0:
                for call in self._calls_of(words, folder, origins):
                    yield replace(call, is_masked=call.is_masked or is_masked)

    def of_package(self, folder: str) -> dict[str, str]:
        try:
            scripts = json.loads(self._files.get(_joined(folder, "package.json"), "{}"))["scripts"]
            return {name: str(command) for name, command in scripts.items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            return {}

    def _follow(self, origin: Origin, text: str, folder: str, origins: tuple[Origin, ...]) -> Iterator[Call]:
        self.texts[origin] = text
        return self.calls(text, folder, (*origins, origin)) if origin not in origins else iter(())

    def _calls_of(self, words: list[str], folder: str, origins: tuple[Origin, ...]) -> Iterator[Call]:
        options = [word.partition("=")[2] for word in words if word.startswith("PYTEST_ADDOPTS=")]
        words = [word for word in words if not re.match(r"[A-Z_]+=", word)] + " ".join(options).split()
        if {"install", "add", "sync"}.intersection(words[1:3]):
            return
        for at, word in enumerate(words):
            rest = words[at + 1 :]
            if at and words[at - 1] in ("--with", "--group", "--extra"):
                continue
            if (inner := self._script(word, rest, folder, origins)) is not None:
                yield from inner
                return
            program, rest = _program(word, rest)
            if PURPOSES.get(program) == "coverage":
                wrapped = [call for call in self._calls_of(rest, folder, origins) if call.program in PURPOSES]
                own = [each for each in rest if not any(each in call.arguments for call in wrapped)]
                yield from (Call(program, tuple(own), folder, origins), *wrapped)
                return
            if program:
                yield Call(program, tuple(rest), folder, origins)
                return
        if words and not re.search(r" -[ec] (process\.exit\(0?\)|pass|0|)$", " ".join(words)):
            yield Call(" ".join(words[:2]), tuple(words[2:]), folder, origins)

    def _script(self, word: str, rest: list[str], folder: str, origins: tuple[Origin, ...]) -> list[Call] | None:
        """What it runs, if this word starts a script of the repository's."""
        name, names = name_of(word), [each for each in rest if not each.startswith("-")]
        if name in ("npm", "pnpm", "yarn", "bun"):
            wanted = next((each for each in names if each not in ("run", "run-script")), "")
            if wanted in self.of_package(folder) or wanted in ("test", "t") or "run" in rest[:1]:
                more = [each for each in rest[rest.index(wanted) + 1 :] if each != "--"] if wanted else []
                return self._package_script("test" if wanted == "t" else wanted, more, folder, origins)
        if name in ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently"):
            found = [each for each in self.of_package(folder) if any(fnmatch(each, n.split("npm:")[-1]) for n in names)]
            return [call for each in found for call in self._package_script(each, [], folder, origins)]
        if name in ("make", "just"):
            return self._targets(name, names, folder, origins)
        if name == "tox" and "tox.ini" in self._files:
            return self._tox(rest, origins)
        if name in ("sh", "bash") and "-c" in rest[:-1]:
            return list(self.calls(rest[rest.index("-c") + 1], folder, origins))
        path = _joined(folder, word)
        text = self._files.get(path, "")
        if text and (path.endswith(".sh") or re.match(r"#!.*sh\b", text)):
            return list(self._follow(Origin(path, "the script"), text, folder, origins))
        return None

    def _package_script(self, name: str, more: list[str], folder: str, origins: tuple[Origin, ...]) -> list[Call]:
        scripts = self.of_package(folder)
        found: list[Call] = []
        for each in (f"pre{name}", name, f"post{name}"):
            text = " ".join([scripts.get(each, ""), *map(shlex.quote, more if each == name else ())])
            origin = Origin(_joined(folder, "package.json"), f"the script `{each}`")
            found += self._follow(origin, text if each in scripts else "", folder, origins)
        return found

    def _targets(self, program: str, names: list[str], folder: str, origins: tuple[Origin, ...]) -> list[Call]:
        files = ("GNUmakefile", "makefile", "Makefile") if program == "make" else ("justfile", "Justfile")
        path = next((_joined(folder, name) for name in files if _joined(folder, name) in self._files), "")
        text = self._files.get(path, "").replace("\\\n", " ")
        variables = dict(re.findall(r"(?m)^(\w+)[ \t]*[:?]?=[ \t]*(.*)", text)) | {"MAKE": "make"}
        for _ in range(2):
            text = re.sub(r"\$[({](\w+)[)}]", lambda match: variables.get(match[1], ""), text)
        rules = re.findall(r"(?m)^(\w[\w./-]*)[^:=\n]*:(?!=)([^#\n]*).*((?:\n+[ \t]+.*)*)", text)
        found = []
        for name, needs, recipe in (rule for rule in rules if rule[0] in names or (not names and rule == rules[0])):
            lines = [f"{program} {need}" for need in needs.split()]
            lines += [re.sub(r"^-(.*)", r"\1 || true", line.strip().lstrip("@")) for line in recipe.split("\n")]
            origin = Origin(path, f"the target `{name}`")
            found += [call for line in lines for call in self._follow(origin, line, folder, origins)]
            self.texts[origin] = "\n".join(lines)
        return found

    def _tox(self, rest: list[str], origins: tuple[Origin, ...]) -> list[Call]:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(self._files["tox.ini"])
        except configparser.Error:
            return []
        named = [f"testenv:{name}" for each in rest for name in each.split(",")]
        found: list[Call] = []
        for section in [name for name in named if name in parser] or ["testenv"]:
            lines = re.sub(r"\{posargs:?([^}]*)\}", r"\1", parser.get(section, "commands", fallback=""))
            text = "set -e\n" + re.sub(r"(?m)^- ?(.*)", r"\1 || true", lines)
            found += self._follow(Origin("tox.ini", f"[{section}]"), text, "", origins)
        return found


def _joined(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def _program(word: str, rest: list[str]) -> tuple[str, list[str]]:
    """The known program that this word names, if any, and its arguments."""
    name = re.sub(r"\.[cm]?js$", "", name_of(word)) if "node_modules" in folder_of(word) else name_of(word)
    if name in ("node", "tsx") and "--test" in rest:
        return "node:test", [each for each in rest if each != "--test"]
    for candidate, arguments in ((":".join([name, *rest[:1]]), rest[1:]), (name, rest)):
        if (program := _OTHER_NAMES.get(candidate, candidate)) in PURPOSES:
            return program, arguments
    return "", rest


def _commands(script: str) -> Iterator[tuple[list[str], bool]]:
    """The words of each simple command, and whether its failure is masked."""
    steps = _steps(script)
    stops_at_failure = bool(re.search(r"\bset -\w*e|\A#!.* -\w*e", script))
    depth, is_over = 0, False
    for at, (words, separator) in enumerate(steps):
        depth += words.count("if") - words.count("fi")
        words = [word for word in words if word not in _KEYWORDS]
        is_started = not is_over and not depth and not (at and steps[at - 1][1] == "||")
        end = next((later for later in range(at, len(steps)) if steps[later][1] != "&&"), len(steps) - 1)
        afterwards = " ".join(word for later, _ in steps[end + 1 :] for word in later if word not in _KEYWORDS)
        is_passed_on = re.search(r"\$\?|\bexit ([1-9$]|$)|^false", afterwards)
        is_overruled = steps[end][1] == "||" or (steps[end][1] == ";" and afterwards and not stops_at_failure)
        is_lost = separator == "&" or (separator == "|" and "pipefail" not in script)
        if words:
            yield words, not is_started or is_lost or bool(is_overruled and not is_passed_on)
        is_over = is_over or (is_started and words in (["exit"], ["exit", "0"]))
        stops_at_failure = stops_at_failure and words != ["set", "+e"]


def _steps(script: str) -> list[tuple[list[str], str]]:
    """Each command's words, with the separator that follows it."""
    script = re.sub(r"(?m)(^|[ \t])#.*|\d?>&\d|&?\d?>+ *[\w./-]+|\$\{\w+\}(?=[a-z])", " ", script.replace("\\\n", " "))
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # an open quote, as in a here-document
        tokens = re.findall(r"[;&|\n]+|[^\s;&|]+", script)
    steps: list[tuple[list[str], str]] = []
    words: list[str] = []
    for token in (*tokens, ";"):
        if not _SEPARATOR.fullmatch(token):
            words.append(token.strip("()") if token.count("(") != token.count(")") else token)
        elif words:
            steps.append((words, token.strip("\n") or ";"))
            words = []
    return steps
