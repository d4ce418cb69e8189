"""Tools for writing to agents and people, and for asking them."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict

from core.base.system.text_length import clip
from core.control.actions.messages import hub_mail_acts, mail_acts, question_acts
from core.control.actions.messages.mail_acts import Post
from core.control.reports import mail_reports
from core.control.tools.arguments import LOOSELY, Number, OptionalNumber, Paths
from core.control.tools.attachment_tools import keep_copies
from core.control.tools.tool import ToolUse
from core.team.messages import hub_contacts
from core.team.messages.cards import Question
from core.team.messages.mail import Typed

LONGEST_THREAD = 30_000


class FurtherQuestion(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: str
    options: list[str] | None = None
    multiple: bool | None = None


async def send_mail(
    use: ToolUse,
    to: str,
    body: str,
    kind: Annotated[Typed | None, LOOSELY] = None,
    notice: bool | None = None,
    urgent: bool | None = None,
    reply_to: OptionalNumber = None,
    issue: OptionalNumber = None,
    attach: Paths = None,
) -> str:
    """Write to an agent by name, to a role, to your "team", or to the "person". It wakes them, unless it is a `notice`
    or a status; an answer comes later, as mail. `urgent` also wakes a person, at night too: only for harm that cannot
    wait. `reply_to` is a mail's number."""
    attachments = await keep_copies(use.context, attach)
    if hub_contacts.PREFIX.match(to.strip()):
        async with use.context.lease.writing():
            sent = await hub_mail_acts.send_as_agent(use.context.lease, to, body, attachments)
            is_held = sent.facts.state == "held"
            hint = "Do not send it again." if is_held else "An answer comes as mail, perhaps much later."
            return await use.keep(f"{sent.sentence} {hint}")
    post = Post(to, body, kind or "message", bool(notice), bool(urgent), reply_to, issue, attachments)
    async with use.context.lease.writing():
        return await use.keep((await mail_acts.send(use.context.lease, post)).sentence)


async def read_thread(use: ToolUse, mail: Number) -> str:
    """Read the thread of that mail's number."""
    return clip(await mail_reports.as_text(await mail_acts.exchange_for(use.context.lease, mail)), LONGEST_THREAD)


async def ask_human(
    use: ToolUse,
    question: str,
    options: list[str] | None = None,
    multiple: bool | None = None,
    urgent: bool | None = None,
    more: list[FurtherQuestion] | None = None,
) -> str:
    """Ask the person, with a button for each short option; they can also type. `multiple` lets them tick several.
    `more` adds up to three questions. `urgent` wakes them at night: only for harm that cannot wait. Answers come later,
    as mail."""
    given = [FurtherQuestion(question=question, options=options, multiple=multiple), *(more or [])]
    asked = [Question(each.question, tuple(each.options or ()), bool(each.multiple)) for each in given]
    async with use.context.lease.writing():
        superior = await question_acts.ask_human(use.context.lease, asked, urgent=bool(urgent))
        who = f"Questions pass up the chain, so {superior.name} has it" if superior else "They have the question"
        return await use.keep(f"{who}. End your turn without repeating it; the answer will wake you.")
