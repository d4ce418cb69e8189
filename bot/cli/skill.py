"""`skill`."""

from pathlib import Path

import click

from bot.cli.common.session import Session, hint_to_start_up, with_session
from core.control.actions.knowledge import knowledge_export, skill_acts, skill_proposals
from core.knowledge import skills


@click.group()
def skill() -> None:
    """Ways of doing a recurring job. A scout proposes one, and a person approves it."""


@skill.command("list")
@with_session
async def list_skills(session: Session) -> None:
    """List the approved skills, with their steps."""
    found = await skills.of((await session.workspace()).id)
    session.say(
        "\n\n".join(f"{each.name}: {each.description}\n{each.steps}" for each in found) or skill_acts.NO_SKILLS,
        [{"name": each.name, "description": each.description, "steps": each.steps} for each in found],
    )


@skill.command()
@with_session
async def propose(session: Session) -> None:
    """Have a scout propose skills from the last seven days, as /improve does."""
    started = await skill_proposals.improve(session.person, await session.thread())
    session.say(started.sentence + await hint_to_start_up())


@skill.command()
@click.argument("name")
@with_session
async def remove(session: Session, name: str) -> None:
    """Stop offering a skill."""
    done = await skill_proposals.remove_skill(session.person, (await session.workspace()).id, name)
    session.say(done.sentence)


@skill.command()
@click.argument("name")
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@with_session
async def export(session: Session, name: str, folder: Path | None) -> None:
    """Write a skill as a slash command of Claude Code, in FOLDER or else in ~/.claude/commands."""
    file = await knowledge_export.export_skill(
        session.person, await session.workspace(), session.settings.home, name, folder
    )
    session.say(f"Wrote {file}. In Claude Code it is /{file.stem}.", {"path": str(file)})
