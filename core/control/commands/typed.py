"""The commands that people type in chat, in one table."""

import difflib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from core.base.system.refusal import Refusal
from core.control.actions import pausing
from core.control.commands.status import status
from core.team import people, workspaces
from core.team.people import Person

INTRODUCTION = (
    "Tell me what you want, as you would tell a colleague: “add a --json flag to the export command”. "
    "The team builds it, runs the checks and reviews it, and you get a card on which to merge. "
    "Cards wait for as long as you like."
)


@dataclass(frozen=True)
class Command:
    purpose: str
    run: Callable[[Person, int, str], Awaitable[str]]
    """Given the person, the workspace and what was typed after the command."""


async def _help(person: Person, workspace_id: int, rest: str) -> str:
    return "\n".join([INTRODUCTION, "", *(f"/{name}: {command.purpose}" for name, command in COMMANDS.items())])


async def _workspace(person: Person, workspace_id: int, name: str) -> str:
    """Which workspace a chat is in is the chat's to remember; this only says it."""
    mine = await people.workspaces_of(person)
    current = workspaces.choose(mine, name).id if name else workspace_id
    others = ", ".join(each.name for each in mine if each.id != current)
    here = next(each.name for each in mine if each.id == current)
    return f"You are in {here}." + (f" To switch, send /workspace and one of: {others}." if others else "")


COMMANDS = {
    "status": Command("What is going on, and what waits for you", lambda who, where, _: status(who, where)),
    "pause": Command("Hold all work", lambda who, where, _: pausing.pause(who, where)),
    "resume": Command("Go on", lambda who, where, _: pausing.resume(who, where)),
    "stop": Command(
        "Interrupt everyone, or one agent by name", lambda who, where, name: pausing.stop(who, where, name)
    ),
    "workspace": Command("Show or switch the workspace", _workspace),
    "help": Command("What you can do here", _help),
}


async def run(person: Person, workspace_id: int, name: str, rest: str) -> str:
    if name not in COMMANDS:
        near = difflib.get_close_matches(name, COMMANDS, n=1)
        raise Refusal(f"There is no /{name}. " + (f"Did you mean /{near[0]}?" if near else "/help lists the commands."))
    return await COMMANDS[name].run(person, workspace_id, rest)
