"""The plugin for pytest."""

import os
import re
from pathlib import Path

import pytest
from pocketcrew_report import IS_SELECTIVE, Report, Selection, lacks_a_name, relative, stable

INTERRUPTED, INTERNAL_ERROR, NO_TESTS = 2, 3, 5


def _is_nested():
    return Report.is_open or "PYTEST_CURRENT_TEST" in os.environ


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config):
    options = early_config.known_args_namespace
    if IS_SELECTIVE and not _is_nested() and hasattr(options, "no_cov"):
        options.cov_source = []
    outcome = yield
    error = outcome.excinfo[1] if outcome.excinfo else None
    if type(error).__name__ == "ConftestImportFailure" and not _is_nested():
        cause = getattr(error, "cause", None) or error.excinfo[1]
        message, path = f"{type(cause).__name__}: {cause}", relative(error.path)
        report = Report("pytest")
        report.add_unloaded(path, f"{path} could not be loaded:\n{message}", lacks_a_name(message), Path(path).parent)
        report.close(is_whole=False)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if _is_nested():
        return
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    if IS_SELECTIVE:
        config.pluginmanager.register(Selector(config))
    if not hasattr(config, "workerinput") and not config.option.collectonly and not config.option.help:
        config.pluginmanager.register(Reporter(config))


def _place(config, nodeid):
    """The id and the file, from the checkout's root."""
    file, separator, rest = nodeid.partition("::")
    if getattr(config.option, "dist", "") == "loadgroup" or getattr(config.option, "loadgroup", False):
        rest = re.sub(r"@[^\]]*$", "", rest)
    path = relative(Path(str(config.rootdir), file))
    return stable((path or file) + separator + rest.replace("::()", "")), path


class Selector:
    def __init__(self, config):
        self.config, self.selection = config, Selection("pytest")
        if len(self.selection.cases) < 20 and not self.selection.whole_files and hasattr(config.option, "dist"):
            config.option.dist, config.option.tx = "no", []  # its workers take longer to start than these to run

    def _is_left_out(self, path):
        is_inside = bool(relative(path)) and Path(str(path)).name != "__init__.py"
        return is_inside and not self.selection.may_be_in(relative(path))

    if int(pytest.__version__.partition(".")[0]) >= 7:

        @pytest.hookimpl(tryfirst=True)
        def pytest_ignore_collect(self, collection_path):
            return self._is_left_out(collection_path) or None
    else:

        @pytest.hookimpl(tryfirst=True)
        def pytest_ignore_collect(self, path):
            return self._is_left_out(path) or None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self):
        """Paths on the command line are collected whatever the hook above says."""
        paths = {word: Path(word.partition("::")[0]).absolute() for word in self.config.args}
        self.config.args[:] = [word for word, path in paths.items() if not (path.exists() and self._is_left_out(path))]

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if self.selection.has(*_place(self.config, item.nodeid))]

    def pytest_sessionfinish(self, session):
        if session.exitstatus == NO_TESTS:
            session.exitstatus = 0


class Reporter:
    def __init__(self, config):
        self.config, self.report = config, Report("pytest")
        self.tries, self.is_whole, self.has_exited = {}, False, False

    def pytest_collectreport(self, report):
        name, path = _place(self.config, report.nodeid)
        if report.skipped:
            self.report.add(name, path, [], "skipped", key=name)
        elif report.failed:
            lines = "\n".join(re.findall(r"^E +(.*)", report.longreprtext, re.MULTILINE))
            self.report.add_unloaded(path, report.longreprtext, lacks_a_name(lines), folder=path)

    def pytest_runtest_logstart(self, nodeid):
        self.tries[nodeid] = []
        self._add(nodeid, "running")

    def pytest_runtest_logreport(self, report):
        """It comes for the set-up, the call, each subtest and the teardown."""
        reports = self.tries.setdefault(report.nodeid, [])
        if report.outcome not in ("passed", "failed", "skipped"):  # a plugin will run it again
            reports.clear()
            return
        reports.append(report)
        if report.when not in ("setup", "call"):
            self._conclude(report.nodeid, self.tries.pop(report.nodeid))

    def _conclude(self, nodeid, reports):
        seconds = sum(getattr(report, "duration", 0) for report in reports)
        failures = [report for report in reports if report.failed]
        own = [report for report in reports if not hasattr(report, "context")]
        if failures:
            crashes = [getattr(report.longrepr, "reprcrash", None) for report in failures]
            lacks = all(crash and lacks_a_name(crash.message.partition("\n")[0]) for crash in crashes)
            self._add(nodeid, "failed", "\n".join(report.longreprtext for report in failures), lacks, seconds)
        elif any(hasattr(report, "wasxfail") for report in own):
            self._add(nodeid, "expected_failure", seconds=seconds)
        else:
            has_run = any(report.when == "call" for report in own) and not any(report.skipped for report in own)
            self._add(nodeid, "passed" if has_run else "skipped", seconds=seconds)

    def _add(self, nodeid, status, error="", lacks=False, seconds=0):
        name, path = _place(self.config, nodeid)
        titles = name.partition("::")[2].partition("[")[0].split("::")
        self.report.add(name, path, [title or name for title in titles], status, error, lacks, seconds, key=name)

    def pytest_sessionfinish(self, session, exitstatus):
        was_stopped = session.shouldstop or session.shouldfail or exitstatus in (INTERRUPTED, INTERNAL_ERROR)
        self.is_whole = not was_stopped and not self.tries and not self.has_exited

    def pytest_keyboard_interrupt(self):
        """`pytest.exit` comes here too, and may give any exit code."""
        self.has_exited = True

    def pytest_unconfigure(self):
        self.report.close(self.is_whole)
