"""Adding a source (a repository or a plain folder) to a workspace, changing its settings, and removing it."""

from dataclasses import dataclass, replace
from pathlib import Path

from core.base.sandbox.hosts import valid_rule
from core.base.store.database import transaction
from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.control.actions.admin import workspace_acts
from core.control.actions.delivery import preview_acts
from core.control.actions.lifecycle import dispatch, handover
from core.knowledge import knowledge_jobs
from core.team.messages import asks
from core.team.permissions import rules
from core.team.permissions.rights import as_person
from core.team.workspace import environments, events, sources, threads, workspaces
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.work.delivery import base_cards, base_trials, base_waits, command_menders
from core.work.issues import issues
from core.work.repositories import branch_renames, mirrors, remotes, repository_moves, source_inspection
from core.work.repositories.command_detection import detect
from core.work.repositories.preview_detection import detect_preview

FOLDER_IS_UNTOUCHED = "Its folder is untouched."


@dataclass(frozen=True)
class Survey:
    """What git says of a source's folder."""

    tracked: frozenset[str] | None
    remote: str
    has_lost_its_branch: bool = False


async def adopt_folder(
    person: Person, home: Path, folder: Path, workspace_name: str | None, *, setup: str | None, check: str | None
) -> Source:
    """The source at `folder`. A new one joins the named workspace, or else gets a workspace of its own."""
    found = await source_inspection.inspect(home, folder)
    known = await workspaces.every()
    named = [each for each in known if workspace_name is None or each.name.casefold() == workspace_name.casefold()]
    await follow_move(person, home, found, [each.id for each in named])
    source = next(iter([s for each in named for s in await sources.of(each.id) if s.folder == found.folder]), None)
    survey = await take_survey(source if source and source.branch else found)
    async with transaction():
        if source is None:
            name = workspace_name or workspaces.name_from(found.folder.name, [each.name for each in known])
            if workspace_name and named:
                workspace = named[0]
            else:
                workspace = (await workspace_acts.create_workspace(person, name)).facts
            source = (await add_source(person, workspace.id, found)).facts
        elif found.branch and not source.branch:  # the plain folder has become a repository
            await source.change(branch=found.branch)
        await source.change(environment_data=replace(source.environment, part=found.part).dump())
        return (await configure_source(person, source, survey=survey, setup=setup, check=check)).facts


async def follow_move(
    person: Person, home: Path, found: source_inspection.Found, workspace_ids: list[int]
) -> ActResult[Source] | None:
    """If the folder that is being added is where a source's repository has gone, the source goes on there."""
    present = [source for each in workspace_ids for source in await sources.of(each)]
    source = await repository_moves.source_moved_to(home, found, present)
    if source is None:
        return None
    news = f"{source.name} has moved to {found.folder}, and keeps its settings and issues."
    async with as_person(person, source.workspace, "owner"):
        await source.change(path=str(found.folder))
        await events.emit(await threads.home(source.workspace), "progress", news)
        await knowledge_jobs.sources_changed(source.workspace)
        await dispatch.nudge_source(source)
    return ActResult(source, news)


async def add_source(
    person: Person, workspace_id: int, found: source_inspection.Found, name: str | None = None
) -> ActResult[Source]:
    async with as_person(person, workspace_id, "owner") as workspace:
        present = await sources.of(workspace_id)
        taken = [source.name for source in present]
        name = workspaces.valid_name(name) if name else workspaces.name_from(found.folder.name, taken)
        for source in present:
            if source.folder == found.folder or source.name.casefold() == name.casefold():
                raise Refusal(f"{workspace.name} already has the source {source.name}, at {source.path}.")
        await knowledge_jobs.sources_changed(workspace_id)
        source = await Source.add(
            workspace=workspace_id,
            name=name,
            path=str(found.folder),
            branch=found.branch,
            cloned=found.is_cloned,
            environment_data=environments.Environment(part=found.part).dump(),
        )
    return ActResult(source, f"Added the source {source.name}.")


async def take_survey(of: Source | source_inspection.Found, new_branch: str | None = None) -> Survey:
    new_branch = _valid_branch(of, new_branch)
    if new_branch and not of.branch:
        raise Refusal(f"{of.folder} is not a git repository, so it has no branch.")
    if not of.branch:
        return Survey(None, "")
    if new_branch:
        await source_inspection.require_branch(of.folder, new_branch)
    repository = mirrors.users_repository(of) if isinstance(of, Source) else Repository(of.folder, users_own=True)
    tracked = await repository.names("ls-files", "-z")
    is_lost = bool(new_branch) and not await repository.resolve(f"refs/heads/{of.branch}")
    return Survey(frozenset(tracked), await remotes.usual(of.folder, new_branch or of.branch), is_lost)


async def configure_source(
    person: Person,
    source: Source,
    *,
    survey: Survey | None = None,
    setup: str | None = None,
    check: str | None = None,
    branch: str | None = None,
    preview: str | None = None,
    hosts: list[str] | None = None,
    **environment: object,
) -> ActResult[Source]:
    """Set what is given, and detect afresh each command that no person has set.

    `environment` is as for `Environment.changed`, and `hosts` replaces those that are allowed for the source.
    Inside a transaction, pass the `survey` that was taken before it.
    """
    for command in map(str, (setup, check, environment.get("teardown"))):
        if len(command) > preview_acts.LONGEST_COMMAND or "\0" in command:
            raise Refusal(f"A command is plain text, of {preview_acts.LONGEST_COMMAND:,} characters at most.")
    branch = _valid_branch(source, branch)
    survey = survey or await take_survey(source, branch)
    async with as_person(person, source.workspace, "owner"):
        source = await Source.get(source.id)
        if branch and branch != source.branch:
            await _retarget(source, branch, is_forced=survey.has_lost_its_branch)
        before, earlier_environment = source.commands, source.environment
        if preview is not None:
            await source.change(preview_given=True)
        elif not source.preview_given:
            preview = detect_preview(source.folder, survey.tracked, source.environment.part)
        await preview_acts.set_command(person, source, preview)
        setup = source.setup if setup is None and source.setup_given else setup
        check = source.check if check is None and source.check_given else check
        detected = detect(source.folder, check=check, tracked=survey.tracked, part=source.environment.part)
        if source.check and check is None and not detected.check:
            await _tell_of_lost_check(source)
        changed = source.environment.changed(environment)
        await source.change(
            setup=detected.setup if setup is None else setup.strip(),
            check=detected.check if check is None else check.strip(),
            setup_given=setup is not None,
            check_given=check is not None,
            remote=survey.remote,
            environment_data=replace(changed, extra_checks=detected.extras, only_in_ci=detected.not_run).dump(),
        )
        if hosts is not None:
            await _allow_only(person, source, hosts)
        has_changed = (source.commands, source.environment) != (before, earlier_environment) or bool(branch)
        has_failed = bool(await base_cards.open_for(source) or await command_menders.at_work_on(source))
        waiting = await base_waits.waiting_on(source)
        if waiting and (has_changed or hosts is not None):
            await base_waits.release(source, waiting, "the source's settings have changed.")
            await dispatch.nudge_source(source)
        if has_changed:
            await _call_off_mending(source, "the source's settings have changed.")
            await base_trials.request(source, is_awaited=has_failed)
        if source.commands != before:
            await _ask_afresh(source)
        if source.commands != before or branch:
            await knowledge_jobs.sources_changed(source.workspace)
    return ActResult(source, f"Saved the settings of {source.name}.")


async def _call_off_mending(source: Source, why: str) -> None:
    await base_waits.withdraw_cards(source, why)
    for mender in await command_menders.at_work_on(source):
        await handover.retire(mender, why)


def _valid_branch(of: Source | source_inspection.Found, branch: str | None) -> str | None:
    if branch is not None and of.branch and not branch.strip():
        raise Refusal(f"Changes need a branch to land on: name one, such as {of.branch}.")
    return branch and branch.strip()


async def _retarget(source: Source, branch: str, *, is_forced: bool) -> None:
    """Open issues were begun for the old branch, so they go along only when it is gone."""
    if not is_forced:
        await _require_unused(source)
    old = source.branch
    await source.change(branch=branch)
    await branch_renames.rename_on_cards(source, old, asks_anew=True)
    await dispatch.nudge_source(source)


async def _tell_of_lost_check(source: Source) -> None:
    news = (
        f"⚠️ {source.name} has lost its check: it was `{one_line(source.check, 200)}`, and its files now name none. "
        "Until they do, or `pocketcrew source set --check` names one, changes are not tested, and each gets a card."
    )
    await events.emit(await threads.home(source.workspace), "notice", news)


async def remove_source(person: Person, source: Source) -> ActResult[None]:
    async with as_person(person, source.workspace, "owner"):
        await _require_unused(source)
        await source.change(removed=True)
        await _call_off_mending(source, "the source has been removed.")
        await base_trials.cancel(source)
        await knowledge_jobs.sources_changed(source.workspace)
    return ActResult(None, f"Removed {source.name}. {FOLDER_IS_UNTOUCHED}")


async def _allow_only(person: Person, source: Source, hosts: list[str]) -> None:
    wanted = [valid_rule(host) for host in environments.lines(hosts)]
    for rule in await rules.hosts_of(source):
        if rule.command not in wanted:
            await rule.remove()
    for host in wanted:
        await rules.add(source.workspace, host, person, kind="host", source=source.id)


async def _ask_afresh(source: Source) -> None:
    stale = [ask for ask in await asks.open_in(source.workspace) if ask.kind == "commands"]
    await asks.withdraw(
        [ask for ask in stale if ask.subject.startswith(f"{source.id}\n")], "the commands have changed."
    )
    await dispatch.nudge_source(source)


async def _require_unused(source: Source) -> None:
    if using := [f"#{issue.number}" for issue in await issues.open_in(source.workspace) if issue.source == source.id]:
        raise Refusal(
            f"{source.name} has open issues ({one_line(', '.join(using), 200)}): finish or cancel them first."
        )
