"""Lists the operator's own conversations with Claude Code and Codex, and makes one of them an issue."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from core.base.engines.user_sessions import session_list, slash_command
from core.base.engines.user_sessions.transcript import Passage, Transcript, UserSession
from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.base.system.text_length import clip, counted, one_line
from core.control.actions.act_result import ActResult
from core.control.actions.authority import as_boss
from core.control.actions.issues import issue_assign
from core.team.workspace.people import NotAllowed, Person
from core.team.workspace.sources import Source
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace
from core.work.checkouts import takeover_checkouts, uncommitted_work, users_checkouts
from core.work.checkouts.users_checkouts import UsersCheckout
from core.work.delivery import adopted_sessions, changes, takeovers
from core.work.delivery.adopted_sessions import PASSAGES, AdoptedSession
from core.work.delivery.takeovers import Handwork
from core.work.issues import issue_moves, issues
from core.work.issues.fields import valid_text
from core.work.issues.issues import Issue
from core.work.repositories import mirrors, tree_rules

LAST = "last"
SHORTEST_ID = 4
LONGEST_TITLE = 72
LONGEST_DESCRIPTION = 2_000
GO_ON = "Go on from where that conversation stopped, and finish what was asked for in it."
ADD_A_SOURCE = "`pocketcrew source add` makes a folder a source."
NONE_IN_A_SOURCE = f"There is no conversation of Claude Code or Codex in a source's folder. {ADD_A_SOURCE}"
WITHHELD = "[Left out, since it may show a file that git ignores.]"


@dataclass(frozen=True)
class Found:
    session: UserSession
    checkout: UsersCheckout


@dataclass(frozen=True)
class _Copy:
    passages: list[Passage]
    base: str
    head: str
    branch: str = ""
    uncommitted: int = 0


def require_operator(person: Person) -> None:
    if not person.operator:
        raise NotAllowed("The conversations on pocketcrew's machine are only for whoever runs it.")


async def recent(person: Person, sources: list[Source], most: int) -> list[Found]:
    require_operator(person)
    return await outside(_search, sources, "", most)


async def find(person: Person, sources: list[Source], wanted: str, near: Path | None = None) -> Found:
    """By the start or the end of its id. The `last` is that of the checkout `near`, if it has any."""
    require_operator(person)
    is_last = wanted.lower() == LAST
    if not is_last and len(wanted) < SHORTEST_ID:
        raise Refusal(f"Name a conversation by {SHORTEST_ID} or more characters of its id, or as `{LAST}`.")
    found = await outside(_search, sources, "" if is_last else wanted, 1 if is_last else 2, near if is_last else None)
    if not found:
        raise Refusal(NONE_IN_A_SOURCE if is_last else await outside(_why_not_found, wanted))
    if len(found) > 1:
        raise Refusal(f"Several conversations fit {wanted}: give more of the id, as in {found[0].session.id}.")
    return found[0]


async def adopt(
    settings: Settings, person: Person, thread: Thread, found: Found, *, title: str = "", wish: str = ""
) -> ActResult[Issue]:
    """A builder goes on from copies of the conversation and of its work. The user's own stay as they are."""
    require_operator(person)
    session, source = found.session, found.checkout.source
    title = title.strip() or one_line(session.first_words.partition("\n")[0], LONGEST_TITLE)
    wish = valid_text(wish.replace(slash_command.PLACEHOLDER, "").strip(), "A task")
    await _require_no_twin(found)
    copy = await outside(_copy, settings.home, found, title)
    async with as_boss(person, source.workspace, "approver", settings) as boss:
        own_branch = "" if copy.branch == source.branch else copy.branch
        await _require_no_twin(found, own_branch)
        began = f"{person.name} began this in a conversation with {session.program}, which opened with:"
        description = f"{began}\n\n{clip(session.first_words, LONGEST_DESCRIPTION)}"
        issue = await issues.add(boss.top, thread.id, title, description, source)
        work = {"base": copy.base, "head": copy.head, "branch": own_branch, "wish": wish or GO_ON}
        await Handwork.add(issue=issue.id, person=person.id, **work)
        passages = PASSAGES.dump_json(copy.passages).decode()
        await AdoptedSession.add(issue=issue.id, program=session.program, session=session.id, passages=passages)
        await issue_moves.move(issue, "receiving")
        await issue_assign.assign(boss, issue, "builder")
    taken = f"the branch {copy.branch}" if copy.branch else "its files"
    if copy.uncommitted:
        taken += f" with {counted(copy.uncommitted, 'uncommitted file')}"
    lines = [
        f"A builder goes on with {issue.label}",
        f"It has copies of the conversation and of {taken}. Yours stay as they are.",
    ]
    workspace = await Workspace.get(source.workspace)
    if workspace.paused:
        lines.append(f"{workspace.name} is paused, so it starts when you resume.")
    return ActResult(issue, "\n".join(lines))


async def _why_not_found(part_of_id: str) -> str:
    elsewhere = await asyncio.to_thread(next, session_list.newest_first(lambda _: True, part_of_id), None)
    if elsewhere:
        return f"That conversation was held in {elsewhere.folder}, which is in none of these sources. {ADD_A_SOURCE}"
    return (
        f"There is no conversation {part_of_id[:40]}, or nothing has been said in it yet. `pocketcrew sessions` lists "
        'those that can be handed over, and `pocketcrew say "…"` asks for new work.'
    )


async def _require_no_twin(found: Found, branch: str = "") -> None:
    source = found.checkout.source
    twin = await adopted_sessions.latest_issue(source.workspace, found.session.id)
    if twin and not twin.is_closed:
        raise Refusal(f"That conversation is with the team already, as {twin.label}. To begin anew, cancel that first.")
    if branch and (twin := await takeovers.adopting(source.workspace, source.id, branch)):
        raise Refusal(f"{branch} is with #{twin.number} already: `take` and `give` add to it, or cancel it first.")


async def _search(sources: list[Source], part_of_id: str, most: int, near: Path | None = None) -> list[Found]:
    checkouts: list[UsersCheckout] = []
    for source in sources:
        with suppress(Refusal):  # one that has been moved away hides no other
            checkouts += await users_checkouts.of(source)

    def within(wanted: list[UsersCheckout]) -> list[Found]:
        sessions = session_list.newest_first(lambda at: users_checkouts.holding(checkouts, at) in wanted, part_of_id)
        placed = ((each, users_checkouts.holding(checkouts, each.folder)) for each in islice(sessions, most))
        return [Found(session, checkout) for session, checkout in placed if checkout]

    here = users_checkouts.holding(checkouts, near) if near else None
    nearest = await asyncio.to_thread(within, [here]) if here else []
    return nearest or await asyncio.to_thread(within, checkouts)


async def _copy(home: Path, found: Found, title: str) -> _Copy:
    source, transcript = found.checkout.source, await asyncio.to_thread(session_list.read, found.session)
    if not source.branch:
        tip = await mirrors.sync(home, source)
        return _Copy(_fit_to_pass_on(transcript, source.folder, {".env"}), tip, tip)
    checkouts = await users_checkouts.of(source)
    checkout = users_checkouts.holding(checkouts, transcript.folder) or found.checkout
    passages = _fit_to_pass_on(transcript, checkout.folder, await uncommitted_work.ignored_names(checkout.repository))
    if left := await _branch_left(checkout, transcript.branch):
        if not (elsewhere := [each for each in checkouts if each.branch == transcript.branch]):
            base = await takeover_checkouts.bring(home, source, checkout.repository, left)
            return _Copy(passages, base, left, transcript.branch)
        checkout = elsewhere[0]
    theirs, mirror = checkout.repository, mirrors.mirror_of(home, source)
    if not (head := await theirs.resolve("HEAD")):
        raise Refusal(f"{checkout.folder} is on a branch with no commit yet: make one first.")
    edits = await uncommitted_work.edits_in(theirs)
    base = await takeover_checkouts.bring(home, source, theirs, head)
    head = await uncommitted_work.copy_to(mirror, theirs, head, edits, title)
    await tree_rules.require_sound(mirror, base, await changes.tree_of(home, source, head))
    return _Copy(passages, base, head, checkout.branch, len(edits.paths))


async def _branch_left(checkout: UsersCheckout, branch: str) -> str:
    """The tip of the conversation's branch, if the checkout has since gone on to another, which lacks its commits."""
    theirs = checkout.repository
    if branch in ("", checkout.branch, checkout.source.branch):
        return ""
    tip = await theirs.resolve(f"refs/heads/{branch}")
    return tip if tip and not await theirs.contains("HEAD", tip) else ""


def _fit_to_pass_on(transcript: Transcript, folder: Path, ignored: set[str]) -> list[Passage]:
    """With paths that hold in a clone too, and without what a call may have shown of an ignored file."""

    def relative(text: str) -> str:
        return text.replace(f"{folder}/", "")

    fit = []
    for passage in transcript.passages:
        text, result = relative(passage.text), relative(passage.result)
        if passage.kind == "call" and not ignored.isdisjoint(re.findall(r"[\w.+-]+", text.replace("\\n", " "))):
            text, result = text.partition(" ")[0], WITHHELD
        fit.append(replace(passage, text=text, result=result))
    return fit
