"""Deno."""

import re

from core.work.repositories.stacks.node import has_lock, has_test_files
from core.work.repositories.stacks.project_files import Checkout, Stack, chain

# By pattern, since the file may hold comments. A top-level "test" holds settings, and is no task.
_TEST_TASK = re.compile(r'"test"\s*:\s*("|\{\s*"(command|description|dependencies)")')


def deno(checkout: Checkout) -> Stack | None:
    """A Node project may keep a deno.json only to publish with."""
    if checkout.has("package.json"):
        is_deno = checkout.has("deno.lock") and not has_lock(checkout)
    else:
        is_deno = checkout.has("deno.json", "deno.jsonc", "deno.lock")
    if not is_deno:
        return None
    install = "deno install --frozen" if checkout.has("deno.lock") else "deno install"
    settings = "\n".join(map(checkout.text, ("deno.json", "deno.jsonc", "package.json")))
    has_tests = has_test_files(checkout)
    # What tests import by its address is in no manifest.
    setup = chain(install, "deno test --no-run --no-check --permit-no-files" if has_tests else "")
    if _TEST_TASK.search(settings):
        return Stack(setup, "deno task test")
    return Stack(setup, "deno test --allow-all" if has_tests else "", "deno lint")
