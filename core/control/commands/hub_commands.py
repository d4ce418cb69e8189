"""/hub: mail with other organisations."""

from core.base.system.refusal import Refusal
from core.control.actions.messages import hub_mail_acts, hub_member_acts
from core.control.commands.command_call import Call
from core.control.reports import hub_reports as report
from core.team.messages import hub_contacts

MOST_LISTED = 30
MOST_MAILS = 10
USAGE = "/hub takes join ADDRESS, leave, allow WHO, block WHO, writer AGENT on or off, send WHO TEXT, or mail."


async def hub(call: Call) -> str:
    person, workspace = call.person, call.workspace
    verb, name, rest = (*call.rest.split(maxsplit=2), "", "", "")[:3]
    match verb.lower(), bool(name):
        case "" | "list", False:
            facts = await report.status(await hub_contacts.require_hub(workspace.id))
            return f"{report.status_as_text(facts, MOST_LISTED)}\n\n{USAGE}"
        case "mail", False:
            link = await hub_contacts.require_hub(workspace.id)
            rows = [
                await report.row(call.settings.home, link, each) for each in await hub_contacts.latest(link, MOST_MAILS)
            ]
            return report.mail_as_text(rows, 300, with_paths=False)
        case "join", True:
            joined = await hub_member_acts.join(person, workspace, name, rest)
            return f"{joined.sentence} /hub writer ceo on lets the CEO answer mail."
        case "leave", False:
            return (await hub_member_acts.leave(person, workspace.id)).sentence
        case "allow", True:
            return (await hub_member_acts.set_standing(person, workspace, name, "allowed")).sentence
        case "block", True:
            return (await hub_member_acts.set_standing(person, workspace, name, "blocked")).sentence
        case "writer", True if rest.lower() in ("", "on", "off"):
            return (await hub_member_acts.set_writer(person, workspace.id, name, may=rest.lower() != "off")).sentence
        case "send", True:
            return (await hub_mail_acts.send_as_person(person, workspace, name, rest, list(call.attachments))).sentence
    raise Refusal(USAGE)
