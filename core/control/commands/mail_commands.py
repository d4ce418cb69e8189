"""/mail and /inbox."""

from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.actions.messages import mail_acts, person_messages
from core.control.actions.messages.mail_acts import Post
from core.control.commands.command_call import Call
from core.control.reports import mail_reports
from core.team.messages import people_inbox

LONGEST_LETTER = 1500


async def write(call: Call) -> str:
    to, text = [*call.rest.split(maxsplit=1), "", ""][:2]
    if not (text or (to and call.attachments)):
        raise Refusal("Write whom it is for, and then the message: an agent, a role, `team` or `team:tech-lead`.")
    post = Post(to.rstrip(":,"), text, attachments=call.attachments)
    return (await person_messages.post(call.person, call.thread, post)).sentence


async def inbox(call: Call) -> str:
    read_too = call.rest.lower() in ("all", "--all")
    found = await mail_acts.read_inbox(call.person, call.workspace.id, read_too=read_too)
    lines = [clip(text, LONGEST_LETTER) for text in await mail_reports.letters_as_text(found)]
    if left := await people_inbox.count_unread(call.workspace.id, call.person):
        lines.append(f"{left} unread: /inbox shows the next.")
    return "\n\n".join(lines) or (mail_reports.NO_MAIL if read_too else mail_reports.NO_UNREAD_MAIL)
