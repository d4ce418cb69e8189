"""Stands in for `cargo`, and reads what `cargo test` prints: stable Rust has no other report of its tests."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from pocketcrew_report import IS_SELECTIVE, Report, Selection, relative
from pocketcrew_wrapper import relay

NO_RUN = {"--no-run", "--list", "--help", "-h", "--message-format", "--format", "--bench"}
TARGET_FLAGS = re.compile(r"--(lib|bins?|tests?|examples?|benches|all-targets|doc)\b")
LIBRARIES = {"lib", "rlib", "dylib", "cdylib", "staticlib", "proc-macro"}
STATUSES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
STYLE = re.compile(r"\x1b\[[0-9;]*m|\x1b\(B")
DOC_TEST = re.compile(r"(\S+) - (?:(.+) )?\(line \d+\)")
TEST = re.compile(r"test ([\w:#]+|\S+ - (?:.+ )?\(line \d+\))(?: - [a-z ]+)? \.\.\. (.*)")


def place(target, name):
    """The file and the titles of a test, from the modules in its name."""
    file, *modules = [Path(target["src_path"]), *name.replace("r#", "").split("::")]
    folder = file.parent
    while len(modules) > 1:
        inner = [each for each in (folder / f"{modules[0]}.rs", folder / modules[0] / "mod.rs") if each.is_file()]
        is_inline = re.search(rf"\bmod\s+{re.escape(modules[0])}\s*\{{", file.read_text(errors="replace"))
        if is_inline or not inner:
            break
        file, folder = inner[0], folder / modules.pop(0)
    return relative(file), modules


class Reader:
    def __init__(self, workspace):
        self.report, self.workspace = Report("cargo"), workspace
        self.targets, self.errors, self.is_whole, self.has_failure = {}, {}, True, False
        self.begin(None)

    def begin(self, target):
        self.target, self.results, self.output = target, {}, {}
        self.pending = self.quoted = self.summary = None
        self.is_listing = self.has_tests = False

    def read(self, line):
        text = STYLE.sub("", line).rstrip("\r\n")
        if text.startswith('{"reason":') and self.target is None:
            return self.read_message(json.loads(text))
        started = re.fullmatch(r" +(?:Running (?:.* \(|`)?(.+?-[0-9a-f]{16})\b.*|Doc-tests (\S+))", text)
        if started and self.quoted is None:
            target = {"doc": started[2]} if started[2] else self.targets.get(Path(started[1]).name)
            if target:
                self.end()
                self.begin(target)
        elif self.target:
            self.read_result(text)
        return line

    def read_message(self, message):
        if message["reason"] == "compiler-artifact" and message["executable"]:
            self.targets[Path(message["executable"]).name] = message["target"]
        if message["reason"] != "compiler-message":
            return ""
        said = message["message"]
        if said["level"] == "error" and said["spans"]:
            path = relative(self.workspace / said["spans"][0]["file_name"]) or relative(message["target"]["src_path"])
            if said["rendered"] not in self.errors.setdefault(path, []):
                self.errors[path].append(said["rendered"])
        return said["rendered"] or ""

    def read_result(self, text):
        test, quote = TEST.fullmatch(text), re.fullmatch(r"---- (.+) stdout ----", text)
        if quote:
            self.quoted, self.is_listing = self.output.setdefault(quote[1], []), False
        elif text == "failures:":
            self.is_listing = True
        elif text.startswith("test result: ") and (self.quoted is None or self.is_listing or " ok. " in text[:17]):
            self.summary, self.quoted, self.is_listing = text, None, False
        elif self.is_listing and text.strip() in self.results:
            self.results[text.strip()] = "failed"
        elif self.quoted is not None:
            self.quoted.append(text)
        elif re.fullmatch(r"running \d+ tests?", text):
            self.has_tests, self.summary = True, None
        elif test or self.pending:
            # With one thread, what a test prints comes between its name and its result.
            name, rest = test.groups() if test else (self.pending, text)
            word = re.match(r"ok$|FAILED$|ignored\b" if not test else r"ok|FAILED|ignored", rest)
            self.results[name], self.pending = (STATUSES[word[0]], None) if word else ("running", name)

    def end(self):
        self.is_whole &= not self.has_tests or self.summary is not None
        for name, status in sorted(self.results.items(), key=lambda each: re.sub(r"\d+\)$", pad, each[0])):
            status = "passed" if status == "running" and self.summary else status
            self.has_failure |= status == "failed"
            error = "\n".join(self.output.get(name, [])) if status == "failed" else ""
            doc = DOC_TEST.fullmatch(name)
            if doc:  # its line is left out, which any edit above it changes
                path, title = relative(self.workspace / doc[1]), f"{doc[2] or 'crate'} (doc)"
                self.report.add(f"{path} - {title}", path, [title], status, error, "Couldn't compile the" in error)
            elif "src_path" in self.target:
                path, titles = place(self.target, name)
                self.report.add(f"{relative(self.target['src_path'])}::{name}", path, titles, status, error)

    def close(self, code):
        self.end()
        for path, errors in self.errors.items() if code else ():
            self.report.add(path, path, [], "failed", "\n".join(errors), lacks=True)
        self.report.close(self.is_whole and (code == 0 or self.has_failure))


def pad(match):
    return match[0].rjust(9, "0")


def select(selection, packages):
    """Cargo's flags for the targets that hold the selected cases, and the names to give the tests' programs."""
    targets = [target for package in packages for target in package["targets"] if target.get("test", True)]
    by_source = {relative(target["src_path"]): target for target in targets}
    chosen, names, documented = [], [], set()
    for case in selection.cases:
        source, _, name = case["id"].partition("::")
        if case["titles"] and source in by_source:
            chosen.append(by_source[source])
            names.append(name)
        elif case["path"] in by_source and by_source[case["path"]]["kind"] == ["test"]:
            chosen.append(by_source[case["path"]])
            names.append(None)
        elif case["id"].endswith(" (doc)"):
            documented.add(Path(case["path"]).name)
        elif case["path"].endswith(".rs") and not case["titles"]:
            return [], []  # a module, which no flag selects
    if documented:  # `--doc` goes with no other flag, and their names hold line numbers
        return [] if chosen else ["--doc"], sorted({*documented, *names}) if all(names) else []
    flags = {"--lib" if LIBRARIES & {*each["kind"]} else f"--{each['kind'][0]}={each['name']}" for each in chosen}
    if not flags:
        return None, None
    return sorted(flags), ["--exact", *sorted(set(names))] if all(names) and len("".join(names)) < 100_000 else []


def metadata(cargo, words):
    manifest = re.search(r"--manifest-path[= ](\S+)", " ".join(words))
    command = [*cargo, "metadata", "--no-deps", "--offline", "--format-version=1"]
    command += ["--manifest-path", manifest[1]] if manifest else []
    return json.loads(subprocess.run(command, capture_output=True).stdout or "{}")


def main(program, *words):
    at = next((at for at, word in enumerate(words) if not word.startswith(("+", "-"))), 0)
    is_test = words[at : at + 1] in (("test",), ("t",)) and not NO_RUN & {word.partition("=")[0] for word in words}
    about = metadata([program, *(word for word in words[:1] if word.startswith("+"))], words) if is_test else {}
    if not about:
        os.execv(program, [program, *words])
    end = words.index("--") if "--" in words else len(words)
    # Quiet, it prints a dot for each test.
    own, theirs = ([word for word in part if word not in ("-q", "--quiet")] for part in (words[:end], words[end + 1 :]))
    if IS_SELECTIVE:
        flags, names = select(Selection("cargo"), about["packages"])
        if flags is None:
            return 0
        is_plain = not any(TARGET_FLAGS.match(word) or word.startswith(("-p", "--package", "--excl")) for word in own)
        if is_plain and (len(about["packages"]) == 1 or "--workspace" in own or "--all" in own):
            own += flags
        theirs += [name for name in names if name not in theirs] if "--skip" not in theirs else []
    own += ["--message-format=json", *([] if "--no-fail-fast" in own else ["--no-fail-fast"])]
    reader = Reader(Path(about["workspace_root"]))
    os.environ["CARGO_TERM_QUIET"] = "false"
    code = relay([program, *own, *(["--", *theirs] if theirs else [])], reader.read, subprocess.STDOUT)
    reader.close(code)
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
