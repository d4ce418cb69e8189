"""/memory."""

import re

from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.knowledge import memory_acts
from core.control.commands.command_call import Call
from core.knowledge.memory.entries import KINDS, Kind
from core.knowledge.wiki import markup

LATEST: dict[Kind, int] = {"phase": 1, "objectives": 1, "decision": 4, "learning": 3, "wrap-up": 1}
MEMORY_HELP = """• /memory decision TEXT adds one; so do learning, phase and objectives
• /memory journal lists that kind
• /memory 7 shows number 7 whole
• /memory fix 7 TEXT corrects it
• /memory forget 7 deletes it"""


async def memory(call: Call) -> str:
    """`/memory`, `/memory N`, `/memory KIND`, `/memory KIND TEXT`, `/memory fix N TEXT` and `/memory forget N`."""
    person, workspace = call.person, call.workspace.id
    if match := re.fullmatch(r"forget((?:[\s,]+#?[0-9]{1,18})+)", call.rest, re.IGNORECASE):
        numbers = [int(each) for each in re.findall(r"\d+", match[1])]
        return (await memory_acts.forget(person, workspace, numbers)).sentence
    if match := re.fullmatch(r"(?:fix|correct)\s+#?([0-9]{1,18}):?\s+(.+)", call.rest, re.IGNORECASE | re.DOTALL):
        return (await memory_acts.correct(person, workspace, int(match[1]), match[2])).sentence
    if match := re.fullmatch(r"(?:(?:decision|learning|journal|report|wrap-up)\s+)?#?([0-9]{1,18})", call.rest.lower()):
        return markup.as_words((await memory_acts.read_one(person, call.workspace, int(match[1]))).line)
    if not call.rest:
        return f"{await _listed(call, LATEST)}\n\n{MEMORY_HELP}"
    word, *text = call.rest.split(maxsplit=1)
    kind = next((each for each in KINDS if each.rstrip("s") == word.lower().rstrip("s:")), None)
    if kind is None or (text and kind not in memory_acts.FOR_PEOPLE):
        raise Refusal(MEMORY_HELP)
    if not text:
        return await _listed(call, {kind: 10})
    return (await memory_acts.add(person, workspace, kind, text[0])).sentence


async def _listed(call: Call, limits: dict[Kind, int]) -> str:
    found = [await memory_acts.read(call.person, call.workspace, [kind], limit) for kind, limit in limits.items()]
    lines = [one_line(markup.as_words(each.line), 350) for some in found for each in some]
    return "\n\n".join(lines) or memory_acts.NO_MEMORIES
