"""Agents' tools and people's chat commands, called directly: no model, no chat and no running crew."""

import uuid
from contextlib import asynccontextmanager

from core.base.engines.common.protocol import ToolCall
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Runner
from core.control.actions.agents import agent_hire
from core.control.actions.agents.agent_hire import Hire
from core.control.commands import command_registry
from core.control.commands.command_call import Call
from core.control.tools import tool_registry
from core.control.turns import next_mail, turn_context, turn_endings
from core.team.agents import agents
from core.team.agents.agents import Role
from core.team.messages import asks, mail
from core.team.turns import leases
from core.team.workspace.workspaces import Workspace, changing
from core.work.issues import issues


class PrivateChat:
    is_private = True

    async def switch(self, workspace_id):
        self.workspace = workspace_id

    async def bind(self, workspace_id, hears, *, answers_all, reaction):
        self.workspace = workspace_id
        return ""

    async def unbind(self):
        self.workspace = None

    def how_to_join(self, code):
        return code


class Turn:
    """Calling it calls a tool, and gives what the model would read."""

    def __init__(self, context, read):
        self.context, self.read, self.text = context, read, ""
        self.tools = tool_registry.offered(context.kind, outside=False, is_ceo=context.lease.agent.superior is None)

    async def __call__(self, tool, /, **arguments):
        async def nothing_unread():
            return set()

        call = ToolCall(uuid.uuid4().hex, tool, arguments)
        result = await tool_registry.call_tool(self.context, self.tools, call, nothing_unread)
        return "Error: " * result.failed + result.text


class Office:
    def __init__(self, crew):
        self.crew, self.workspace, self.owner = crew, crew.workspace, crew.owner
        self.machine = Machine(crew.settings, Runner(crew.settings.home, problem="No command is run here."))

    @asynccontextmanager
    async def turn(self, name):
        """It reads its mail, and ends with `text` as its final words."""
        agent = await agents.named(self.workspace, name)
        role, first = await Role.get(agent.role), await next_mail.first_mail(agent)
        if first:
            await next_mail.turn_to(agent, role, first)
        thread, person = (first.thread, first.person) if first else (agent.thread, None)
        lease = await leases.take(agent, role, thread=thread, person=person, holder=1)
        read = [each for each in await mail.waiting(agent.id) if next_mail.belongs_in(lease, each)]
        await mail.mark_handled([each.id for each in read], lease.turn.id)
        yield (turn := Turn(await turn_context.context_for(self.machine, lease), read))
        await turn.context.commands.close()
        async with changing(self.workspace):
            if await leases.running(agent.id):
                await turn_endings.answered(lease, turn.text)

    async def use(self, name, tool, /, **arguments):
        async with self.turn(name) as turn:
            return await turn(tool, **arguments)

    async def command(self, text, person=None):
        name, _, rest = text.removeprefix("/").partition(" ")
        workspace = await Workspace.get(self.workspace)
        call = Call(person or self.owner, workspace, self.crew.home, rest, None, PrivateChat(), self.crew.settings)
        return (await command_registry.run(name, call)).text

    async def hire(self, role, name="", under="", grant=None):
        return (await agent_hire.hire(self.owner, self.workspace, Hire(role, name, under, grant))).facts

    async def hire_team(self):
        """ceo, with tech-lead and code-reviewer; backend and frontend are under tech-lead."""
        for role, under in (
            ("Tech Lead", ""),
            ("Code Reviewer", ""),
            ("Backend", "tech-lead"),
            ("Frontend", "tech-lead"),
        ):
            await self.hire(role, under=under)

    async def issue(self, number):
        return await issues.numbered(self.workspace, number)

    async def waiting(self, name, *, wakes=True):
        agent = await self.crew.agent(name)
        return [each for each in await mail.waiting(agent.id) if each.wakes == wakes]

    async def cards(self, kind):
        return [ask for ask in await asks.open_in(self.workspace) if ask.kind == kind]
