"""What the reporters that are written in Python share. They run in the repository's own Python, which may be old."""

import json
import os
import re
import time
from pathlib import Path

FOLDER = Path(__file__).parent
PLAN = json.loads((FOLDER / "plan.json").read_text())
ROOT = Path(PLAN["root"])
IS_SELECTIVE = PLAN["only"] is not None
_LACKS_A_NAME = re.compile(
    r"^(ImportError|ModuleNotFoundError|SyntaxError|IndentationError|TabError|NameError)\b"
    r"|^AttributeError: (partially initialized )?<?module\b.* (has no|does not have the) attribute"
    r"|^AttributeError: 'module' object at .* has no attribute",
    re.MULTILINE,
)
# Tests may replace any of these while they run.
_write, _dumps, _getpid = os.write, json.dumps, os.getpid


def lacks_a_name(message):
    """For the line of a Python exception."""
    return bool(_LACKS_A_NAME.search(message))


def relative(path):
    """Empty for a path outside the checkout."""
    try:
        return Path(os.path.normpath(str(path))).relative_to(ROOT).as_posix()
    except ValueError:
        return ""


def stable(name):
    """The same in every checkout."""
    name = name.replace(PLAN["root"], "<root>").replace(PLAN["home"], "<home>")
    return name.encode(errors="replace").decode()


def without_us(environment):
    """The variables that change when this folder is taken out of them. An empty one is to be removed."""
    changed = {}
    for name in ("PATH", "PYTHONPATH"):
        entries = environment.get(name, "").split(os.pathsep)
        changed[name] = os.pathsep.join(entry for entry in entries if not entry.startswith(str(FOLDER)))
    preload = '--require "{}"'.format(FOLDER / "preload.cjs")
    changed["NODE_OPTIONS"] = environment.get("NODE_OPTIONS", "").replace(preload, "").strip()
    if environment.get("PYTEST_PLUGINS") == "pocketcrew_pytest":
        changed["PYTEST_PLUGINS"] = ""
    return changed


def set_variables(values):
    for name, value in values.items():
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)


class Selection:
    """The cases that one runner is to run."""

    def __init__(self, runner):
        self.cases = [case for case in PLAN["only"] or () if case["runner"] in (runner, "")]
        self.ids = {case["id"] for case in self.cases}
        self.files = {case["path"] for case in self.cases}
        self.whole_files = {case["path"] for case in self.cases if not case["titles"]}
        self.folders = {str(folder) for file in self.files for folder in Path(file).parents}

    def has(self, name, path):
        return not IS_SELECTIVE or name in self.ids or path in self.whole_files or self._in_whole_folder(path)

    def may_be_in(self, path):
        """For a file or a folder."""
        is_named = path in self.files or path in self.folders or "" in self.files
        return not IS_SELECTIVE or is_named or self._in_whole_folder(path)

    def _in_whole_folder(self, path):
        return any(str(folder) in self.whole_files for folder in Path(path).parents)


class Report:
    """While one is open, whatever else runs tests here was started by a test, and is not reported."""

    is_open = False

    def __init__(self, runner):
        self.runner, self.selection, self._pid = runner, Selection(runner), os.getpid()
        name = f"{int(time.time() * 1e6):020}-{self._pid}.jsonl"
        self._file = os.open(str(FOLDER / "reports" / name), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        changed = without_us(os.environ)
        self._variables = {name: os.environ.get(name, "") for name in changed}
        set_variables(changed)
        Report.is_open = True

    def add(self, name, path, titles, status, error="", lacks=False, seconds=0, key=""):
        error = error if len(error) < 8000 else f"{error[:4000]}\n...\n{error[-4000:]}"
        case = {"id": stable(name), "path": path, "titles": [stable(title) for title in titles], "status": status}
        details = {"error": error.encode(errors="replace").decode(), "lacks_a_name": lacks, "seconds": max(seconds, 0)}
        self._line({**case, **details, "runner": self.runner, "key": stable(key)})

    def add_unloaded(self, path, error, lacks, folder=None):
        """A file that could not be loaded. Where that stops a whole `folder`, so are the selected files in it."""
        within = [file for file in self.selection.files if folder and Path(folder) in Path(file).parents]
        for file in sorted(within) or [path]:
            self.add(file or self.runner, file, [], "failed", error, lacks, key=file)

    def close(self, is_whole):
        self._line({"whole": bool(is_whole)})
        set_variables(self._variables)
        Report.is_open = False

    def _line(self, value):
        if _getpid() == self._pid:
            try:  # noqa: SIM105 - a test may have closed the file
                _write(self._file, _dumps(value).encode() + b"\n")
            except OSError:
                pass
