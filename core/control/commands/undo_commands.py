"""/undo."""

from core.control.actions.delivery import undo_acts
from core.control.commands.command_arguments import issue_and_rest
from core.control.commands.command_call import Call


async def undo(call: Call) -> str:
    merged, why = await issue_and_rest(call, "/undo 3 It broke the login")
    return (await undo_acts.undo(call.person, call.thread, merged.number, why)).sentence
