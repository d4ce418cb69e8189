"""Asking an owner about a repository's own hooks and MCP servers."""

from pathlib import Path

from core.base.store.database import fetch
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Card
from core.team.permissions.rights import ALLOW, DENY
from core.team.workspace import events
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.repositories import mirrors, repo_hooks

WAS_TOLD = "SELECT FROM event WHERE thread = $1 AND kind = 'notice' AND text = $2 LIMIT 1"
EXPLANATION = (
    "Builders would get them, and work goes on without them until you allow it. They run as a builder's commands "
    "do, in the sandbox if there is one. You are asked again when this changes."
)


async def offer_extras(home: Path, source: Source, thread: int) -> None:
    if source.branch:
        await mirrors.refresh_reading_copy(home, source)
    for fault in repo_hooks.faults(home, source):
        if not await fetch(WAS_TOLD, thread, fault):
            await events.emit(thread, "notice", fault)
    text = repo_hooks.present(home, source).text
    if not text or text == source.extras_decided:
        return
    subject = f"{source.id}\n{text}"
    async with changing(source.workspace):
        if text == (await Source.get(source.id)).extras_decided:
            return
        earlier = [ask for ask in await asks.open_in(source.workspace) if ask.kind == "extras"]
        stale = [ask for ask in earlier if ask.subject.startswith(f"{source.id}\n") and ask.subject != subject]
        await asks.withdraw(stale, "they have changed.")
        card = Card(f"Load the hooks and MCP servers of {source.name}?", (ALLOW, DENY), EXPLANATION, code=text)
        await asks.raise_ask(source.workspace, thread, "extras", card, subject=subject)


async def decided(ask: Ask, person: Person) -> None:
    source_id, _, text = ask.subject.partition("\n")
    await (await Source.get(int(source_id))).change(extras_decided=text, extras_allowed=ask.is_yes, extras_tools="")
