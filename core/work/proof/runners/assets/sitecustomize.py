"""Python imports this at its start. It brings in the reporter for unittest, and then the file that it hides.

Even Python 2 must be able to read it.
"""

# ruff: noqa: PTH100, PTH120

import os
import sys


def _run_the_hidden_one():
    import importlib.machinery
    import importlib.util

    here = os.path.dirname(os.path.abspath(__file__))
    others = [entry for entry in sys.path if os.path.abspath(entry) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


if sys.version_info >= (3, 6):  # noqa: UP036
    if os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        os.environ.setdefault("PYTEST_PLUGINS", "pocketcrew_pytest")
    _run_the_hidden_one()
    __import__("pocketcrew_unittest").install()
