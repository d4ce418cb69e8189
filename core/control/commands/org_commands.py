"""Commands about the organisation and its mail."""

import re

from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.actions.agents import agent_edit, agent_hire, proposals
from core.control.actions.agents.agent_edit import Change
from core.control.actions.agents.agent_hire import Hire
from core.control.actions.messages import mail_acts, person_messages
from core.control.actions.messages.mail_acts import Post
from core.control.commands.command_call import Call, Reply
from core.control.reports import mail_reports, org_reports
from core.team.agents import agents, credits
from core.team.agents.agents import Agent
from core.team.messages import asks, people_inbox
from core.team.workspace.people import Person

LONGEST_LETTER = 1500
_KINDS = {
    "manager": "Managers, who plan",
    "builder": "Builders, who write code",
    "reviewer": "Reviewers, who read each change",
    "scout": "Scouts, who research",
}
_HIRE = re.compile(r"(?:an?\s+|another\s+)?(.+?)(?:\s+(?:as|named|called)\s+(.+?))?(?:\s+under\s+(.+))?", re.I)


async def hire(call: Call) -> Reply | str:
    """`/hire` proposes a team. `/hire ROLE [as NAME] [under MANAGER]` hires one, and `/hire NAME` rehires."""
    person, workspace = call.person, call.workspace.id
    if not (match := _HIRE.fullmatch(" ".join(call.rest.split()))):
        before = {ask.id for ask in await asks.open_in(workspace)}
        roles = await outside(proposals.fitting_roles, workspace)
        ask = await proposals.propose_team(person, call.thread, roles, call.settings)
        return Reply(cards=[ask] if ask.id in before else [])  # a new card comes by itself
    what, name, under = match[1], match[2] or "", match[3] or ""
    if not name and agents.called([agent for agent in await agents.every(workspace) if agent.retired], what):
        agent, how = (
            await agent_hire.rehire(person, workspace, what, under, call.settings),
            "Rehired, with its history,",
        )
    else:
        agent, how = await agent_hire.hire(person, workspace, Hire(what, name, under), call.settings), "Hired"
    return f"{how} {agent.name}, under {(await Agent.get(agent.superior)).name}."


async def retire(call: Call) -> str:
    if not call.rest:
        raise Refusal("Write who is to retire after /retire. Its team retires with it.")
    left = await agent_hire.retire(call.person, call.workspace.id, call.rest)
    heir = await Agent.get(left[0].superior)
    names = ", ".join(agent.name for agent in left)
    return f"Retired {names}. Any issues go to {heir.name}, with their work. /hire {left[0].name} brings it back."


async def roster(call: Call) -> str:
    offers, lines = await org_reports.roster(call.workspace.id, call.settings), []
    for kind, heading in _KINDS.items():
        lines += ["", heading]
        for each in (offer for offer in offers if offer.role.kind == kind):
            record = org_reports.record_of(each.role, each.standing) if each.standing.merges else ""
            lines.append(f"• {each.role.name}" + (f": {record}" if record else ""))
    return "\n".join(
        [*lines[1:], "", "/hire and a role's name hires one for good. Merged work earns a role experience."]
    )


async def show_credits(call: Call) -> str:
    """`/credits`, and `/credits MANAGER N` to set its grant."""
    if call.rest:
        name, _, amount = call.rest.rpartition(" ")
        if not name:
            raise Refusal("To set a grant, write a manager's name and then the amount, as in /credits tech-lead 50.")
        await agent_edit.change(call.person, call.workspace.id, name, Change(grant=credits.amount_of(amount)))
    managers = [each for each in await org_reports.members(call.workspace.id) if each.role.kind == "manager"]
    lines = [f"{each.agent.name}: {org_reports.holding(each)}" for each in managers]
    return "\n".join([*lines, "Credits limit how many agents there are, and cost no money."])


async def write(call: Call) -> str:
    to, text = [*call.rest.split(maxsplit=1), "", ""][:2]
    if not (text or (to and call.attachments)):
        raise Refusal("Write whom it is for, and then the message: an agent, a role, `team` or `team:tech-lead`.")
    names = await person_messages.post(
        call.person, call.thread, Post(to.rstrip(":,"), text, attachments=call.attachments)
    )
    return f"Sent to {', '.join(names)}."


async def inbox(call: Call) -> str:
    read_too = call.rest.lower() in ("all", "--all")
    found = await mail_acts.read_inbox(call.person, call.workspace.id, read_too=read_too)
    lines = [clip(text, LONGEST_LETTER) for text in await mail_reports.letters_as_text(found)]
    if left := await people_inbox.count_unread(call.workspace.id, call.person):
        lines.append(f"{left} unread: /inbox shows the next.")
    return "\n\n".join(lines) or ("There is no mail." if read_too else "There is no unread mail.")


async def role_names(person: Person, workspace_id: int) -> list[str]:
    return [role.name for role in await agents.roster(workspace_id) if role.name != "ceo"]
