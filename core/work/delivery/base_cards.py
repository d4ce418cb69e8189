"""The card for a set-up or a check that fails on the target branch, with no change at all."""

import re

from core.base.system.text_length import one_line, without_styles
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.workspace.sources import Source
from core.work.proof.checks import Result

LAST_LINES = 8
LONGEST_LINE = 160
RETRY = Option("retry", "Try again", "Tried again")
MEND_CODE = Option("mend", "Have it mended", "Given to the builders")
MEND_COMMANDS = Option("repair", "Have it mended", "Given to an agent")
BLAME_CODE = Option("mend", "The code is at fault", "Given to the builders")
_NOT_FOUND = re.compile(r"(?m)(?:^|: )([\w.+-]{1,40}): (?:command )?not found$")


async def show(source: Source, thread: int, tip: str, result: Result, who_waits: str = "") -> None:
    """One card for the source, however often the failure is met."""
    failure = f"{one_line(result.failed, 200)} fails on a clean checkout of {source.destination} ({tip[:7]})"
    lacking = _NOT_FOUND.search(result.report) if result.code == 127 else None
    cause = f"It needs {lacking[1]}: if this machine lacks that, install it and tap Try again." if lacking else ""
    options: tuple[Option, ...]
    if _is_a_guess(source, result):
        title, options = f"I cannot check {source.name} yet", (RETRY, MEND_COMMANDS, BLAME_CODE)
        opening = f"{failure}. I worked the commands out from its files, so they may be wrong."
        way_on = (
            "Have it mended, and an agent reads its CI and guides, and proposes commands that it has seen pass. "
            "Or give them yourself, in the source's settings."
        )
    else:
        title, options = f"{source.name} fails by itself", (RETRY, MEND_CODE)
        opening = f"{failure} with no change at all, so no builder is blamed."
        way_on = (
            "Mend it there, or give clones what they lack (files, variables, ports) in the source's settings. "
            "Or have the builders mend it as part of their work."
        )
    text = "\n".join(filter(None, [f"{opening} {who_waits}".strip(), cause, way_on]))
    card = Card(title, options, text, code=ending_of(result.report))
    await asks.raise_ask(source.workspace, thread, "base", card, subject=str(source.id))


async def open_for(source: Source) -> list[Ask]:
    return [ask for ask in await asks.open_in(source.workspace) if (ask.kind, ask.subject) == ("base", str(source.id))]


def ending_of(report: str) -> str:
    """How it ended, and the last that it said."""
    first, *rest = [line for line in without_styles(report).splitlines() if line.strip()] or [""]
    shown = [first.rpartition("` ")[2], *(["…"] if len(rest) > LAST_LINES else []), *rest[-LAST_LINES:]]
    return "\n".join(one_line(line, LONGEST_LINE) for line in shown)


def _is_a_guess(source: Source, result: Result) -> bool:
    """A check may also fail for what a detected set-up has left out."""
    has_detected_set_up = bool(source.setup) and not source.setup_given
    if result.set_up_failed:
        return has_detected_set_up
    return result.failed.startswith("`") and (has_detected_set_up or not source.check_given)
