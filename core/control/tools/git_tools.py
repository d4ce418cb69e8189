"""Git status, diff and log. What each shows depends on who asks."""

import shlex

from core.base.sandbox import raw_output
from core.base.sandbox.runner import Command
from core.base.system import text_files
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_length import clip
from core.control.tools.tool import Desk, Use
from core.team.workspace import sources
from core.team.workspace.sources import Source
from core.work.checkouts.clones import GIT
from core.work.delivery import changes
from core.work.issues.issues import Issue
from core.work.repositories import mirrors, uncommitted

LONGEST_OUTPUT = 30_000


async def git_status(use: Use, source: str | None = None) -> str:
    """List changed files: of the change that you build or review, or else the person's uncommitted ones."""
    desk, chosen = use.desk, _repository(use.desk, source)
    if desk.kind == "builder":
        return await _in_clone(desk, chosen, f"{GIT} status --short --branch")
    if desk.kind == "reviewer":
        files = await changes.files(desk.machine.settings.home, chosen, (await _own_issue(desk, chosen)).commit)
        return clip("\n".join(f"{file.path} +{file.added} -{file.removed}" for file in files), LONGEST_OUTPUT)
    return clip(await uncommitted.status(_in_git(chosen)), LONGEST_OUTPUT)


async def git_diff(use: Use, path: str = "", source: str | None = None) -> str:
    """The diff of those files, or of one `path`."""
    desk, chosen = use.desk, _repository(use.desk, source)
    if desk.kind == "builder":
        base, scope = (await _own_issue(desk, chosen)).base, shlex.quote(path or ".")
        # New files are staged in a copy of the index, so that they show and the builder's own staging stays as it is.
        script = f"""cp .git/index .git/index.shown; export GIT_INDEX_FILE=.git/index.shown; {GIT} add --all
            {GIT} diff --cached --no-ext-diff --no-textconv {base} -- {scope}; rm .git/index.shown"""
        printed = await raw_output.run(desk.machine.runner, Command(script, desk.views, seconds=60))
        text = text_files.readable_patch(printed.stdout) + printed.stderr
    elif desk.kind == "reviewer":
        text = await changes.patch(desk.machine.settings.home, chosen, (await _own_issue(desk, chosen)).commit, path)
    else:
        text = text_files.readable_patch(await uncommitted.diff(_in_git(chosen), path))
    return clip(well_formed(text), LONGEST_OUTPUT) or "There are no changes."


async def git_log(use: Use, path: str = "", source: str | None = None) -> str:
    """The latest commits of the target branch, or those that touched `path`."""
    mirror = mirrors.mirror_of(use.desk.machine.settings.home, _repository(use.desk, source))
    if not (mirror.path / "objects").is_dir() or not await mirror.resolve(mirrors.TARGET):
        return "There is no history yet."
    log = await mirror.run("log", "-30", "--format=%h %as %an: %s", mirrors.TARGET, "--", *filter(None, [path]))
    return clip(log, LONGEST_OUTPUT) or "No commit touched that path."


def _repository(desk: Desk, name: str | None) -> Source:
    return desk.source if desk.source and not name else sources.choose(desk.sources, name)


def _in_git(source: Source) -> Source:
    if not source.branch:
        raise Refusal(f"{source.name} is a plain folder, in which nothing is committed or uncommitted.")
    return source


async def _own_issue(desk: Desk, source: Source) -> Issue:
    issue = await Issue.get(desk.lease.agent.issue)
    if issue.source != source.id:
        raise Refusal(f"Your issue changes nothing in {source.name}: leave out `source`.")
    return issue


async def _in_clone(desk: Desk, source: Source, script: str) -> str:
    await _own_issue(desk, source)
    return (await desk.machine.runner.run(Command(script, desk.views, seconds=60))).output
