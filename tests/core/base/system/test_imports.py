"""`lasting_imports`, in a Python of its own."""

import subprocess
import sys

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
