"""/watch."""

import re
import shlex

from core.base.system.refusal import Refusal
from core.control.actions.automation import watchdog_acts
from core.control.actions.automation.watchdog_acts import Watch
from core.control.commands.command_arguments import first_word, number_and_verb
from core.control.commands.command_call import Call
from core.control.reports import watchdog_reports
from core.team.automation.watchdogs import KINDS

ABOUT_WATCHDOGS = """To set one, say it in plain words: “tell me when #3 is merged”. Or send:
• /watch file PATH
• /watch log PATH for PATTERN
• /watch process NAME
• /watch command "COMMAND" for PATTERN
• /watch event merged 3
• /watch 2 remove

Add “silent 30” to hear of half an hour without it, “wake AGENT” to wake one, or “once”."""


async def watch(call: Call) -> str:
    if not call.rest:
        found = [each.summary for each in await watchdog_reports.watchdogs_of(call.workspace.id)]
        return "\n\n".join([*(found or [watchdog_reports.NO_WATCHDOGS]), ABOUT_WATCHDOGS])
    if first_word(call.rest)[0] in KINDS:
        wanted, wakes = _watch(call.rest)
        return (await watchdog_acts.set_for_person(call.person, call.thread, wanted, call.settings, wakes)).sentence
    number, verb, _ = number_and_verb(call.rest, ABOUT_WATCHDOGS)
    if verb not in ("remove", "delete", "off", "stop"):
        raise Refusal(ABOUT_WATCHDOGS)
    return (await watchdog_acts.remove(call.person, call.workspace.id, number)).sentence


def _watch(said: str) -> tuple[Watch, str]:
    lexer = shlex.shlex(re.sub("[“”]", '"', said), posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
    part = "target"
    parts: dict[str, list[str]] = {part: []}
    try:
        kind, *words = lexer
        for word in words:
            if word.lower() in ("for", "silent", "wake", "once") and parts["target"]:
                part = word.lower()
                parts[part] = []
            else:
                parts[part].append(word)
        given = {name: " ".join(each) for name, each in parts.items()}
        silence = float(re.sub(r"\s*m(in(ute)?s?)?$", "", given.get("silent", "0")))
    except ValueError:
        raise Refusal(ABOUT_WATCHDOGS) from None
    known = next(each for each in KINDS if each == kind.lower())
    wanted = Watch(known, given["target"], given.get("for", ""), silence, repeats="once" not in given)
    return wanted, given.get("wake", "")
