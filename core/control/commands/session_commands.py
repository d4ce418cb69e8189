"""/sessions."""

from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.delivery import session_acts
from core.control.commands.command_call import Call, Reply
from core.control.reports import session_reports
from core.team.workspace import sources

MOST_LISTED = 6
LONGEST_LABEL = 32


async def sessions(call: Call) -> Reply:
    session_acts.require_operator(call.person)
    if not call.chat.is_private:
        raise Refusal("Your own conversations are shown only in a private chat: send me /sessions there.")
    present = await sources.of(call.workspace.id)
    if call.rest:
        wanted, *wish = call.rest.split(maxsplit=1)
        found = await session_acts.find(call.person, present, wanted)
        return Reply(
            (await session_acts.adopt(call.settings, call.person, call.thread, found, wish="".join(wish))).sentence
        )
    rows = await session_reports.recent(call.person, present, MOST_LISTED)
    if not rows:
        return Reply(session_reports.NONE)
    numbered = list(enumerate(rows, 1))
    free = [each for each in rows if not each.is_in_hand]
    how = (
        f"To have a builder go on with one, choose it, or send /sessions {free[0].short_id} and what is left to do."
        if free
        else ""
    )
    choices = [
        (one_line(f"{number}. {each.first_words}", LONGEST_LABEL), f"/sessions {each.id}")
        for number, each in numbered
        if not each.is_in_hand
    ]
    listed = [f"{number}. {each.as_text}" for number, each in numbered]
    return Reply("\n\n".join([*listed, how]).strip(), choices=choices)
