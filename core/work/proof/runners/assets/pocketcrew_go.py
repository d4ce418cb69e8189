"""Stands in for `go`: runs `go test` with `-json`, and prints what it would have printed without."""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from pocketcrew_report import IS_SELECTIVE, Report, Selection, relative
from pocketcrew_wrapper import relay

# The flags of `go test` that take the next word.
VALUED = re.compile(
    r"--?(test\.)?(C|asmflags|bench|benchtime|blockprofile\w*|buildmode|compiler|count|covermode|coverpkg|coverprofile"
    r"|cpu|cpuprofile|exec|fuzz\w*|gccgoflags|gcflags|installsuffix|ldflags|list|memprofile\w*|mod|modfile"
    r"|mutexprofile\w*|o|outputdir|overlay|p|parallel|pgo|pkgdir|run|shuffle|skip|tags|timeout|toolexec|trace|vet)"
)
STATUSES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
TEST = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
CHATTER = re.compile(r"=== (RUN|PAUSE|CONT|NAME) |PASS$")


def split(words):
    """The flags by name with their words, the packages, and what is handed to the tests."""
    flags, packages, words, is_past_packages = [], [], list(words), False
    while words and words[0] not in ("-args", "--args", "--"):
        word = words.pop(0)
        if word.startswith("-"):
            value = [words.pop(0)] if words and VALUED.fullmatch(word) else []
            is_past_packages = bool(packages)
            flags.append((word.lstrip("-").partition("=")[0], [word, *value]))
        elif is_past_packages:
            flags[-1][1].append(word)
        else:
            packages.append(word)
    return flags, packages, words


def test_files(go, flags, packages):
    """By package."""
    passed_on = [word for name, words in flags if name in ("C", "tags", "mod", "modfile") for word in words]
    template = "{{.ImportPath}}\t{{.Dir}}{{range .TestGoFiles}}\t{{.}}{{end}}{{range .XTestGoFiles}}\t{{.}}{{end}}"
    listed = subprocess.run([go, "list", *passed_on, "-e", "-f", template, *packages], capture_output=True, text=True)
    rows = [line.split("\t") for line in listed.stdout.splitlines() if "\t" in line]
    return {row[0]: [Path(row[1], name) for name in row[2:]] for row in rows}


def tests_in(files):
    """The file of each test."""
    return {name: relative(file) for file in files for name in TEST.findall(file.read_text(errors="replace"))}


def select(files):
    """The packages to test, and the names. A subtest runs within its test."""
    selection = Selection("go")
    wanted = {(case["path"], case["titles"][0]) for case in selection.cases if case["titles"]}
    packages = [package for package in files if any(selection.may_be_in(relative(file)) for file in files[package])]
    found = [each for package in packages for each in tests_in(files[package]).items()]
    return packages, sorted({name for name, path in found if (path, name) in wanted or selection.has("", path)})


class Reader:
    def __init__(self, files, names):
        self.report, self.files = Report("go"), files
        self.shows_json, self.shows_all = "json" in names, "v" in names
        self.places, self.output, self.running = {}, defaultdict(list), defaultdict(set)
        self.tested, self.blamed, self.is_whole = set(), set(), True

    def read(self, line):
        try:
            event = json.loads(line)
            action, package, test = event["Action"], event.get("Package", ""), event.get("Test", "")
        except (ValueError, KeyError, TypeError):  # before Go 1.24, what the compiler said
            self.output["", ""].append(line)
            unbuilt = re.match(r"FAIL\s+(\S+) \[(build|setup) failed\]", line)
            if unbuilt:
                self.end_package(unbuilt[1], True, "")
            return line
        text = event.get("Output", "")
        shown = text if self.shows_all or not (test or CHATTER.match(text)) else ""
        if action == "build-output":
            self.output["", event["ImportPath"]].append(text)
        elif text and not CHATTER.match(text):
            self.output[package, test].append(text)
        elif action == "run":
            self.running[package].add(test)
            self.tested.add(package)
        elif action in STATUSES and test:
            error = self.end_test(package, test, STATUSES[action], event.get("Elapsed", 0))
            shown = "" if self.shows_all else error
        elif action in STATUSES:
            shown = self.end_package(package, action == "fail", event.get("FailedBuild", ""))
        return line if self.shows_json else shown

    def end_test(self, package, test, status, seconds=0):
        if package not in self.places:
            self.places[package] = tests_in(self.files.get(package, []))
        output, top = "".join(self.output.pop((package, test), [])), test.partition("/")[0]
        error = output if status == "failed" else ""
        self.running[package].discard(test)
        name, path = f"{package}.{test}", self.places[package].get(top, "")
        if name not in self.blamed:  # with -count it runs several times
            self.report.add(name, path, [top], status, error, seconds=seconds, key=name)
        if status == "failed":
            self.blamed |= {package, name}
            self.is_whole &= not re.search(r"^panic: ", error, re.MULTILINE)
        return error

    def end_package(self, package, has_failed, build):
        own = "".join(self.output.pop((package, ""), []))
        unfinished = sorted(self.running[package]) if has_failed else []
        errors = [self.end_test(package, test, "failed") for test in unfinished]
        self.is_whole &= not unfinished and not (has_failed and re.search(r"^panic: ", own, re.MULTILINE))
        if has_failed and package not in self.blamed:
            self.blamed.add(package)
            is_unbuilt = package not in self.tested and (build or not own or " failed]" in own)
            error = "".join(self.output["", build]) + own
            paths = [relative(file) for file in self.files.get(package, [])]
            for path in [path for path in paths if self.report.selection.may_be_in(path)] or [""]:
                self.report.add(path or package, path, [], "failed", error, bool(is_unbuilt))
        return "" if self.shows_all else "".join(errors)


def main(go, *words):
    before = list(words[:2]) if words[:1] == ("-C",) else []
    flags, packages, rest = split([*before, *words[len(before) + 1 :]])
    names = {name for name, _ in flags}
    if words[len(before) : len(before) + 1] != ("test",) or names & {"c", "n", "list", "fuzz", "bench", "h", "help"}:
        os.execv(go, [go, *words])
    files = test_files(go, flags, packages)
    flags = [(name, words) for name, words in flags if name not in ("failfast", "json")]
    if IS_SELECTIVE and "command-line-arguments" not in files:
        packages, tests = select(files)
        if not packages:
            return 0
        pattern = "^({})$".format("|".join(tests))
        if len(pattern) < 100_000 and "run" not in names:
            flags.append(("run", ["-run", pattern]))
    # Flags that Go does not know are the tests' own, and end the list of packages.
    first = [word for name, words in flags if name == "C" for word in words]
    others = [word for name, words in flags if name != "C" for word in words]
    reader = Reader(files, names)
    code = relay([go, "test", *first, "-json", *packages, *others, *rest], reader.read)
    reader.report.close(reader.is_whole and (code == 0 or bool(reader.blamed)))
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
