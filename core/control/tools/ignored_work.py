"""What a builder hears, when it submits, of the files that git ignores."""

import asyncio
from collections.abc import Sequence

from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.control.tools.tool import TurnContext
from core.team.turns import call_log
from core.work.checkouts import ignored_files
from core.work.issues import record

MOST_NAMED = 20
FILE_TOOLS = ("write_file", "edit_file", "forge", "forge_take_over", "Write", "Edit")
SHELL_TOOLS = ("run_command", "Bash")
OUTPUT = (".log", ".out", ".tmp", ".bak", ".orig", ".pid", ".o", ".pyc")


async def settle(context: TurnContext, include: Sequence[str]) -> str:
    """Stops the submission once for files that the builder wrote. Returns a remark on whatever is left out."""
    assert context.issue, "a builder has one"
    await ignored_files.include(context.machine, context.views, include)
    left_out = await ignored_files.made_since_set_up(context.machine, context.views)
    if not left_out:
        return ""
    written = await _written_by_hand(context.issue.id, left_out)
    if untold := ignored_files.newly_told(context.views.cwd, written):
        raise Refusal(
            f"Nothing was submitted. Git ignores these files of yours, so they would be lost: {_listed(untold)}. "
            "Call submit_work again, and name in `include` those that belong in the change. The others are left out."
        )
    if written:
        async with context.lease.writing():
            await record.add(context.issue, f"Left out of the change, since git ignores them: {_listed(written)}.")
    return f" Git ignores {_listed(left_out)}: if that is your work, first submit again with `include`."


async def _written_by_hand(issue_id: int, names: list[str]) -> list[str]:
    """A command also names the files that it only sends its output to."""
    not_output = [name for name in names if not name.endswith(OUTPUT)]
    written: set[str] = set()
    for tools, among in ((FILE_TOOLS, names), (SHELL_TOOLS, not_output)):
        written.update(
            await asyncio.to_thread(ignored_files.named_in, among, await call_log.arguments_on(issue_id, tools))
        )
    return sorted(written)


def _listed(names: Sequence[str]) -> str:
    shown = well_formed(", ".join(names[:MOST_NAMED]))
    return f"{shown} and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else shown
