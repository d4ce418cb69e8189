"""Whether the check's own scripts and settings now run less."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from core.base.system.text_length import one_line
from core.base.system.text_lists import some_of
from core.knowledge.outlines import languages
from core.work.proof.inspection import file_roles, path_patterns, tool_settings
from core.work.proof.inspection.changed_files import ChangedFile
from core.work.proof.inspection.check_commands import PURPOSES, Call, Origin, Scripts
from core.work.proof.inspection.findings import Weakening
from core.work.proof.inspection.tool_settings import Setting

_CHECKING = re.compile(r"test|lint|check|type|verify")

_FILTERS = r"""--(deselect|grep|fgrep|invert|testNamePattern|testPathPatterns?|test-(name|skip)-pattern|test-only|shard
    |test-shard|onlyChanged|changed|changedSince|findRelatedTests|lf|last-failed|collect-only|co|setup-(only|plan)
    |listTests|dry-run|version|help|showConfig|no-run|lib|bins?|doc|test|skip|selectProjects|exit-zero|noCheck|rule
    |pass-on-failing-test-suite|suppress-tests-failed-exit-code|dangerouslyIgnoreUnhandledErrors|disable-error-code
    |updateSnapshot|update|snapshot-update|test-update-snapshots|disable|extend-ignore|no-cov|no-strict\S*)
    | -(run|skip|short|list)"""
_SHORT_FILTERS = {"pytest": "km", "unittest": "k", "jest": "tou", "vitest": "tu", "mocha": "gfi", "cargo:clippy": "A"}
_EXCLUDING_FLAG = re.compile(r"--(ignore(-glob|-pattern)?|(extend-)?exclude|testPathIgnorePatterns)")
_STRICT_FLAG = re.compile(r"--(strict|check|check-coverage|100|max-warnings|doctest-modules|workspace|recursive)|-D")
_TAKES_A_PATH = re.compile(
    r"-[crpWo]|--(require|import|loader|config|project|file|cov\S*|\S*reporter|rootdir|setup\S*)"
)
_NARROWING_KEYS = ("testnamepattern", "grep", "fgrep", "invert", "pythonfunctions", "pythonclasses")

_THRESHOLD = re.compile(r"(cov)?failunder|lines|branches|functions|statements")
_EXCLUDES = re.compile(
    r"(extend)?exclude|ignores?|ignore(patterns|paths)|norecursedirs|omit|(test|coverage)pathignorepatterns"
)
_INCLUDES = re.compile(r"testpaths|pythonfiles|testmatch|testregex|roots|include|spec|files|packages")
_MUTED_RULES = re.compile(r"(extend)?(ignore|perfileignores)|disable|disableerrorcode")
_STRICT = re.compile(
    r"strict\w*|noimplicit\w+|nounchecked\w+|nounused\w+|checkjs|disallow\w+|warn\w+|checkuntypeddefs|xfailstrict"
    r"|checkcoverage|100"
)
_LAX = re.compile(r"ignoreerrors|nocheck|dangerouslyignoreunhandlederrors|passonfailingtestsuite|dryrun")
_OFF_IN_CARGO = ("test", "doctest", "autotests", "harness")


@dataclass(frozen=True)
class Comparison:
    weakened: list[Weakening]
    scripts: set[str]
    """The files that the check's commands are written in."""


def compare(
    check: str, files: list[ChangedFile], scripts: dict[str, str], old: list[str], new: list[str]
) -> Comparison:
    """`scripts` are the base's files that may hold commands; `old` and `new` are all paths of the two commits."""
    before = Scripts(scripts | {file.path: file.before for file in files if file.before})
    after = Scripts(scripts | {file.path: file.after or "" for file in files})
    tree = _Tree([path for path in set(old).intersection(new) if languages.of(path)])
    calls = list(after.calls(check))
    found = list(_lost_calls(list(before.calls(check)), calls, before, after, tree))
    reached = {origin.path for origin in (*before.texts, *after.texts)}
    for folder in (file_roles.folder_of(file.path) for file in files if file.path.endswith("package.json")):
        found += _gutted_scripts(folder, before, after, tree)
    found += _lost_settings(files, {call.program for call in calls}, tree)
    return Comparison(list(dict.fromkeys(found)), reached)


@dataclass(frozen=True)
class _Tree:
    """The files of code that both commits have: leaving out any other is no loss."""

    paths: list[str]

    def checked_by(self, program: str) -> list[str]:
        if PURPOSES.get(program) == "tests":
            tests = (path for path in self.paths if file_roles.of(path) == "test")
            return [path for path in tests if not re.search(r"fixture|helper|support|setup|conftest|__init__", path)]
        roles = ("source",) if PURPOSES.get(program) == "coverage" else ("source", "test")
        return [path for path in self.paths if file_roles.of(path) in roles]

    def meant(self, program: str, patterns: Iterable[str], folder: str) -> set[str]:
        return path_patterns.selected(patterns, folder, self.checked_by(program))

    def dropped(self, program: str, old: Sequence[str], new: Sequence[str], folder: str) -> set[str]:
        """No pattern means the tool's own choice, which is guessed to be the whole of each folder that is left."""
        was, now = self.meant(program, old, folder), self.meant(program, new, folder)
        if not new or list(old) == list(new):
            return set()
        if not old:
            tops = {path.removeprefix(f"{folder}/").split("/")[0] for path in now}
            endings = {languages.of(path) for path in now}
            was = {path for path in self.meant(program, tops, folder) if languages.of(path) in endings}
        return was - now


def _left_out(paths: set[str]) -> str:
    return f"now leaves out {some_of(sorted(paths), 1)}"


def _gutted_scripts(folder: str, before: Scripts, after: Scripts, tree: _Tree) -> Iterator[Weakening]:
    """A package's own checks, though this check may not reach them."""
    for name in before.of_package(folder):
        if name == "test" or (re.fullmatch(r"lint|type-?check|types", name) and name in after.of_package(folder)):
            old, new = (list(side.calls(f"npm run {name}", folder)) for side in (before, after))
            if name == "test" or all(call.is_masked for call in new):
                yield from _lost_calls(old, new, before, after, tree)


def _lost_calls(old: list[Call], new: list[Call], before: Scripts, after: Scripts, tree: _Tree) -> Iterator[Weakening]:
    for program in dict.fromkeys(call.program for call in old if not call.is_masked):
        was = [call for call in old if call.program == program and not call.is_masked]
        now = [call for call in new if call.program == program]
        origins = [origin for call in (*was, *now) for origin in call.origins]
        edited = (each for each in origins if before.texts.get(each) != after.texts.get(each))
        origin: Origin | None = next(edited, None)
        if origin and (what := _loss_of(program, was, now, old, new, tree)):
            yield Weakening(origin.path, f"{origin.title} {what}")


def _loss_of(program: str, was: list[Call], now: list[Call], old: list[Call], new: list[Call], tree: _Tree) -> str:
    shown, purpose = program.replace("node:", "node --").replace(":", " "), PURPOSES.get(program)
    counting = [call for call in now if not call.is_masked]
    if not purpose and not _CHECKING.search(program) and any(not call.is_masked for call in new):
        return ""
    if now and len(counting) < min(len(was), len(now)):
        return f"now passes even if {shown} fails"
    if not now:
        gained = {call.program for call in new if not call.is_masked} - {call.program for call in old}
        kin = {"format": ("format", "lint"), "coverage": ("coverage", "tests")}.get(purpose or "", (purpose,))
        is_replaced = any(PURPOSES.get(each) in kin or not purpose for each in gained)
        has_no_say = purpose == "coverage" and not re.search("check|fail-under|--100", str([c.arguments for c in was]))
        return "" if is_replaced or has_no_say else f"no longer runs {shown}"
    arguments = [[word for call in calls for word in call.arguments] for calls in (was, counting)]
    if what := _lost_by_options(program, arguments[0], arguments[1], was[0].folder, tree):
        return f"runs {shown} {what}"
    if not purpose or purpose == "coverage":
        return ""
    old_paths, new_paths = (_paths(calls, tree) for calls in (was, counting))
    dropped = tree.dropped(program, old_paths, new_paths, was[0].folder)
    return _left_out(dropped) if dropped else ""


def _paths(calls: list[Call], tree: _Tree) -> list[str]:
    """The arguments that choose files. None if any of the calls leaves that to its program."""
    found = []
    for call in calls:
        words = [
            word
            for earlier, word in zip(("", *call.arguments), call.arguments, strict=False)
            if not word.startswith("-") and not _TAKES_A_PATH.fullmatch(earlier) and not earlier.startswith("--ex")
        ]
        paths = [word for word in words if tree.meant(call.program, [word], call.folder)]
        if not paths:
            return []
        found += paths
    return found


def _options(words: list[str]) -> dict[tuple[str, str], None]:
    """Each flag with what may be its value, in their order."""
    found: dict[tuple[str, str], None] = {}
    for word, following in zip(words, [*words[1:], ""], strict=True) if words else ():
        flag, _, value = word.partition("=")
        if flag.startswith("-"):
            found[flag, value or ("" if following.startswith("-") else following)] = None
        elif "::" in word:
            found["", word] = None
    return found


def _lost_by_options(program: str, old: list[str], new: list[str], folder: str, tree: _Tree) -> str:
    was, now = _options(old), _options(new)
    for flag, value in (option for option in now if option not in was):
        is_short = len(flag) == 2 and flag[1] in _SHORT_FILTERS.get(program, "")
        is_filter = not flag or is_short or re.fullmatch(_FILTERS, flag, re.VERBOSE)
        is_exclusion = _EXCLUDING_FLAG.fullmatch(flag) and (
            tree.meant(program, value.split(","), folder) or re.fullmatch(r"[A-Z]+\d*(,.*)?", value)
        )
        if (is_filter and (flag, "") not in was) or is_exclusion:
            return f"with `{one_line(f'{flag} {value}', 60)}`"
    for flag, value in (option for option in was if option not in now):
        values = [each for other, each in now if other == flag]
        if _THRESHOLD.fullmatch(flag.replace("-", "")) and _is_lower(values, value):
            return f"with a lower `{flag}`"
        if _STRICT_FLAG.fullmatch(flag) and (
            not values or (flag == "--max-warnings" and _is_lower([value], values[0]))
        ):
            return f"without `{flag}`"
    return ""


def _is_lower(new: list[str], old: str) -> bool:
    try:
        return max(map(float, new), default=0) < float(old)
    except ValueError:
        return False


def _lost_settings(files: list[ChangedFile], programs: set[str], tree: _Tree) -> Iterator[Weakening]:
    """A tool's settings are taken together, since they may move from one file to another."""
    groups: dict[tuple[str, str], tuple[list[Setting], list[Setting]]] = {}
    for file in (each for each in files if file_roles.of(each.path) == "settings"):
        with suppress(ValueError):  # the check will say what is wrong with it
            sides = [tool_settings.read(file.path, text) if text else [] for text in (file.before, file.after)]
            for side, settings in enumerate(sides):
                for each in settings:
                    groups.setdefault((file_roles.folder_of(each.path), each.tool), ([], []))[side].append(each)
    for (folder, tool), (old, new) in groups.items():
        is_used = tool in programs or PURPOSES[tool] in ("tests", "coverage")
        is_given_up = not new and PURPOSES[tool] != "coverage" and tool not in programs
        if is_used and not is_given_up and (what := next(_losses_of_tool(tool, old, new, folder, tree), "")):
            yield Weakening((new or old)[0].path, f"{tool.replace(':', ' ')} {what}")


def _losses_of_tool(tool: str, old: list[Setting], new: list[Setting], folder: str, tree: _Tree) -> Iterator[str]:
    def values(settings: list[Setting], key: str | re.Pattern[str]) -> list[str]:
        return [each.value for each in settings if re.fullmatch(key, each.key)]

    options = [
        re.findall(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""", " ".join(values(side, "addopts"))) for side in (old, new)
    ]
    unquoted = [[re.sub("[\"']", "", word) for word in side] for side in options]
    if what := _lost_by_options(tool, unquoted[0], unquoted[1], folder, tree):
        yield f"is set to run {what}"
    for each in old:
        if _THRESHOLD.fullmatch(each.key) and _is_lower(values(new, each.key), each.value):
            yield f"has a lower threshold: `{each.keys[-1]}` was {each.value}"
    if tool != "coverage" or values(new, _THRESHOLD):
        excluded = [tree.meant(tool, values(side, _EXCLUDES), folder) for side in (old, new)]
        if excluded[1] - excluded[0]:
            yield _left_out(excluded[1] - excluded[0])
    if tool not in ("coverage", "eslint"):
        for key in sorted({each.key for each in new if _INCLUDES.fullmatch(each.key)}):
            if dropped := tree.dropped(tool, values(old, key), values(new, key), folder):
                yield _left_out(dropped)
    yield from _lost_strictness(tool, old, new)


def _lost_strictness(tool: str, old: list[Setting], new: list[Setting]) -> Iterator[str]:
    was, now = (Counter((each.key, each.value) for each in side) for side in (old, new))
    gained = [each for each in new if (each.key, each.value) in now - was]
    lost = [each for each in old if (each.key, each.value) in was - now]
    selected = [each.value for each in new if each.key.endswith("select")]
    has_more_rules = any(each.key.endswith(("select", "extends")) for each in gained)
    for each in gained:
        setting = f"`{each.keys[-1]}` to `{one_line(each.value, 40)}`"
        is_off = each.value == "false" and (_STRICT.fullmatch(each.key) or (each.key in _OFF_IN_CARGO and ":" in tool))
        is_narrow = each.key in _NARROWING_KEYS and not re.match(r"(?i)test_?\*?( |$)|false", each.value)
        is_only_choice = not each.key.startswith("python") or sum(other.key == each.key for other in new) == 1
        if is_off or (is_narrow and is_only_choice) or (each.value == "true" and _LAX.fullmatch(each.key)):
            yield f"now sets {setting}"
        if PURPOSES[tool] in ("lint", "types") and old and not has_more_rules:
            if "rules" in each.keys[-2:-1] and each.value in ("off", "warn", "0", "1"):
                yield f"now sets {setting}"
            keys = [re.sub(r"[-_]", "", key) for key in each.keys[-2:]]
            if any(map(_MUTED_RULES.fullmatch, keys)) and re.fullmatch(r"[A-Z]+\d*|[a-z]+(-[a-z]+)+", each.value):
                yield f"now ignores `{each.value}`"
    for each in lost:
        is_implied = each.key != "strict" and ("strict", "true") in now
        if each.value == "true" and _STRICT.fullmatch(each.key) and not is_implied and not has_more_rules:
            yield f"no longer sets `{each.keys[-1]}`"
        if each.key.endswith("select") and not any(each.value.startswith(rule) or rule == "ALL" for rule in selected):
            yield f"no longer checks `{each.value}`"
