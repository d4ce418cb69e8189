"""The tracked files that a set-up or a check has changed in its checkout, as a formatter does."""

import os
import shlex
from collections.abc import Sequence

from core.base.sandbox.runner import Command
from core.base.system.text_length import clip
from core.work.checkouts.checkouts import Checkout

LONGEST_DIFF = 8000
MOST_IN_DIFF = 50

# Against the commit, since the check may have staged or committed what it changed.
_DIFF = (
    "git --literal-pathspecs -c core.fsmonitor=false -c core.quotePath=false diff --no-ext-diff --no-textconv "
    "--no-renames --ignore-submodules --diff-filter=a {commit} {options}"
)
# Git also lists a file that has the very bytes of the commit, where .gitattributes would give it other line ends.
_CHANGED_BYTES = r"""set -o pipefail; {diff} | while read -rd '' old new blob _ && IFS= read -rd '' name; do
    [ "$old $blob" = ":$new $(git hash-object --no-filters -- "$name")" ] || printf '%s\0' "$name"; done"""


async def in_checkout(checkout: Checkout, commit: str) -> list[str]:
    listing = checkout.views.cwd.with_name(f".{checkout.views.cwd.name}.rewritten")
    script = _CHANGED_BYTES.format(diff=_DIFF.format(commit=commit, options="--raw --no-abbrev -z"))
    if not (await checkout.machine.runner.run(Command(script, checkout.views, stdout_to=listing))).ok:
        return [".git"]
    return [name for name in os.fsdecode(listing.read_bytes()).split("\0") if name]


async def report(checkout: Checkout, commit: str, paths: Sequence[str]) -> str:
    """For the builder."""
    script = _DIFF.format(commit=commit, options=shlex.join(["--", *paths[:MOST_IN_DIFF]]))
    diff = (await checkout.machine.runner.run(Command(script, checkout.views))).output
    return (
        f"The checks rewrite tracked files ({clip(', '.join(paths), 1000)}), so what they tested is not what would be "
        "merged. Make these changes yourself. If a file is rewritten at every run, leave it as it was before your "
        f"change.\n\n{clip(diff, LONGEST_DIFF)}"
    )
