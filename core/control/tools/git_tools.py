"""Git status, diff and log. What each shows depends on who asks."""

import shlex

from core.base.sandbox import raw_output
from core.base.sandbox.runner import Command
from core.base.system import text_files
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_length import clip
from core.control.tools.tool import ToolUse, TurnContext
from core.team.workspace import sources
from core.team.workspace.sources import Source
from core.work.checkouts.clones import GIT
from core.work.delivery import changes
from core.work.issues.issues import Issue
from core.work.repositories import mirrors, uncommitted

LONGEST_OUTPUT = 30_000


async def git_status(use: ToolUse, source: str | None = None) -> str:
    """List changed files: of the change that you build or review, or else the person's uncommitted ones."""
    context, chosen = use.context, _repository(use.context, source)
    if context.kind == "builder":
        return await _in_clone(context, chosen, f"{GIT} status --short --branch")
    if context.kind == "reviewer":
        files = await changes.files(context.machine.settings.home, chosen, (await _own_issue(context, chosen)).commit)
        lines = (f"{file.name} +{file.added} -{file.removed}" for file in changes.as_shown(files))
        return clip("\n".join(lines), LONGEST_OUTPUT)
    return clip(await uncommitted.status(_in_git(chosen)), LONGEST_OUTPUT)


async def git_diff(use: ToolUse, path: str = "", source: str | None = None) -> str:
    """The diff of those files, or of one `path`."""
    context, chosen = use.context, _repository(use.context, source)
    if context.kind == "builder":
        base, scope = (await _own_issue(context, chosen)).base, shlex.quote(path or ".")
        # New files are staged in a copy of the index, so that they show and the builder's own staging stays as it is.
        script = f"""cp .git/index .git/index.shown; export GIT_INDEX_FILE=.git/index.shown; {GIT} add --all
            {GIT} diff --cached --no-ext-diff --no-textconv {base} -- {scope}; rm .git/index.shown"""
        printed = await raw_output.run(context.machine.runner, Command(script, context.views, seconds=60))
        text = text_files.readable_patch(printed.stdout) + printed.stderr
    elif context.kind == "reviewer":
        commit = (await _own_issue(context, chosen)).commit
        text = await changes.patch(context.machine.settings.home, chosen, commit, path, LONGEST_OUTPUT)
    else:
        text = text_files.readable_patch(await uncommitted.diff(_in_git(chosen), path))
    return clip(well_formed(text), LONGEST_OUTPUT) or "There are no changes."


async def git_log(use: ToolUse, path: str = "", source: str | None = None) -> str:
    """The latest commits of the target branch, or those that touched `path`."""
    mirror = mirrors.mirror_of(use.context.machine.settings.home, _repository(use.context, source))
    if not (mirror.path / "objects").is_dir() or not await mirror.resolve(mirrors.TARGET):
        return "There is no history yet."
    log = await mirror.run("log", "-30", "--format=%h %as %an: %s", mirrors.TARGET, "--", *filter(None, [path]))
    return clip(log, LONGEST_OUTPUT) or "No commit touched that path."


def _repository(context: TurnContext, name: str | None) -> Source:
    return context.source if context.source and not name else sources.choose(context.sources, name)


def _in_git(source: Source) -> Source:
    if not source.branch:
        raise Refusal(f"{source.name} is a plain folder, in which nothing is committed or uncommitted.")
    return source


async def _own_issue(context: TurnContext, source: Source) -> Issue:
    issue = await Issue.get(context.lease.agent.issue)
    if issue.source != source.id:
        raise Refusal(f"Your issue changes nothing in {source.name}: leave out `source`.")
    return issue


async def _in_clone(context: TurnContext, source: Source, script: str) -> str:
    await _own_issue(context, source)
    return (await context.machine.runner.run(Command(script, context.views, seconds=60))).output
