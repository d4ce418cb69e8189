"""Loading libraries."""

import importlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from core.base.system.imports import load_in_turn

SCRIPT = """
import builtins, gc, sys
from core.base.system.imports import lasting_imports
before = list(sys.meta_path), dict(vars(builtins))
with lasting_imports():
    with lasting_imports():
        import dataclasses
    assert not gc.isenabled() and (sys.meta_path, vars(builtins)) == before
assert gc.isenabled() and gc.get_freeze_count() and "exec" not in vars(dataclasses)
"""


def test_it_pauses_the_collector_until_the_last_block_ends_and_patches_nothing():
    done = subprocess.run([sys.executable, "-I", "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_two_threads_can_enter_one_package_by_different_modules(tmp_path, monkeypatch):
    (package := tmp_path / "tangled").mkdir()
    (package / "__init__.py").write_text("import time\ntime.sleep(0.3)\nfrom tangled.inner import NAME\n")
    (package / "inner.py").write_text("from tangled import other\nNAME = 1\n")
    (package / "other.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    inside, overlaps = [], []

    def load(name):
        overlaps.extend(inside)
        inside.append(name)
        try:
            return importlib.import_module(name).NAME
        finally:
            inside.remove(name)

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(partial(load_in_turn, load), ["tangled", "tangled.inner"])) == [1, 1]
    assert overlaps == []
