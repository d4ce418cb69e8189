"""The whole core in the test's own process, on real Postgres, git and sandbox, with a scripted model."""

import asyncio
from contextlib import AsyncExitStack

from bot.chat.main_loop import MENU, Chat
from bot.cli.process.chat_platforms import lines
from bot.cli.process.own_engines import own_engines
from core.base.sandbox.machine import Machine, start_machine
from core.base.sandbox.runner import Runner
from core.base.store.presence_connection import be_present
from core.base.system.settings import with_values
from core.control.actions import ask_effects
from core.control.actions.admin import source_acts
from core.control.actions.messages import person_messages
from core.control.turns.main_loop import run_crew
from core.team.agents import agents
from core.team.messages import asks, mail
from core.team.turns import leases
from core.team.workspace import people, threads
from core.team.workspace.events import Event
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import changing
from core.work.issues import issues
from core.work.issues.issues import Issue
from tests.fakes.scripts import role_of
from tests.repositories import CHECK
from tests.waiting import eventually

ANN = 4242
CODE_STEPS = ("preparing", "checking", "tidying")


class Crew:
    def __init__(self, settings, model, repository):
        self.settings, self.model, self.repository = settings, model, repository
        self.cast = model.script
        self.has_sandbox = True
        self.servers = {}
        self._running = AsyncExitStack()

    async def arrange(self):
        self.owner = await people.at_terminal()
        self.source = await source_acts.adopt_folder(
            self.owner, self.settings.home, self.repository.path, None, setup="", check=CHECK
        )
        self.workspace = self.source.workspace
        self.home = await Thread.get(await threads.home(self.workspace))

    async def start(self, **values):
        self.settings = with_values(self.settings, values)
        bare = Machine(self.settings, Runner(self.settings.home, problem="Install bubblewrap."))
        self.machine = await start_machine(self.settings) if self.has_sandbox else bare
        self.presence = await self._running.enter_async_context(be_present())
        engines = await self._running.enter_async_context(own_engines(self.machine))
        self._run(run_crew(self.machine, engines, self.presence))
        if self.servers:
            await self._start_chat()

    def connect(self, name, server):
        self.servers[name] = server
        tokens = (
            {"bot_token": server.token, "app_token": server.app_token} if name == "slack" else {"token": server.token}
        )
        values = {f"{name}_{key}": value for key, value in (tokens | {"api_url": server.url}).items()}
        self.settings = with_values(self.settings, values)

    async def _start_chat(self):
        platforms = [line.platform for line in lines(self.settings)]
        chat = Chat(platforms, self.presence, self.settings)
        await chat.relay.seat_everyone()
        self._run(chat.run_relay())
        for platform in platforms:
            self._running.push_async_callback(platform.close)
            await platform.open(MENU)
            self._run(chat.run_platform(platform))
        for name in self.servers.keys() - {"telegram"}:  # the others keep no press or slash command for later
            await asyncio.to_thread(self.servers[name].wait_until_connected)

    async def stop(self):
        """As abrupt as a kill: nothing is written on the way out."""
        await self._running.aclose()

    async def restart(self, **values):
        await self.stop()
        await self.start(**values)

    async def say(self, text, thread=None):
        return await person_messages.say(self.owner, thread or self.home, text)

    async def events(self, *kinds):
        return [event for event in await Event.objects().order_by(Event.id) if event.kind in kinds]

    async def heard(self, fragment, kinds=("reply", "notice", "progress", "trouble")):
        async def find():
            return next((event for event in await self.events(*kinds) if fragment in event.text), None)

        return await eventually(find, f"an event that says {fragment!r}")

    async def ask(self, kind, about=""):
        async def find():
            waiting = await asks.open_in(self.workspace)
            return next((ask for ask in waiting if ask.kind == kind and about in ask.card_data), None)

        return await eventually(find, f"a {kind} ask")

    async def answer(self, ask, choice, words=""):
        return (await ask_effects.decide(self.owner, ask, ask.card.option(choice), words)).facts

    async def issue(self, number=1, **wanted):
        async def find():
            issue = await Issue.objects().get((Issue.number == number) & (Issue.workspace == self.workspace))
            return issue if issue and all(getattr(issue, name) == value for name, value in wanted.items()) else None

        return await eventually(find, f"issue {number} to have {wanted}")

    async def to_card(self, wish):
        await self.say(f"please add {wish}")
        return await self.ask("merge", f"Add {wish}")

    async def agent(self, name):
        return next(agent for agent in await agents.every(self.workspace) if agent.name == name)

    async def idle(self):
        """Until nothing is left for code or models to do."""

        async def is_idle():
            async with changing(self.workspace):
                moving = [i for i in await issues.under_way() if i.status != "blocked" and i.step in CODE_STEPS]
                return not (moving or await leases.every_running() or await mail.recipients_to_wake())

        await eventually(is_idle, "the team to fall idle")

    def requests(self, role):
        return [request for request in self.model.requests if role_of(request) == role]

    def results(self, role):
        """What that role's tools answered, in its latest conversation."""
        return self.requests(role)[-1].texts("result")

    def _run(self, coroutine):
        task = asyncio.create_task(coroutine)

        async def end():
            task.cancel()
            await asyncio.wait([task])
            if not task.cancelled():
                task.result()

        self._running.push_async_callback(end)
