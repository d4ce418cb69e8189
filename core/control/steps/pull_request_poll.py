"""The step "published": looks at an open pull request for what its builder must hear, and whether it can be merged."""

from contextlib import suppress
from datetime import timedelta

from core.base.code_hosts.protocol import Check, CodeHost, PullRequest, Remark, remarks_of_writers, report_of
from core.base.code_hosts.rest_client import Rejected
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.actions.issues import issue_notes
from core.control.actions.lifecycle import rework
from core.control.steps import approval_step, merge_card, pull_request_body, pull_request_push
from core.control.steps.stale_guard import unless_moved
from core.team.messages import asks
from core.team.permissions import rights
from core.team.workspace import untrusted
from core.work.checkouts.clones import Clone
from core.work.delivery import card_history, changes, check_plans, issue_proofs, merges, public_text, pulls, pushes
from core.work.delivery.pulls import Pull
from core.work.issues import issue_moves, issues, record
from core.work.proof import worker_checks
from core.work.proof.checks import Plan, Result
from core.work.repositories import mirrors

CHECKS_MAY_YET_START = timedelta(seconds=45)
CHECKS_ARE_OVERDUE = timedelta(days=1)
MOST_FAILURES = 3
MOST_REPORTS = 3
LONGEST_NEWS = 20_000
FAILS_HERE = "you: the source's own checks fail on its head"
ELSEWHERE = "you: it now goes into"
EMPTIED = "you: a force push has left nothing in it. Push its commits again, or drop the issue"
REFUSED = "you to merge it there"
QUEUED = "its turn in the merge queue there"
NEW_COMMITS = ("rev-list", "--no-merges", "--right-only", "--cherry-pick")
"""Not those that the host has only rebased."""
NO_CHANGE = "If nothing should change, call submit_work as it is: your summary is then posted there as your answer."


async def look(clone: Clone) -> float | None:
    """Returns when to look again."""
    settings, pull = clone.machine.settings, await pulls.of(clone.issue)
    assert pull
    async with await pulls.host_of(settings, clone.source) as host:
        state = await pull_request_push.state_of(host, pull)
        is_queued = bool(pull.merge_on) and state.state == "open" and await host.is_queued(state)
        if pull.waiting_for == QUEUED and not is_queued:  # it may have merged just now
            state = await host.pull(pull.number)
        if state.state != "open":
            return await pull_request_push.at_its_end(clone, host, pull, state)
        if pull.is_closed:  # somebody has reopened it there
            await pull.change(is_closed=False)
        if await _goes_elsewhere(clone, pull, state):
            return settings.github_seconds
        if pull.reply:
            text = await public_text.for_a_host(clone.issue, f"From the builder agent: {pull.reply}")
            await host.comment(pull.number, text)
            await pull.change(reply="")
        if await _is_proof_of_all(clone):
            await pull_request_body.renew_proof(clone.issue, host, pull, state.body)
        if state.head == pull.head:
            await _wait_no_longer(clone, pull, EMPTIED)
        if state.head != pull.head:
            await _follow_head(clone, pull)
        elif is_queued:
            await _wait(clone, pull, QUEUED)
        elif pull.waiting_for == QUEUED:
            await _leave_to_a_person(clone, pull, f"{host.name} has taken it out of the merge queue")
        elif not await _has_gone_back(clone, host, pull, state):
            await _towards_a_merge(clone, host, pull, state)
    return settings.github_seconds


async def _goes_elsewhere(clone: Clone, pull: Pull, state: PullRequest) -> bool:
    """Its proof and its card are for the source's branch, so it is not merged into another."""
    source = clone.source
    if state.target != source.branch:
        with suppress(Refusal):  # a fetch follows a branch that has been renamed both there and here
            await pushes.fetch(clone.machine.settings.home, source, source.branch)
    if state.target == source.branch:
        await _wait_no_longer(clone, pull, ELSEWHERE)
        return False
    how = f"Point it at {source.branch} again, or merge it there. If {source.branch} was renamed, rename yours too"
    await pull.change(merge_on="")
    await _wait(clone, pull, f"{ELSEWHERE} {state.target}. {how}", needs_a_person=True)
    return True


async def _wait_no_longer(clone: Clone, pull: Pull, what: str) -> None:
    """A flag for that wait goes with it."""
    if pull.waiting_for.startswith(what):
        async with unless_moved(clone.issue) as issue:
            await pull.change(waiting_for="")
            if what in issue.flag:
                await issue.change(flag="")


async def _follow_head(clone: Clone, pull: Pull) -> None:
    """The API may lag behind a push, so git has the last word."""
    home, source = clone.machine.settings.home, clone.source
    mirror, head = mirrors.mirror_of(home, source), await pushes.fetch(home, source, pull.branch, pull.fork)
    if head == pull.head:
        return
    known, tip = pull.head or head, await pushes.fetch(home, source, source.branch)
    if await mirror.contains(tip, head) and not await mirror.contains(head, known):
        await pull.change(merge_on="")
        await _wait(clone, pull, EMPTIED, needs_a_person=True)
        return
    await _wait_no_longer(clone, pull, EMPTIED)
    whole = await pushes.as_one_change(home, source, head)
    has_others = pull.has_others or bool(await mirror.run(*NEW_COMMITS, f"{known}...{head}", f"^{whole}^"))
    async with unless_moved(clone.issue) as issue:
        await merges.withdraw_card(issue, "the pull request has new commits.")
        await record.add(issue, f"{pull.url} is at {head[:10]}.")
        await pull.change(head=head, head_since=now(), merge_on="", waiting_for="", has_others=has_others)
        await issue_moves.move(issue, "published", commit=whole, card_lines=pulls.card_lines(issue, pull))


async def _has_gone_back(clone: Clone, host: CodeHost, pull: Pull, state: PullRequest) -> bool:
    remarks = await remarks_of_writers(host, pull.number)
    if unheard := [each for each in remarks if each.key not in pull.heard and not public_text.is_ours(each.text)]:
        said = clip("\n\n".join(map(_worded, unheard)), LONGEST_NEWS)
        heard = [*pull.heard, *(each.key for each in unheard)]
        await _send_back(clone, pull, f"Collaborators have reviewed {pull.url}:\n\n{said}\n\n{NO_CHANGE}", heard=heard)
    elif await _conflicts(clone, state):
        await _have_it_resolved(clone, pull)
    elif failed := await _own_failures(host, pull, state):
        reports = "\n\n".join([await report_of(host, each) for each in failed[:MOST_REPORTS]])
        news = f"These checks failed on {pull.url}. {untrusted.WARNING}\n{untrusted.marked(reports, LONGEST_NEWS)}"
        await _send_back(clone, pull, f"{news}\n\n{NO_CHANGE}", failed_on=pull.head, failures=pull.failures + 1)
    else:
        return False
    return True


def _worded(remark: Remark) -> str:
    if remark.path:
        return f"{remark.author}, on {remark.path}{f', line {remark.line}' if remark.line else ''}: {remark.text}"
    return f"{remark.author} {'asks for changes' if remark.asks_for_changes else 'says'}: {remark.text}"


async def _conflicts(clone: Clone, state: PullRequest) -> bool:
    if state.readiness != "maybe_conflict":
        return state.readiness == "conflict"
    home, issue, source = clone.machine.settings.home, clone.issue, clone.source
    tip = await pushes.fetch(home, source, source.branch)
    return isinstance(await changes.rebase(home, issue, source, issue.commit, tip), changes.Conflict)


async def _own_failures(host: CodeHost, pull: Pull, state: PullRequest) -> list[Check]:
    """Once all have ended, and less those that fail on the target branch too."""
    found = await host.checks_of(state)
    failed = [each for each in found if each.state == "failed"]
    if not failed or pull.failed_on == pull.head or pull.failures >= MOST_FAILURES or _is_any(found, "pending"):
        return []
    shared = {each.name for each in await host.checks_of(state, on_target=True) if each.state == "failed"}
    return [each for each in failed if each.name not in shared]


async def _send_back(clone: Clone, pull: Pull, news: str, **noted: object) -> None:
    async with unless_moved(clone.issue) as issue:
        await pull.change(merge_on="", waiting_for=pulls.AN_ANSWER if news.endswith(NO_CHANGE) else "", **noted)
        await merges.withdraw_card(issue, "it has gone back to its builder.")
        await rework.send_back(issue, pull.head, news)


async def _have_it_resolved(clone: Clone, pull: Pull) -> None:
    """The clone is moved onto the target branch with all of the request as its change, and that leaves the markers."""
    home, source = clone.machine.settings.home, clone.source
    tip = await pushes.fetch(home, source, source.branch)
    fork = await mirrors.mirror_of(home, source).run("merge-base", pull.head, tip)
    if clone.issue.base != pull.head:  # else what the head has of the target would later pass for a teammate's work
        async with unless_moved(clone.issue) as issue:
            await rework.end_builders_turn(issue)
        await clone.move_onto(pull.head)
    async with unless_moved(clone.issue) as issue:
        await pull.change(resolves=pull.head, merge_on="", waiting_for="")
        await merges.withdraw_card(issue, f"it conflicts with {source.branch}.")
        await issue.change(base=fork)
        advice = rework.CONFLICT_ADVICE.format(commit=issue.commit[:12])
        await rework.send_back(issue, tip, f"{pull.url} conflicts with {source.branch}. {advice}")


async def _towards_a_merge(clone: Clone, host: CodeHost, pull: Pull, state: PullRequest) -> None:
    verdict, found = state.readiness, await host.checks_of(state)
    failed = ", ".join(each.name for each in found if each.state == "failed")[:300]
    if verdict == "behind":
        await host.bring_up_to_date(state)
    elif _is_any(found, "pending") and now() - pull.head_since > CHECKS_ARE_OVERDUE:
        await _wait(clone, pull, "checks that have not ended in a day", needs_a_person=True)
    elif _is_any(found, "pending") or (not found and now() - pull.head_since < CHECKS_MAY_YET_START):
        await _wait(clone, pull, "its checks")
    elif verdict == "ready" and not state.is_draft:
        if pull.merge_on == pull.head:
            await _merge(clone, host, pull, state)
        elif pull.fork and not await host.may_push():
            if await _prove_head(clone, pull):
                await _wait(clone, pull, "a maintainer to merge it")
        else:
            await _offer(clone, pull, host.name, failed)
    elif failed:
        await _wait(
            clone, pull, f"you: {failed} failed, and its builder is not going to mend that", needs_a_person=True
        )
    elif verdict in ("ready", "blocked") and await _prove_head(clone, pull):  # whoever reviews it reads the proof
        what = "the end of its draft" if state.is_draft else f"a review, or what else {host.name} requires"
        await _wait(clone, pull, what)


async def _wait(clone: Clone, pull: Pull, what: str, *, needs_a_person: bool = False) -> None:
    if pull.waiting_for != what:
        async with unless_moved(clone.issue) as issue:
            await pull.change(waiting_for=what)
            await merges.withdraw_card(issue, f"it waits for {what}.")
            if needs_a_person:
                await issue_notes.flag(issue, f"{pull.url} waits for {what}.")
            else:
                await issues.announce(issue)


async def _offer(clone: Clone, pull: Pull, host: str, failed: str) -> None:
    issue, source = clone.issue, clone.source
    if await asks.open_about(issue.workspace, issue.id, "merge") or not await _prove_head(clone, pull):
        return
    files = await changes.files(clone.machine.settings.home, source, issue.commit)
    since = await card_history.since_last_card(clone.machine.settings.home, issue, source)
    async with unless_moved(issue) as issue:
        if not (await Pull.get(pull.id)).merge_on:  # its last card may have been pressed just now
            await pull.change(waiting_for="")
            await approval_step.show(issue, await merge_card.pull_card(issue, source, files, pull, host, failed), since)


async def _prove_head(clone: Clone, pull: Pull) -> bool:
    """The proof has to be of this very head, whoever pushed it, and of all the pushes together. False if it is not."""
    machine, issue, source = clone.machine, clone.issue, clone.source
    if pull.waiting_for.startswith(FAILS_HERE):
        if issue.flag:
            return False
        await pull.change(waiting_for="")  # a person has cleared the flag, and so it is tried again
    tree = await changes.tree_of(machine.settings.home, source, pull.head)
    plan = await check_plans.plan_for(machine, source, issue.commit)
    if (tree, plan.check) == (pull.checked, issue.checked_with) and await _is_proof_of_all(clone):
        return True
    if plan != Plan() and not await rights.for_source_commands(machine, source, issue.thread):
        return False
    context = check_plans.context_for(machine, issue, clone.sources)
    result, proof = await worker_checks.prove(context, pull.head, await _fork(clone), plan)
    if result.failed:
        await _have_it_mended(clone, pull, result)
        return False
    async with unless_moved(issue) as issue:
        await pull.change(checked=tree)
        await issue.change(checked_with=plan.check, proof=proof.dump())
        await record.add(issue, "\n".join(issue_proofs.lines(issue)))
    return True


async def _is_proof_of_all(clone: Clone) -> bool:
    """That of a later push is of that push alone."""
    return issue_proofs.of(clone.issue).base == await _fork(clone)


async def _fork(clone: Clone) -> str:
    return await mirrors.mirror_of(clone.machine.settings.home, clone.source).resolve(f"{clone.issue.commit}^")


async def _have_it_mended(clone: Clone, pull: Pull, result: Result) -> None:
    """A builder is told once for each head, or one that changes nothing would be asked for ever."""
    if result.is_shared:
        await _wait(clone, pull, f"{FAILS_HERE}, and on {clone.source.branch} too", needs_a_person=True)
    elif pull.failed_on == pull.head or pull.failures >= MOST_FAILURES:
        await _wait(clone, pull, f"{FAILS_HERE}, and its builder is not going to mend that", needs_a_person=True)
    else:
        news = f"The checks fail on the head of {pull.url}.\n\n{result.report}\n\n{NO_CHANGE}"
        await _send_back(clone, pull, news, failed_on=pull.head, failures=pull.failures + 1)


async def _merge(clone: Clone, host: CodeHost, pull: Pull, state: PullRequest) -> None:
    """One that the host has refused is tried again when a person clears the flag."""
    if pull.waiting_for.startswith(REFUSED):
        if clone.issue.flag:
            return
        await pull.change(waiting_for="")
    async with unless_moved(clone.issue) as issue:
        if issue.follow_up:
            return
    try:
        outcome = await host.merge(state)
    except Rejected as rejected:
        await _leave_to_a_person(clone, pull, str(rejected))
        return
    if outcome == "queued":
        await _wait(clone, pull, QUEUED)
    elif outcome == "behind":
        await host.bring_up_to_date(state)
    elif outcome == "merged" and (state := await host.pull(pull.number)).state == "merged":
        await pull_request_push.at_its_end(clone, host, pull, state)


async def _leave_to_a_person(clone: Clone, pull: Pull, why: str) -> None:
    what = f"{REFUSED}, or to clear this flag for another try. {why}".removesuffix(".")
    await _wait(clone, pull, what, needs_a_person=True)


def _is_any(found: list[Check], state: str) -> bool:
    return any(each.state == state for each in found)
