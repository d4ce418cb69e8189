"""Who may act, and which commands may run without a person's say."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from core.base.engines.common.protocol import Verdict
from core.base.sandbox.machine import Machine
from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.permissions import rules
from core.team.turns.leases import Lease
from core.team.workspace import people
from core.team.workspace.people import Person, Rank
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace, changing

LONGEST_COMMAND = 100_000
FULL_RIGHTS = "There is no sandbox here, so this runs with your full rights."

ALLOW, DENY = Option("allow", "Allow", "Allowed"), Option("deny", "Deny", "Denied")
ALWAYS = Option("always", "Always allow this", "Always allowed", also_yes=True)

UNSPENT = """
    kind = 'permission' AND agent = $1 AND state = 'decided' AND NOT spent
    AND issue IS NOT DISTINCT FROM (SELECT issue FROM agent WHERE id = $1)"""

Actor = Person | Lease


@asynccontextmanager
async def as_person(person: Person, workspace_id: int, least: Rank) -> AsyncIterator[Workspace]:
    """The transaction in which a person acts, once their role has been checked."""
    async with changing(workspace_id) as workspace:
        await people.require(person, workspace, least)
        yield workspace


@asynccontextmanager
async def as_agent(lease: Lease, *kinds: str) -> AsyncIterator[Workspace]:
    """The transaction in which an agent acts, in its own workspace, once its kind and lease have been checked."""
    if kinds and lease.role.kind not in kinds:
        raise Refusal(f"Only a {' or a '.join(kinds)} may do that.")
    async with lease.writing() as workspace:
        yield workspace


@asynccontextmanager
async def as_actor(actor: Actor, workspace_id: int, least: Rank, *kinds: str) -> AsyncIterator[Workspace]:
    """For what both may do: a person of at least that role, or an agent of one of those kinds."""
    if isinstance(actor, Lease) and actor.agent.workspace != workspace_id:
        raise Refusal("You are not in that workspace.")
    async with (
        as_agent(actor, *kinds) if isinstance(actor, Lease) else as_person(actor, workspace_id, least) as workspace
    ):
        yield workspace


def behind(actor: Actor) -> Person | Agent:
    """Whose name goes on what the actor does."""
    return actor.agent if isinstance(actor, Lease) else actor


async def for_command(
    machine: Machine, lease: Lease, command: str, kinds: tuple[str, ...] = ("builder", "reviewer")
) -> Verdict | None:
    """Use up the answer that a person gave for a command, or judge it. None says that a person has been asked.

    `machine` is the agent's own, from `modes.machine_for`. Only roles of these `kinds` may run it.
    """
    agent, sandboxed = lease.agent, machine.runner.sandboxed
    async with as_agent(lease, *kinds):
        if rule := await rules.forbidding(agent.workspace, command):
            return Verdict("deny", f"A person's rule denies `{rule.command}`. Do not look for a way round it.")
        # An answer counts even if, since a restart, nobody would be asked.
        if answer := await _spend_answer(lease, command, sandboxed=sandboxed):
            return answer
        if machine.runs_agents_unasked:
            return Verdict("allow")
        if len(command) > LONGEST_COMMAND or command != well_formed(command):
            return Verdict(
                "deny", f"A person has to read each command: plain text, {LONGEST_COMMAND:,} characters at most."
            )
        if await rules.cover(agent.workspace, command, sandboxed=sandboxed):
            moot = [ask for ask in await asks.open_for(agent, "permission") if ask.subject == command]
            await asks.withdraw(moot, "this command is now always allowed.")
            return Verdict("allow")
        await _ask_to_run(agent, command, sandboxed=sandboxed)
    return None


async def _spend_answer(lease: Lease, command: str, *, sandboxed: bool) -> Verdict | None:
    agent = lease.agent
    for ask in await Ask.query(f"SELECT * FROM ask WHERE {UNSPENT} AND subject = $2 ORDER BY id", agent.id, command):
        await ask.change(spent=True)
        await mail.mark_handled([each.id for each in await mail.waiting(agent.id) if each.ask == ask.id], lease.turn.id)
        if not ask.is_yes:
            return Verdict("deny", ask.outcome)
        if sandboxed or not ask.sandboxed:  # the sandbox may have gone since the card promised it
            return Verdict("allow", ask.outcome)
    return None


async def _ask_to_run(agent: Agent, command: str, *, sandboxed: bool) -> None:
    where = "It runs in the sandbox, and reaches only allowed hosts." if sandboxed else FULL_RIGHTS
    text = f"{where} A reply to this card denies it, with your reason."
    card = Card(f"{agent.name} wants to run a command", (ALLOW, ALWAYS, DENY), text, code=command, on_reply=DENY)
    await asks.raise_ask(
        agent.workspace,
        agent.thread,
        "permission",
        card,
        subject=command,
        agent=agent.id,
        issue=agent.issue,
        sandboxed=sandboxed,
    )


async def lapse_grants(agent_id: int) -> None:
    """A yes is for the step that the agent was taking, not for some later day."""
    await fetch(f"UPDATE ask SET spent = true WHERE {UNSPENT}", agent_id)


def may_run_commands(machine: Machine, source: Source) -> bool:
    return machine.runs_sources_unasked or source.commands in ("", source.approved)


async def for_source_commands(machine: Machine, source: Source, thread: int) -> bool:
    """Whether the source's set-up and check may run. With no sandbox an owner is asked, once for these commands."""
    if may_run_commands(machine, source):
        return True
    async with changing(source.workspace):
        if (await Source.get(source.id)).approved == source.commands:
            return True
        text = f"{FULL_RIGHTS} That includes the code that builders write. You are asked again only if they change."
        card = Card(f"Run the commands of {source.name}?", (ALLOW, DENY), text, code=source.commands)
        await asks.raise_ask(source.workspace, thread, "commands", card, subject=f"{source.id}\n{source.commands}")
    return False


def describe(machine: Machine) -> str:
    """How commands run here, for people."""
    if machine.is_trusted:
        return "Commands run with your full rights, with no sandbox and no asking (permissions = trust)."
    if not machine.runner.sandboxed:
        return (
            f"No sandbox, so commands run with your full rights and each needs your approval. {machine.runner.problem}"
        )
    asking = ", and each needs your approval" if machine.settings.permissions == "ask" else ""
    return f"Commands run in a sandbox{asking}."


async def runs_unasked(machine: Machine, agent: Agent, command: str) -> bool:
    """Whether our runner may run a builder's command with nobody's say, as a watchdog needs each time that it looks."""
    sandboxed = machine.runner.sandboxed
    return machine.runs_agents_unasked or await rules.cover(agent.workspace, command, sandboxed=sandboxed)
