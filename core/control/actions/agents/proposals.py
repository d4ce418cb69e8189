"""What a manager can only propose: a team, a role, more credit. Each is a card, and takes effect on a yes."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from decimal import Decimal

from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.agents import agent_edit, agent_hire, role_acts
from core.control.actions.agents.agent_hire import Hire
from core.control.actions.agents.role_acts import RoleEdit
from core.control.actions.authority import Boss, as_boss
from core.control.actions.lifecycle import dispatch
from core.team.agents import agents, credits, seats
from core.team.agents.agents import Agent, Role
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.permissions.rights import Actor
from core.team.turns.leases import Lease
from core.team.workspace import events, sources
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.work.delivery import domains
from core.work.repositories import mirrors

LEAD, REVIEWER = "Tech Lead", "Code Reviewer"
SPECIALISTS = {
    "frontend": ("Frontend", 1),
    "backend": ("Backend", 1),
    "devops": ("DevOps", 2),
    "tests": ("QA", 1),
    "design": ("Designer", 3),
}
"""Each domain's role, and how many files call for it."""
LEAST_SHARE = 0.01
MOST_ROLES = 20
LONGEST_REASON = 1000

NO = Option("no", "Not now", "Declined")
CHANGE = Option("change", "Change", "Changes asked")


async def fitting_roles(workspace_id: int) -> dict[str, str]:
    """The specialists that the sources call for, each with why. This runs git, so call it outside a transaction."""
    paths = []
    for source in await sources.of(workspace_id):
        paths += await mirrors.users_repository(source).names("ls-files", "-z") if source.branch else []
    counts = domains.tally(paths)
    found = {
        role: f"for {counts[domain]} file{'s' if counts[domain] > 1 else ''}"
        for domain, (role, least) in SPECIALISTS.items()
        if counts[domain] >= (least if domain == "devops" else max(least, len(paths) * LEAST_SHARE))
    }
    return found if found.keys() & {"Frontend", "Backend"} else {"Backend": ""} | found


async def propose_team(actor: Actor, thread: Thread, roles: dict[str, str], settings: Settings | None = None) -> Ask:
    """`roles` go under the Tech Lead, who with the Code Reviewer goes under the CEO. Filled roles are left out."""
    if len(roles) > MOST_ROLES:
        raise Refusal(f"A proposal takes at most {MOST_ROLES} roles.")
    async with as_boss(actor, thread.workspace, "member", settings) as boss:
        _require_ceo(boss)
        wanted = [
            (await agents.role_named(thread.workspace, name), why)
            for name, why in ({LEAD: "", REVIEWER: ""} | roles).items()
        ]
        new = {role.name: (role, why) for role, why in wanted if not _filling(boss, role)}
        if not new:
            raise Refusal("That team is hired already.")
        offer = {name: credits.shown(await seats.cost(settings, role)) for name, (role, _) in new.items()}
        subject = json.dumps(offer)
        older = [ask for ask in await asks.open_in(thread.workspace) if ask.kind == "team" and ask.subject != subject]
        await asks.withdraw(older, "there is a newer proposal.")
        text = _drawn(boss, list(new.values()))
        card = Card("Hire this team?", (Option("hire", "Hire", "Hired"), NO), text, on_reply=CHANGE)
        return await asks.raise_ask(thread.workspace, thread.id, "team", card, subject=subject)


async def team_decided(ask: Ask, person: Person) -> None:
    async with as_boss(person, ask.workspace, "approver") as boss:
        if not ask.is_yes:
            news = f"About the team that was proposed: {ask.outcome}"
            await _tell(boss.chart.ceo, ask, person, news)
            return
        lead, names = await agents.role_named(ask.workspace, LEAD), []
        for name, seat in json.loads(ask.subject).items():
            role = await agents.role_named(ask.workspace, name)
            if not _filling(boss, role):
                under = _filling(boss, lead) if _goes_under_the_lead(role) else None
                names.append(
                    (
                        await agent_hire.add(boss, role, Hire(name, under=under.name if under else ""), Decimal(seat))
                    ).name
                )
        if names:
            await events.emit(ask.thread, "progress", f"Hired {', '.join(names)}. They cost nothing while idle.")
            await _tell(boss.chart.ceo, ask, person, f"The team is hired: {', '.join(names)}.")


async def propose_role(lease: Lease, name: str, edit: RoleEdit) -> None:
    async with as_boss(lease, lease.agent.workspace, "owner") as boss:
        _require_ceo(boss)
        role, values = await role_acts.role_to_edit(boss, name, edit), edit.checked()
        if not values:
            raise Refusal("Say what to change.")
        title = f"Change the role {role.name}?" if role else f"Add the role {name.strip()}?"
        text = "\n".join(f"{key}: {value or 'default'}" for key, value in values.items() if key != "instructions")
        card = Card(
            title, (Option("yes", "Yes", "Accepted"), NO), text, values.get("instructions", ""), on_reply=CHANGE
        )
        subject = json.dumps([name, asdict(edit)])
        await asks.raise_ask(boss.workspace.id, lease.turn.thread, "role", card, subject=subject, agent=boss.top.id)


async def role_decided(ask: Ask, person: Person) -> None:
    name, edit = json.loads(ask.subject)
    if ask.is_yes:
        await role_acts.set_role(person, ask.workspace, name, RoleEdit(**edit))
    await _tell(await Agent.get(ask.agent), ask, person, f"About the role {name}: {ask.outcome}", wakes=ask.is_yes)


async def ask_for_credits(lease: Lease, amount: Decimal, reason: str) -> str:
    """Of its superior, or for the CEO of an owner. Returns who was asked."""
    if not amount or len(reason) > LONGEST_REASON:
        raise Refusal(f"Ask for more than 0, and say why in at most {LONGEST_REASON:,} characters.")
    async with as_boss(lease, lease.agent.workspace, "owner") as boss:
        agent, more = boss.top, credits.shown(amount)
        if agent.superior:
            total = credits.shown(agent.credits + amount)
            body = f"I need {more} more credits: {reason}\n\nTo grant them, call change_agent with credits={total}."
            superior = boss.chart.agents[agent.superior]
            await mail.send(superior, "question", body, sender=agent, thread=lease.turn.thread, awaited=True)
            return str(superior.name)
        text = f"{reason}\n\n{credits.WHAT_THEY_ARE}"
        card = Card(f"Give {agent.name} {more} more credits?", (Option("grant", "Grant", "Granted"), NO), text)
        await asks.raise_ask(agent.workspace, lease.turn.thread, "credits", card, subject=more, agent=agent.id)
        return "the owner"


async def credits_decided(ask: Ask, person: Person) -> None:
    async with as_boss(person, ask.workspace, "owner") as boss:
        agent = boss.chart.agents[ask.agent]
        if ask.is_yes:
            await agent_edit.set_grant(boss, agent, credits.amount_of(agent.credits + Decimal(ask.subject)))
            await dispatch.dispatch(ask.workspace)
        await _tell(agent, ask, person, f"You asked for {ask.subject} more credits. {ask.outcome}", wakes=True)


async def _tell(agent: Agent, ask: Ask, person: Person, news: str, *, wakes: bool = False) -> None:
    """Words from the person always get an answer."""
    expects = person.id if ask.words else None
    await mail.send(
        agent, "decision", news, sender=person, thread=ask.thread, person=expects, wakes=wakes or bool(expects)
    )


def _require_ceo(boss: Boss) -> None:
    if boss.top.superior:
        raise Refusal("Only the CEO proposes that: write to your superior.")


def _filling(boss: Boss, role: Role) -> Agent | None:
    return next((agent for agent in boss.chart.agents.values() if agent.permanent and agent.role == role.id), None)


def _goes_under_the_lead(role: Role) -> bool:
    return role.name not in (LEAD, REVIEWER)


def _drawn(boss: Boss, new: Sequence[tuple[Role, str]]) -> str:
    lines = {False: [f"Under {boss.chart.ceo.name}:"], True: [f"Under the {LEAD}:"]}
    for role, why in new:
        lines[_goes_under_the_lead(role)].append(f"• {role.name}" + (f" ({why})" if why else ""))
    groups = ["\n".join(group) for group in lines.values() if len(group) > 1]
    return "\n\n".join([*groups, "They cost nothing while idle. Reply to this card to change the team."])
