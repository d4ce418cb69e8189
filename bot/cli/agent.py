"""`agent`."""

import click

from bot.cli.common.session import Session, with_session
from core.base.store.slow_parts import in_one_transaction
from core.control.actions.admin import rule_acts
from core.control.actions.agents import agent_edit, agent_hire, agent_model, agent_placement
from core.control.actions.agents.agent_edit import Change
from core.control.actions.agents.agent_hire import Hire
from core.control.actions.agents.agent_model import ModelEdit
from core.control.actions.issues import issue_spawn
from core.control.reports import status_reports as standing
from core.control.reports import team_reports, transcripts
from core.team.agents import agents, audiences, credits, permission_modes
from core.team.agents.agents import Agent

NAME = click.argument("name")
UNDER = click.option("--under", metavar="MANAGER", default="", help="Its superior.")


@click.group()
def agent() -> None:
    """List, hire, change and retire agents."""


@agent.command("list")
@click.option("--all", "with_retired", is_flag=True, help="Those who have retired too.")
@with_session
async def list_agents(session: Session, with_retired: bool) -> None:
    """List the agents and what each is doing."""
    team = await standing.team(session.person, await session.workspace(), with_retired=with_retired)
    session.table([{"name": a.name, "role": a.role, "superior": a.superior, "state": a.state} for a in team], "")


@agent.command("show")
@NAME
@with_session
async def show_agent(session: Session, name: str) -> None:
    """Show an agent's charter, credits, experience and audiences."""
    found = await agents.named((await session.workspace()).id, name)
    member = next(each for each in await team_reports.members(found.workspace) if each.agent.id == found.id)
    facts = (
        {"name": found.name, "role": member.role.name, "permanent": found.permanent, "state": member.state}
        | {"superior": (await Agent.get(found.superior)).name if found.superior else None, "issues": member.issues}
        | {"seat": credits.plain(found.seat), "grant": credits.plain(found.credits), "free": credits.plain(member.free)}
        | {"mode": await permission_modes.in_force(session.settings, found)}
        | {"level": member.standing.level, "xp": member.standing.by_domain, "audiences": await audiences.of(found)}
        | {"account": found.account, "model": found.model, "effort": found.effort}
        | {"charter": found.charter, "team_charter": found.team_charter}
    )
    session.facts(facts)


@agent.command("hire")
@click.argument("role")
@click.option("--name", metavar="NAME", default="", help="In place of its role's.")
@UNDER
@click.option("--credits", "grant", metavar="N", help="A manager's grant.")
@click.option("--charter", metavar="TEXT", default="", help="Its standing instructions.")
@with_session
async def hire_agent(session: Session, role: str, name: str, under: str, grant: str | None, charter: str) -> None:
    """Hire a permanent agent from the roster."""
    wanted = Hire(role, name, under, None if grant is None else credits.amount_of(grant), charter)
    hired = await agent_hire.hire(session.person, (await session.workspace()).id, wanted, session.settings)
    session.say(hired.sentence, {"name": hired.facts.name})


@agent.command("spawn")
@click.argument("role")
@click.argument("task")
@click.option("--issue", metavar="N", type=lambda text: int(text.lstrip("#")), help="What it works on.")
@with_session
async def spawn_agent(session: Session, role: str, task: str, issue: int | None) -> None:
    """Start an agent for one task, under the CEO."""
    spawned = await issue_spawn.spawn(session.person, await session.thread(), role, task, issue, session.settings)
    session.say(spawned.sentence, {"name": spawned.facts.name})


@agent.command("rename")
@NAME
@click.argument("new_name")
@with_session
async def rename_agent(session: Session, name: str, new_name: str) -> None:
    """Give an agent another name."""
    await _change(session, name, Change(name=new_name))


@agent.command("move")
@NAME
@click.argument("manager")
@with_session
async def move_agent(session: Session, name: str, manager: str) -> None:
    """Move an agent, with its team and its stake, under another manager."""
    await _change(session, name, Change(under=manager))


@agent.command("set")
@NAME
@click.option("--credits", "grant", metavar="N", help="Its whole grant. The CEO's is the workspace's capacity.")
@click.option("--charter", metavar="TEXT", help="Its own standing instructions.")
@click.option("--team-charter", metavar="TEXT", help="Those that all beneath it inherit.")
@click.option("--model", metavar="MODEL", help="In place of its role's, or `default`.")
@click.option("--account", "--engine", metavar="NAME", help="An account, or an engine for its own; or `default`.")
@click.option("--effort", metavar="LEVEL", help="low, medium, high or `default`.")
@click.option("--compact-at", metavar="PERCENT", help="Of the window, past which a cold conversation begins afresh.")
@with_session
async def set_agent(
    session: Session, name: str, grant: str | None, charter: str | None, team_charter: str | None, **fields: str | None
) -> None:
    """Set an agent's grant, charter, account, model or effort."""
    change = Change(
        grant=None if grant is None else credits.amount_of(grant), charter=charter, team_charter=team_charter
    )
    model_edit, workspace_id = ModelEdit(**fields), (await session.workspace()).id

    async def set_both() -> str:
        done = []
        if model_edit != ModelEdit():
            done.append(await agent_model.tune(session.person, workspace_id, name, model_edit, session.settings))
        if change != Change() or not done:
            done.append(await agent_edit.change(session.person, workspace_id, name, change))
        return " ".join(each.sentence for each in done)

    session.say(await in_one_transaction(set_both))


@agent.command("compact")
@NAME
@with_session
async def compact_agent(session: Session, name: str) -> None:
    """Give an agent a fresh conversation that begins with a summary."""
    done = await agent_model.compact(session.person, (await session.workspace()).id, name)
    session.say(done.sentence)


@agent.command("conversations")
@NAME
@click.option("--read", "number", metavar="N", type=int, help="Show that one's mail, calls and answers.")
@with_session
async def show_conversations(session: Session, name: str, number: int | None) -> None:
    """List an agent's conversations, or read one."""
    found = agents.pick(await agents.every((await session.workspace()).id), name)
    if number is None:
        rows = [transcripts.facts(each) for each in await transcripts.listing(session.person, found)]
        session.table([{"number": place} | row for place, row in enumerate(rows, 1)], f"{found.name} has had none.")
    else:
        lines = transcripts.lines(*await transcripts.read(session.person, found, number))
        session.say(
            "\n\n".join(f"[{who}]\n{text}" for who, text in lines), [{"from": who, "text": text} for who, text in lines]
        )


@agent.command("mode")
@NAME
@click.argument("mode", type=click.Choice([*permission_modes.MODES, "default"], case_sensitive=False))
@with_session
async def set_mode(session: Session, name: str, mode: str) -> None:
    """Narrow how freely the commands of an agent, and of all beneath it, run."""
    changed = await rule_acts.set_mode(session.person, (await session.workspace()).id, name, mode, session.settings)
    in_force = await permission_modes.in_force(session.settings, changed.facts)
    session.say(changed.sentence, {"name": changed.facts.name, "mode": in_force})


@agent.command("place")
@NAME
@click.argument("label")
@with_session
async def place_agent(session: Session, name: str, label: str) -> None:
    """Run an agent, or all in a role, on a machine of that name or label: `main`, a worker's, or `any`."""
    done = await agent_placement.set_label(session.person, (await session.workspace()).id, name, label)
    session.say(done.sentence)


@agent.command("pause")
@NAME
@with_session
async def pause_agent(session: Session, name: str) -> None:
    """Hold one agent. Its mail is kept."""
    await _change(session, name, Change(paused=True))


@agent.command("resume")
@NAME
@with_session
async def resume_agent(session: Session, name: str) -> None:
    """Let it go on."""
    await _change(session, name, Change(paused=False))


@agent.command("audience")
@NAME
@click.argument("other")
@click.option("--revoke", is_flag=True, help="Close the line again.")
@with_session
async def grant_audience(session: Session, name: str, other: str, revoke: bool) -> None:
    """Let an agent write to one outside its chain, or to a `person`."""
    change = Change(close_line=other) if revoke else Change(open_line=other)
    await _change(session, name, change)


@agent.command("retire")
@NAME
@with_session
async def retire_agent(session: Session, name: str) -> None:
    """Retire an agent with its team. Their issues go to its superior, with the work done so far."""
    done = await agent_hire.retire(session.person, (await session.workspace()).id, name)
    session.say(done.sentence, {"retired": [each.name for each in done.facts]})


@agent.command("rehire")
@NAME
@UNDER
@with_session
async def rehire_agent(session: Session, name: str, under: str) -> None:
    """Bring back one that has retired, with its history."""
    hired = await agent_hire.rehire(session.person, (await session.workspace()).id, name, under, session.settings)
    session.say(hired.sentence, {"name": hired.facts.name})


async def _change(session: Session, name: str, change: Change) -> None:
    changed = await agent_edit.change(session.person, (await session.workspace()).id, name, change)
    session.say(changed.sentence)
