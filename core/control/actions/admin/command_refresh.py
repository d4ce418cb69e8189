"""A project changes while `up` runs, so its detected commands are looked at again when an issue is begun."""

from core.base.system.refusal import Refusal
from core.control.actions.admin import source_acts
from core.team.workspace import people
from core.team.workspace.sources import Source
from core.work.repositories import mirrors
from core.work.repositories.command_detection import detect


async def refresh(source: Source) -> bool:
    """Whether its commands have changed. A check is never given up here."""
    if source.setup_given and source.check_given:
        return False
    try:
        survey = await source_acts.take_survey(source)
        given_check = source.check if source.check_given else None
        found = detect(source.folder, check=given_check, tracked=survey.tracked, part=source.environment.part)
        setup = source.setup if source.setup_given else found.setup
        is_same = (setup, found.check, found.extras) == (source.setup, source.check, source.environment.extra_checks)
        if is_same or (source.check and not found.check) or not await _shows_its_target(source):
            return False
        saved = await source_acts.configure_source(await people.at_terminal(), source, survey=survey)
    except Refusal:  # the step that follows names what is wrong with the folder
        return False
    return saved.facts.commands != source.commands


async def _shows_its_target(source: Source) -> bool:
    """Commands are read from the user's files, which may be those of another branch, or half edited."""
    if not source.branch:
        return True
    repository = mirrors.users_repository(source)
    if await repository.resolve("HEAD") != await repository.resolve(f"refs/heads/{source.branch}"):
        return False
    return not await repository.run("status", "--porcelain", "--untracked-files=no")
