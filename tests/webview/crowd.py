"""A large team and a large wiki."""

import random

from core.base.store.database import fetch, transaction
from core.knowledge.wiki import pages
from core.team.agents import agents

PAGE = "INSERT INTO page (workspace, title, kind, body, revision, names, links) VALUES ($1, $2, $3, $4, 1, $5, $6)"


async def crowd(workspace_id, agent_count=200, page_count=2000):
    chance, ceo = random.Random(7), await agents.ceo(workspace_id)
    lead, builder = await agents.role_named(workspace_id, "Tech Lead"), await agents.role_named(workspace_id, "builder")
    async with transaction():
        managers = [ceo]
        for number in range(1, agent_count):
            role = lead if number % 16 == 1 else builder
            superior = chance.choice(managers[:3] if role is lead else managers)
            agent = await agents.add_agent(role, superior, label=number, issue=None, thread=ceo.thread, permanent=True)
            managers += [agent] * (role is lead)
        for number in range(page_count):
            folder = number - number % 40
            near = {folder, folder + chance.randrange(40), chance.randrange(page_count) if number % 9 == 0 else folder}
            title, body = f"Page {number}", " ".join(f"[[Page {each}]]" for each in near)
            derived = pages.derived(title, body, "")
            kind = "folder" if number == folder else chance.choice(["module", "module", "doc", "note"])
            await fetch(PAGE, workspace_id, title, kind, body, derived["names"], derived["links"])
