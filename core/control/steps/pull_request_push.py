"""The step "publishing": pushes an issue's work to its pull request, which it opens the first time."""

from contextlib import suppress

from core.base.code_hosts import addresses
from core.base.code_hosts.protocol import CodeHost, PullRequest
from core.base.store.rows import now
from core.base.system.git import GitFailure
from core.base.system.refusal import Refusal
from core.control.actions.lifecycle import rework, stuck_issues
from core.control.steps import merge_finish, pull_request_body
from core.control.steps.stale_guard import unless_moved
from core.team.workspace import events
from core.work.checkouts.clones import Clone
from core.work.delivery import changes, merges, public_text, pulls, pushes
from core.work.delivery.changes import Conflict
from core.work.delivery.pulls import Pull
from core.work.issues import issue_moves, record
from core.work.repositories import remotes

LONGEST_TITLE = 255


async def publish(clone: Clone) -> float | None:
    home, issue, source = clone.machine.settings.home, clone.issue, clone.source
    pull = await pulls.of(issue)
    assert pull and pull.allowed
    async with await pulls.host_of(clone.machine.settings, source) as host:
        # The host is asked before git is run, since its client can tell that we are offline.
        if pull.number and (state := await state_of(host, pull)).state != "open":
            return await at_its_end(clone, host, pull, state)
        needs_fork = not pull.number and (pull.fork or not await host.may_push())
        fork = await _fork(clone, host, pull) if needs_fork else ""
        tip = await pushes.tip_for(home, source, pull)
        head = await pushes.next_head(home, issue, source, pull, tip)
        if isinstance(head, Conflict):
            news = f"Your change conflicts with what has been pushed since, in {', '.join(head.paths[:20])}. "
            async with unless_moved(issue) as issue:
                await rework.send_back(issue, tip, news + rework.CONFLICT_ADVICE.format(commit=issue.commit[:12]))
            return None
        try:
            await pushes.push(home, source, head, pull.branch, pull.fork)
        except GitFailure:
            if pull.number and await pushes.tip_for(home, source, pull) != tip:
                return 0
            raise
        opened = None if pull.number else await _open(clone, host, pull, fork)
    whole, checked = await pushes.as_one_change(home, source, head), await changes.tree_of(home, source, issue.commit)
    if opened:  # whatever has become of the issue meanwhile
        await pull.change(number=opened.number, url=opened.url)
    async with unless_moved(issue) as issue:
        await pull.change(has_others=pull.has_others and not pull.resolves)  # the reviewer has then read all of it
        await pull.change(head=head, head_since=now(), checked=checked, resolves="", merge_on="", waiting_for="")
        await record.add(issue, f"Pushed {head[:10]} to {pull.url}")
        await issue_moves.move(
            issue, "published", base=issue.commit, commit=whole, card_lines=pulls.card_lines(issue, pull)
        )
        if opened:
            await events.emit(issue.thread, "progress", f"{issue.label} is a pull request: {pull.url}", issue=issue.id)
    return None


async def state_of(host: CodeHost, pull: Pull) -> PullRequest:
    """It follows a branch that was renamed there. For one that is gone, Gitea names the request's own ref."""
    state = await host.pull(pull.number)
    if state.branch not in (pull.branch, state.head_ref):
        await pull.change(branch=state.branch)
    return state


async def at_its_end(clone: Clone, host: CodeHost, pull: Pull, state: PullRequest) -> float | None:
    """Its host has it as merged, whoever did that and however, or as closed. Trying again reopens it."""
    home, source = clone.machine.settings.home, clone.source
    if state.state == "merged":
        await pushes.start_of(home, source, None)
        async with unless_moved(clone.issue) as issue:
            if issue.step == "publishing":  # the last work is not in it, and so is kept as a branch
                await issue.change(commit=issue.base)
            await merge_finish.finish(issue, source, state.merge_commit, into=state.target)
        return None
    if pull.is_closed:
        await pushes.restore_branch(home, source, pull)
        await host.set_open(pull.number, is_open=True)
        await pull.change(is_closed=False)
        return 0
    async with unless_moved(clone.issue) as issue:
        await pull.change(is_closed=True, merge_on="", waiting_for="")
        await merges.withdraw_card(issue, "the pull request was closed.")
        await stuck_issues.get_stuck(issue, f"{pull.url} was closed on {host.name}, unmerged. Trying again reopens it.")
    return clone.machine.settings.github_seconds


async def while_stuck(clone: Clone) -> float | None:
    """A closed request may be reopened on its host, and then the card has nothing left to ask."""
    settings, pull = clone.machine.settings, await pulls.of(clone.issue)
    if not (pull and pull.is_closed):
        return None
    with suppress(Refusal):  # the issue has its card already
        async with await pulls.host_of(settings, clone.source) as host:
            state = await host.pull(pull.number)
        if state.state != "closed":
            async with unless_moved(clone.issue) as issue:
                await pull.change(is_closed=False)
                await stuck_issues.try_again(issue, f"the pull request was reopened on {host.name}")
            return 0
    return settings.github_seconds


async def close_if_dropped(clone: Clone) -> str:
    """Returns what to tell of it. The branch stays on its host."""
    pull = await pulls.of(clone.issue)
    if clone.issue.landed or not (pull and pull.number and pull.is_ours) or pull.is_closed:
        return ""
    try:
        async with await pulls.host_of(clone.machine.settings, clone.source) as host:
            await host.set_open(pull.number, is_open=False)
    except Refusal as refusal:
        return f"{pull.url} is still open. {refusal}"
    await pull.change(is_closed=True)
    return f"{pull.url} is closed, and its branch is kept there."


async def _fork(clone: Clone, host: CodeHost, pull: Pull) -> str:
    """Returns its name. A password in the remote's address is not stored."""
    name, remote = await host.fork(), await pulls.remote_of(clone.source)
    location = await pulls.location_of(clone.machine.settings, clone.source)
    assert location
    bare = remotes.without_login(remote) if remote.startswith("http") else remote
    await pull.change(fork=addresses.of_fork(bare, location.repository, name))
    return name


async def _open(clone: Clone, host: CodeHost, pull: Pull, fork: str) -> PullRequest:
    title = (await public_text.for_a_host(clone.issue, clone.issue.title))[:LONGEST_TITLE]
    body = await pull_request_body.first(clone.issue)
    return await host.open_pull(branch=pull.branch, fork=fork, target=clone.source.branch, title=title, body=body)
