"""`deploy/test --quick` runs the first light tests of each file and folder, so put a file's most telling test first.

A test is heavy if it needs what only a full `deploy/test` installs, or takes over some five seconds of CPU. Its
fixtures or its engine usually show that; otherwise mark it, or its file, with `pytest.mark.heavy`.
"""

import re
from collections import Counter

HEAVY_FIXTURES = {"browser", "embeddings", "hub", "llama", "real_gitea", "speech_service", "whisper"}
HEAVY_ENGINES = {"claude", "codex", "opencode"}
HEAVY_IMPORT = re.compile(r"^from (playwright|tests\.webview\.browsing)\b", re.MULTILINE)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Run only the first light tests of every file.")


def pytest_ignore_collect(collection_path, config):
    if (
        config.getoption("quick")
        and collection_path.suffix == ".py"
        and HEAVY_IMPORT.search(collection_path.read_text())
    ):
        return True
    return None


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        chosen = sample(items)
        config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
        items[:] = chosen


def sample(items):
    """One case of a test stands for its others."""
    chosen, taken, seen = [], Counter(), set()
    for item in items:
        limits = quotas(item)
        if not is_heavy(item) and item.function not in seen and all(taken[each] < limits[each] for each in limits):
            taken.update(list(limits))
            seen.add(item.function)
            chosen.append(item)
    return chosen


def quotas(item):
    """The groups that a test counts against, and how many of each are run."""
    if "product" in item.fixturenames:
        return {(item.path.parent, "the installed command"): 1}
    if "postgres" in item.fixturenames:
        return {(item.path, "a database"): 1, (item.path.parent, "a database"): 5}
    return {(item.path, "neither"): 2}


def is_heavy(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    has_heavy_engine = any(isinstance(value, str) and value in HEAVY_ENGINES for value in parameters)
    return bool(item.get_closest_marker("heavy") or HEAVY_FIXTURES.intersection(item.fixturenames) or has_heavy_engine)
