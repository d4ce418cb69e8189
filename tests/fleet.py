"""The installed command as a main machine, with workers that each have a network namespace and a state folder."""

import asyncio
import re
import shlex
import socket
import threading
import time
from collections import Counter
from contextlib import asynccontextmanager

from core.base.engines.common.protocol import SUMMARY_ENDS
from core.base.store.cluster import Cluster
from core.base.store.database import connected, fetch_value
from core.control.actions.agents import agent_hire, agent_placement
from core.control.actions.agents.agent_hire import Hire
from core.control.actions.messages import person_messages
from core.team.agents.agents import Agent
from core.team.workspace import people, threads, workspaces
from core.team.workspace.threads import Thread
from tests.fakes.scripts import PING
from tests.islands import Island
from tests.product import PROGRAM, Product
from tests.repositories import CHECK
from tests.waiting import eventually

UNOCCUPIED = """
    SELECT * FROM agent WHERE name = ANY($1) AND id NOT IN (SELECT recipient FROM mail WHERE NOT handled)
        AND id NOT IN (SELECT agent FROM turn WHERE ended IS NULL)"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Echoes:
    """A scout that takes `seconds` to name the pings that it has not answered. It notes who asked twice at once."""

    def __init__(self, seconds):
        self.seconds, self.overlaps = seconds, []
        self._asking, self._lock = Counter(), threading.Lock()

    def __call__(self, request):
        name = re.search(r"\bscout-\d+", request.system)[0]
        with self._lock:
            self._asking[name] += 1
            self.overlaps += [name] * (self._asking[name] > 1)
        time.sleep(self.seconds)
        with self._lock:
            self._asking[name] -= 1
        last = max((index for index, entry in enumerate(request.entries) if entry.role == "assistant"), default=-1)
        fresh = "\n".join(entry.text for entry in request.entries[last + 1 :]).rpartition(SUMMARY_ENDS)[2]
        return " ".join(["Heard", *dict.fromkeys(PING.findall(fresh))])


class Fleet:
    def __init__(self, product, model, repository):
        self.main, self.model, self.repository = product, model, repository
        self.port, self.machines, self.islands = free_port(), {}, {}
        self.scouts, self.pings = [], []

    def invite(self, name, *options):
        """Its state folder has nothing but what the one command gives it."""
        invitation = self.main.json("worker", "invite", name, "--address", "127.0.0.1", "--port", self.port, *options)
        (folder := self.main.folder / name).mkdir()
        self.machines[name] = Product(folder)
        self.islands[name] = Island([self.port, self.model.http.server_port], [self.main.home, self.repository.path])
        return shlex.split(invitation["command"])[1:]

    def launch(self, name, arguments=("worker",)):
        machine = self.machines[name]
        self.islands[name].launch([PROGRAM, *arguments], machine.environment(), machine.folder / "up.out")

    async def until_ready(self, count):
        sql = "SELECT count(*) = $1 FROM worker WHERE accounts <> '{}'"
        await eventually(lambda: fetch_value(sql, count), f"{count} workers")

    async def hire_scouts(self, count, label):
        await agent_placement.set_label(self.owner, self.workspace, "scout", label)
        for _ in range(count):
            hire = Hire("scout", f"scout-{len(self.scouts)}")
            self.scouts.append((await agent_hire.hire(self.owner, self.workspace, hire)).facts.name)

    async def unoccupied(self):
        return await Agent.query(UNOCCUPIED, self.scouts)

    async def keep_busy(self):
        for agent in await self.unoccupied():
            self.pings.append(f"ping-{len(self.pings)}")
            await person_messages.say(self.owner, self.home, self.pings[-1], to=agent.name)

    @asynccontextmanager
    async def running(self):
        self.main.use_model(self.model)
        self.main.up(self.repository.path, "--check", CHECK)
        self.cluster = Cluster(self.main.home)
        try:
            yield self
        finally:
            for island in self.islands.values():
                island.close()
            await asyncio.to_thread(self.cluster.leave)

    @asynccontextmanager
    async def in_store(self):
        async with connected(self.cluster.join()):
            self.owner, self.workspace = await people.at_terminal(), (await workspaces.every())[0].id
            self.home = await Thread.get(await threads.home(self.workspace))
            yield
