"""Python imports this at its start. It runs the file that it hides, and has unittest report once that is imported.

Even Python 2 must be able to read it.
"""

# ruff: noqa: PTH100, PTH120, SIM105, UP036

import os
import sys


class UnittestFinder:
    """Importing unittest here would slow every Python, and hide a script's own modules of the same names."""

    def find_spec(self, name, path=None, target=None):
        if name != "unittest":
            return None
        spec = __import__("importlib.machinery").machinery.PathFinder.find_spec(name)
        if spec is None or not hasattr(spec.loader, "path"):
            return spec
        execute = spec.loader.exec_module

        def exec_module(module):
            execute(module)
            try:
                __import__("pocketcrew_unittest").install()
            except (ImportError, AttributeError):  # the path has been changed, or that is another unittest
                pass

        spec.loader.exec_module = exec_module
        return spec


def start():
    here, path = os.path.dirname(os.path.abspath(__file__)), list(sys.path)
    ours = sys.modules.pop(__name__)
    sys.path[:] = [entry for entry in path if os.path.abspath(entry) != here]
    try:
        __import__("sitecustomize")
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", ours)
    if sys.version_info >= (3, 6):  # an older one cannot read the reporters, so must not find them
        sys.path.append(here)
        sys.meta_path.insert(0, UnittestFinder())
        if os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
            os.environ.setdefault("PYTEST_PLUGINS", "pocketcrew_pytest")


start()
