"""/btw: a side question, which a scout answers from the records."""

from contextlib import suppress

from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.actions.messages import person_messages
from core.control.commands.command_call import Call, Reply
from core.control.reports import issue_reports, status_reports
from core.work.issues import record

MOST_ISSUES = 10
LONGEST_DIFF = 8000
LONGEST_RECORDS = 60_000


async def ask_aside(call: Call) -> Reply:
    if not call.rest:
        raise Refusal("Write the question after /btw.")
    about = [call.issue] if call.issue else (await issue_reports.foremost(call.workspace.id, MOST_ISSUES))[0]
    records = [
        await status_reports.status(call.person, call.workspace.id),
        *[await record.as_text(issue) for issue in about],
    ]
    changed = [issue for issue in about if issue.commit]
    if len(changed) == 1:
        with suppress(Refusal):
            diff = clip(await issue_reports.diff_of(call.settings.home, changed[0]), LONGEST_DIFF)
            records.append(f"The diff that was last submitted for #{changed[0].number}:\n\n{diff}")
    question = f"{call.rest} (asked about {call.issue.label})" if call.issue else call.rest
    await person_messages.ask_aside(
        call.person, call.thread, question, clip("\n\n".join(records), LONGEST_RECORDS), call.attachments
    )
    return Reply()
