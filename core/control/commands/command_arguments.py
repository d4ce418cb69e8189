"""Reading what follows a command: the issue or the agent that it is about, and a number with a verb."""

import difflib
import re

from core.base.system.refusal import Refusal
from core.control.actions.lifecycle import stuck_issues
from core.control.commands.command_call import Call
from core.team.agents import agents
from core.work.issues import issues
from core.work.issues.issues import Issue

WHICH = "Give the issue's number, as /issues shows it."
_NUMBERED = re.compile(r"#?(?P<number>[0-9]{1,9})\b\s*(?P<verb>\w*)\s*(?P<rest>.*)", re.DOTALL)
_VERB_FIRST = re.compile(r"(?P<verb>[a-z]+)\s+#?(?P<number>[0-9]{1,9})(?P<rest>)", re.IGNORECASE)


def wants_all(call: Call) -> bool:
    if call.rest.lower() not in ("", "all", "--all"):
        raise Refusal("Only --all may follow that command.")
    return bool(call.rest)


async def issue_and_rest(call: Call, example: str = "") -> tuple[Issue, str]:
    """The issue whose number comes first, or in whose context the command was typed; and the other words."""
    if number := re.match(r"#?([0-9]{1,9})\b[:,]?", call.rest):
        return await issues.numbered(call.workspace.id, int(number[1])), call.rest[number.end() :].strip()
    if call.issue is None:
        raise Refusal(WHICH + (f" For example: {example}" if example else ""))
    return call.issue, call.rest


async def is_an_agent(call: Call, words: str) -> bool:
    """Refuses what is nearly an agent's name, since a slip in one must not act on somebody else."""
    names = [agents.slug(agent.name) for agent in await agents.active(call.workspace.id)]
    near = difflib.get_close_matches(agents.slug(words[:80]), names, n=1, cutoff=0.7)
    if near and near[0] != agents.slug(words):
        raise Refusal(f"Nobody is called {words[:80]}. Did you mean {near[0]}?")
    return bool(near)


async def agent_at_hand(call: Call) -> str:
    """Whom a command that names nobody is about: the agent that is addressed, or whoever has the move in the issue.

    Empty outside such a context, where the command has its own default.
    """
    if call.agent or call.issue is None:
        return call.agent
    for agent in await stuck_issues.at_work_on(call.issue) or await issues.staff_of(call.issue):
        return agent.name
    raise Refusal(f"Nobody is on #{call.issue.number}. Name an agent after the command.")


def first_word(text: str) -> tuple[str, str]:
    word, rest = [*text.split(maxsplit=1), "", ""][:2]
    return word.lower(), rest


def number_and_verb(text: str, how: str) -> tuple[int, str, str]:
    """From "2 off" or "off 2"."""
    if not (match := _NUMBERED.fullmatch(text) or _VERB_FIRST.fullmatch(text)):
        raise Refusal(how)
    return int(match["number"]), match["verb"].lower(), match["rest"]
