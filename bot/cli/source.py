"""`source`."""

from collections.abc import Callable
from typing import Any

import click

from bot.cli.common.session import Session, with_session
from core.base.store.database import transaction
from core.base.system.text_lists import some_of
from core.control.actions.admin import source_acts
from core.control.actions.delivery import merge_policy
from core.control.actions.delivery.merge_policy import POLICIES, Delivery
from core.control.reports import source_reports
from core.team.workspace import sources
from core.team.workspace.environments import Environment
from core.team.workspace.sources import Source
from core.work.repositories import source_inspection

CHECK = click.option("--check", metavar="CMD", help='The command that must pass before a merge; "" for none.')
SETUP = click.option("--setup", metavar="CMD", help='The command that installs what it needs; "" for none.')
BRANCH = click.option("--branch", metavar="NAME", help="The branch that changes land on.")
LISTS = {
    "files": ("--copy", "PATTERN", "Untracked files to copy into each clone, such as .env."),
    "variables": ("--env", "NAME=VALUE", "A variable for commands; it may use $CREW_NAME and $CREW_PORT."),
    "ports": ("--port", "PORT", "A port of this machine that commands may reach."),
    "hosts": ("--host", "HOST", "A host that commands and checks may reach."),
    "path_checks": ("--check-for", "PATH=CMD", "The check for changes to those files, in place of the usual one."),
}
DETECTED = ("extra_checks", "only_in_ci", "part")
SWITCHES = {
    "one_at_a_time": ("--one-at-a-time/--side-by-side", "Whether the checks of two changes take turns."),
    "commit_hooks": ("--commit-hooks/--no-commit-hooks", "Whether changes must pass your git's commit hooks."),
    "squash": ("--squash/--no-squash", "Whether a change lands as one commit."),
}


def environment_options(command: Callable[..., Any]) -> Callable[..., Any]:
    def listed(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
        return list(given) or None

    again = 'Repeat it for more; they replace the earlier ones, and "" leaves none.'
    options = [
        click.option("--preview", metavar="CMD", help='The command that serves the app on $PORT; "" for none.'),
        click.option("--teardown", metavar="CMD", help="The command that undoes set-up before a clone is removed."),
        click.option(
            "--junit", metavar="PATH", help='The JUnit file that the check writes, or a pattern; "" for none.'
        ),
        *(
            click.option(flag, name, metavar=form, multiple=True, callback=listed, help=f"{text} {again}")
            for name, (flag, form, text) in LISTS.items()
        ),
        *(click.option(flags, name, default=None, help=text) for name, (flags, text) in SWITCHES.items()),
        click.option("--branch-prefix", metavar="TEXT", help="What the names of issues' branches begin with."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group()
def source() -> None:
    """The repositories and folders of a workspace."""


@source.command("list")
@with_session
async def list_sources(session: Session) -> None:
    """List the sources, with their commands."""
    present = await sources.of((await session.workspace()).id)
    shown = [await _shown(each) for each in present]
    session.say("\n".join(text for text, _ in shown) or "There are no sources.", [row for _, row in shown])


@source.command("show")
@click.argument("name", required=False)
@with_session
async def show_source(session: Session, name: str | None) -> None:
    """Show one source, with its commands and settings."""
    session.say(*await _shown(sources.choose(await sources.of((await session.workspace()).id), name)))


@source.command("add")
@click.argument("folder")
@click.option("--name", help="What agents call it; the folder's name if not given.")
@CHECK
@SETUP
@BRANCH
@environment_options
@with_session
async def add_source(session: Session, folder: str, name: str | None, **given: Any) -> None:
    """Add a git repository by its folder or address, or a plain folder. Commands that are not given are detected."""
    workspace, found = await session.workspace(), await source_inspection.locate(session.settings.home, folder)
    survey = await source_acts.take_survey(found, given["branch"])
    moved = (
        None if name else await source_acts.follow_move(session.person, session.settings.home, found, [workspace.id])
    )
    async with transaction():
        added = moved or await source_acts.add_source(session.person, workspace.id, found, name)
        configured = await source_acts.configure_source(session.person, added.facts, survey=survey, **given)
    await _tell(session, added.sentence, configured.facts)


@source.command("set")
@click.argument("name", required=False)
@CHECK
@SETUP
@BRANCH
@environment_options
@with_session
async def set_source(session: Session, name: str | None, **given: Any) -> None:
    """Set a source's commands, branch, environment or habits."""
    chosen = sources.choose(await sources.of((await session.workspace()).id), name)
    changed = await source_acts.configure_source(session.person, chosen, **given)
    await _tell(session, changed.sentence, changed.facts)


@source.command("remove")
@click.argument("name")
@with_session
async def remove_source(session: Session, name: str) -> None:
    """Take a source out of its workspace. Its folder is not touched."""
    chosen = sources.choose(await sources.of((await session.workspace()).id), name)
    session.say((await source_acts.remove_source(session.person, chosen)).sentence)


@source.command("delivery")
@click.argument("name", required=False)
@click.option("--policy", metavar="POLICY", help="ask, proven, auto or pull_request.")
@click.option("--protected", metavar="PATHS", help="What `auto` asks for beside the usual, such as migrations,*.lock.")
@click.option("--label", metavar="LABEL", help='Issues on its host that get it are taken on; "" for none.')
@click.option("--post-reviews/--ask-to-post", default=None, help="Post reviews of pull requests with no card.")
@with_session
async def delivery(session: Session, name: str | None, **given: Any) -> None:
    """Show or set how a source's changes are delivered."""
    chosen = sources.choose(await sources.of((await session.workspace()).id), name)
    done = await merge_policy.set_delivery(session.person, session.settings, chosen, Delivery(**given))
    now = done.facts
    facts = {"policy": now.policy, "protected": merge_policy.protected_in(now), "label": now.label}
    session.say(done.sentence, facts | {"post_reviews": bool(now.reviews_by)})


def describe(each: Source) -> str:
    if not each.folder.is_dir():
        way_on = "Put it back, give its new place to `pocketcrew source add`, or run `pocketcrew source remove`."
        return f"  {each.name}: the folder {each.path} is missing. {way_on}"
    environment = each.environment
    no_check = "none found, so cards will say “no checks”. Set one with `pocketcrew source set --check CMD`."
    lines = [
        f"  {each.name}: {each.path}, merging into {each.branch or 'the folder, which has no git'}",
        f"works on its folder {environment.part}" if environment.part else "",
        f"set-up: {each.setup or 'none'}",
        f"check:  {each.check or ('none' if each.check_given else no_check)}",
        *(f"{kind + ':':7} {command}" for kind, command in environment.extra_checks.items()),
        f"only your CI runs: {some_of(environment.only_in_ci, 6)}" if environment.only_in_ci else "",
        f"preview: {each.preview}" if each.preview else "",
        f"delivery: {POLICIES[each.policy]}" if each.policy != "ask" else "",
    ]
    return "\n    ".join(filter(None, lines))


async def _tell(session: Session, sentence: str, changed: Source) -> None:
    text, row = await _shown(changed)
    session.say(f"{sentence}\n{text}", row)


async def _shown(each: Source) -> tuple[str, dict[str, object]]:
    settings, usual = await source_reports.settings(each, with_values=False), vars(Environment())
    lines = [
        f"    {name.replace('_', ' ')}: {_in_words(value)}"
        for name, value in settings.items()
        if name not in DETECTED and (value if name in LISTS else value != usual[name])
    ]
    return "\n".join([describe(each), *lines]), _row(each) | settings


def _in_words(value: list[str] | bool | str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "; ".join(value) if isinstance(value, list) else value


def _row(each: Source) -> dict[str, object]:
    return {
        "name": each.name,
        "path": each.path,
        "branch": each.branch or None,
        "setup": each.setup,
        "check": each.check,
        "preview": each.preview,
    }
