"""Reads the programs that some lines of shell call, as far as that can be told without running them."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

MOST_LINES = 300
LONGEST_LINE = 2_000
_BEFORE = re.compile(r"\w+=.*|if|then|else|elif|do|!|\{|exec|time|env|sudo|cross-env|xvfb-run", re.DOTALL)
_LAUNCHERS = re.compile(r"(uv|poetry|pipenv|pdm|pipx) run|(npm|pnpm|yarn|bundle) (exec|dlx)|npx|bunx|uvx|c8|nyc")
_LAUNCHERS_VALUES = re.compile(
    r"--((only-|no-)?group|extra|python|with|package|project|from|reporter|exclude|include)|-[prx]"
)
_PYTHON = re.compile(r"(python[\d.]*|coverage run) -m")
_ASSIGNMENT = re.compile(r"""^(?:export )?(\w+) ?[?:]?= ?["']?([\w ./-]*)["']?$""", re.MULTILINE)


@dataclass(frozen=True)
class Call:
    words: tuple[str, ...]
    """From the program's name on, without variables, or launchers such as `uv run`."""
    is_elsewhere: bool = False
    """Whether it runs in another folder than the repository's root."""
    is_fetched: bool = False
    """Whether its launcher downloads it unless it is installed."""

    @property
    def program(self) -> str:
        return self.words[0]


def calls_in(script: str) -> Iterator[Call]:
    is_elsewhere = False
    for line in script.replace("\\\n", " ").splitlines()[:MOST_LINES]:
        for words in _commands(re.sub(r"\$\{\{.*?\}\}", "$CI", line[:LONGEST_LINE])):
            if call := _call(words):
                is_elsewhere |= call.program in ("cd", "pushd")
                yield replace(call, is_elsewhere=is_elsewhere)


def with_variables(script: str, source: str) -> str:
    """Fills in those that `source`, a shell script or a Makefile, plainly sets."""
    values = dict(reversed(_ASSIGNMENT.findall(source)))
    return re.sub(r"\$[({](\w+)[)}]|\$(\w+)", lambda use: values.get(use[1] or use[2], f"${use[1] or use[2]}"), script)


def _commands(line: str) -> Iterator[list[str]]:
    if re.search(r"\$\(gofmt .*-[ld]\b", line):  # as in: test -z "$(gofmt -l .)"
        line = "gofmt -l ."
    line = re.sub(r"^[^(\"']*?\)", "", line)  # a pattern of `case`
    reader = shlex.shlex(line, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    try:
        words = list(reader)
    except ValueError:
        return
    command: list[str] = []
    is_redirected = False
    for word in [*words, ";"]:
        if word and not word.strip("&|;()"):
            yield command
            command, is_redirected = [], False
        elif word.startswith((">", "<", "&>")):
            command, is_redirected = command[:-1] if command[-1:] in (["1"], ["2"]) else command, True
        elif not is_redirected:
            command.append(word)


def _call(words: list[str]) -> Call | None:
    is_fetched = False
    while words:
        words[0] = re.sub(r"^(\./)?(node_modules/\.bin|\.?venv/bin)/", "", words[0])
        start = next((n for n in (1, 2, 3) if _is_launcher(" ".join(words[:n]))), 0)
        if not start:
            return Call(tuple(words), is_fetched=is_fetched)
        is_fetched |= bool({"npx", "bunx", "uvx", "dlx", "pipx"}.intersection(words[:start]))
        words = words[start:]
        while words and words[0].startswith("-"):
            words = words[2 if _LAUNCHERS_VALUES.fullmatch(words[0]) else 1 :]
    return None


def _is_launcher(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (_BEFORE, _LAUNCHERS, _PYTHON))
