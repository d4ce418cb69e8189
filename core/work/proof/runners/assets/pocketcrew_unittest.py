"""The reporter for unittest, and for runners built on it such as Django's.

unittest has no plugins, so its text runner is given a result class that also reports.
"""

import os
import sys
import time
import unittest
from pathlib import Path

from pocketcrew_report import IS_SELECTIVE, Report, lacks_a_name, relative, stable

_now = time.monotonic


def install():
    plain_run = unittest.TextTestRunner.run

    def run(runner, suite):
        if Report.is_open or "PYTEST_CURRENT_TEST" in os.environ or not isinstance(runner.resultclass, type):
            return plain_run(runner, suite)
        report, theirs, result = Report("unittest"), runner.resultclass, None
        runner.resultclass, runner.failfast = type(theirs.__name__, (Recorder, theirs), {"proof": report}), False
        try:
            if IS_SELECTIVE:
                _prune(suite, report.selection)
            result = plain_run(runner, suite)
            if IS_SELECTIVE:
                result.testsRun = max(result.testsRun, 1)  # since Python 3.12, running none is a failure
            return result
        finally:
            runner.resultclass = theirs
            report.close(result is not None and not result.shouldStop)

    unittest.TextTestRunner.run = run


def _prune(suite, selection):
    for test in list(suite) if isinstance(suite, unittest.BaseTestSuite) else ():
        _prune(test, selection)

    def is_wanted(test):
        if not isinstance(test, unittest.TestCase):
            return True
        name, path, titles = _place(test)
        return selection.has(name, path) if titles else selection.may_be_in(path)

    if hasattr(suite, "_tests"):
        suite._tests = list(filter(is_wanted, suite._tests))


def _place(test):
    """Its id, its file and its titles. A module that could not be loaded, or set up, has no titles."""
    if type(test).__module__ == "unittest.loader":
        path = _file_of(test._testMethodName)
        return path or test._testMethodName, path, []
    if not isinstance(test, unittest.TestCase):  # as "setUpClass (tests.test_cart.Total)"
        return test.id(), _file_of(test.id().rpartition("(")[2].rstrip(")")), []
    if type(test).__module__ == "doctest":
        return test.id(), _file_of(test.id()), [test.id()]
    titles = [*type(test).__qualname__.split("."), test._testMethodName]
    return stable(test.id()), _file_of(type(test).__module__), titles


def _file_of(dotted):
    """The file of the module that the name is, or is in."""
    while dotted:
        if getattr(sys.modules.get(dotted), "__file__", None):
            return relative(Path(sys.modules[dotted].__file__).absolute())
        for entry in sys.path:
            for ending in (".py", "/__init__.py"):
                file = Path(entry, dotted.replace(".", "/") + ending).absolute()
                if relative(file) and file.is_file():
                    return relative(file)
        dotted = dotted.rpartition(".")[0]
    return ""


class Recorder:
    """Mixed into the runner's own result class."""

    proof = None
    _current, _began, _failures, _is_settled = None, 0, (), False

    def startTest(self, test):
        self._current, self._current_place, self._began, self._failures = test, _place(test), _now(), ()
        self._record(test, "running")
        super().startTest(test)

    def stopTest(self, test):
        super().stopTest(test)
        if not self._is_settled:  # some of its subtests were skipped
            self._record(test, "skipped")
        self._current, self._failures = None, ()

    def addSuccess(self, test):
        super().addSuccess(test)
        self._record(test, "passed")

    def addSkip(self, test, reason):
        super().addSkip(test, reason)
        if not hasattr(test, "test_case") and not self._failures:
            self._record(test, "skipped")

    def addExpectedFailure(self, test, error):
        super().addExpectedFailure(test, error)
        self._record(test, "expected_failure")

    def addUnexpectedSuccess(self, test):
        super().addUnexpectedSuccess(test)
        self._record(test, "failed", "It passed, though it is expected to fail.")

    def addError(self, test, error):
        super().addError(test, error)
        self._record_failure(test, error)

    def addFailure(self, test, error):
        super().addFailure(test, error)
        self._record_failure(test, error)

    def addSubTest(self, test, subtest, error):
        super().addSubTest(test, subtest, error)
        if error:
            self._record_failure(test, error)

    def _record_failure(self, test, error):
        message = f"{error[0].__name__}: {error[1]}"
        if type(test).__module__ == "unittest.loader":  # which wraps every error in an ImportError
            message = message.replace("ImportError: Failed to import test module", "")
        failures = (*self._failures[:20], (self._exc_info_to_string(error, test), lacks_a_name(message)))
        if test is self._current:
            self._failures = failures
        self._record(test, "failed", "\n".join(text for text, _ in failures), all(lacks for _, lacks in failures))

    def _record(self, test, status, error="", lacks=False):
        name, path, titles = self._current_place if test is self._current else _place(test)
        seconds = _now() - self._began if test is self._current else 0
        self._is_settled = status != "running"
        self.proof.add(name, path, titles, status, error, lacks, seconds, key=name)
