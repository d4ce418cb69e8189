"""Who may see a change running before it merges, and the command that runs it."""

from dataclasses import replace

from core.base.system.refusal import Refusal
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Option
from core.team.permissions.rights import as_person
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace
from core.work.issues.issues import Issue

PREVIEW = Option("preview", "Preview")
LONGEST_COMMAND = 10_000


def offered(source: Source) -> tuple[Option, ...]:
    return (PREVIEW,) if source.preview else ()


async def set_command(person: Person, source: Source, command: str | None) -> None:
    """None leaves it as it is. The cards that wait gain or lose their button."""
    if command is None:
        return
    if len(command) > LONGEST_COMMAND or "\0" in command:
        raise Refusal(f"A preview command is plain text, of {LONGEST_COMMAND:,} characters at most.")
    async with as_person(person, source.workspace, "owner"):
        await source.change(preview=command.strip())
        for ask in await asks.open_in(source.workspace):
            if ask.kind == "merge" and (await Issue.get(ask.issue)).source == source.id:
                options = (*(each for each in ask.card.options if each != PREVIEW), *offered(source))
                if options != ask.card.options:
                    await asks.redraw(ask, replace(ask.card, options=options), asks_anew=False)


async def allowed(person: Person, workspace_id: int, ask_id: int) -> tuple[Issue, Ask]:
    """The issue and its open merge card, if the person may preview that card's commit."""
    await people.require(person, await Workspace.get(workspace_id), "member")
    ask = await asks.find(ask_id)
    if ask is None or ask.workspace != workspace_id or ask.kind != "merge":
        raise Refusal(f"There is no merge card {ask_id}.")
    asks.require_open(ask)
    issue = await Issue.get(ask.issue)
    if not (source := await Source.get(issue.source)).preview:
        raise Refusal(f"{source.name} has no preview command: set one with `pocketcrew source set --preview CMD`.")
    return issue, ask
