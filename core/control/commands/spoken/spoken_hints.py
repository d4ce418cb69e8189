"""What to expect in a person's speech: the project's words, and their language."""

import itertools
import logging
from collections.abc import Sequence
from pathlib import Path

from core.base.speech.transcriber import Hints
from core.base.system.refusal import Refusal
from core.control.commands.spoken.spoken_parser import Names
from core.team.agents import agents
from core.team.workspace import people, sources, voice_choices
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace
from core.work.repositories import identifiers

log = logging.getLogger(__name__)

MOST_NAMES = 10
TRANSCRIBED = "Transcribed from speech, so some words may be misheard."


async def names_for(person: Person, workspace: Workspace) -> Names:
    agent_names = [agent.name for agent in await agents.active(workspace.id)]
    return Names(agent_names, [each.name for each in await people.workspaces_of(person)], workspace.paused)


async def hints_for(person: Person, workspace: Workspace, home: Path) -> Hints:
    choice, ranked = await voice_choices.of(person.id), []
    for source in await sources.of(workspace.id):
        try:
            ranked.append(await identifiers.common_in(home, source))
        except Refusal as refusal:  # a source in trouble is no reason not to listen
            log.info("%s gives no hints: %s", source.name, refusal)
    common = [name for rank in itertools.zip_longest(*ranked) for name in rank if name]
    hints = hints_from(await names_for(person, workspace), common)
    return Hints(hints.names, hints.phrases, choice.language if choice.language_fixed else "", choice.language)


def hints_from(names: Names, common: Sequence[str] = ()) -> Hints:
    """Too long a hint loses its start, so what matters least comes first."""
    agents = [name.replace("-", " ") for name in names.agents[-MOST_NAMES:]]
    listed = [*reversed(common[: identifiers.MOST_NAMES]), *names.workspaces[:MOST_NAMES], *agents]
    somebody, somewhere = (agents or ["builder 1"])[-1], (names.workspaces or ["shop"])[0]
    phrases = (
        "Status. What needs me? Pause. Resume. Approve. Deny. Digest. Option two. "
        f"Switch to {somewhere}. Stop {somebody}. Tell {somebody} to go on."
    )
    return Hints(f"{', '.join(listed)}." if listed else "", phrases)
