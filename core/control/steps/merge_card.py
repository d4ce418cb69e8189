"""The card on which a person approves a merge."""

from dataclasses import dataclass, replace

from core.base.system.text_length import counted, one_line
from core.control.actions.delivery import merge_all, preview_acts
from core.control.actions.delivery.merge_answer import PUSH
from core.team.agents import escalations
from core.team.messages.cards import Card, Option
from core.team.workspace.sources import Source
from core.work.delivery import changes, issue_price, issue_proofs, protected_paths
from core.work.delivery.changes import FileChange
from core.work.delivery.pulls import Pull
from core.work.issues import page_pictures
from core.work.issues.issues import Issue

MOST_FILES_SHOWN = 8
LONGEST_SUMMARY = 700
LONGEST_TITLE = 60

MERGE = Option("merge", "Merge", "Approved")
AND_PUSH = Option(PUSH, "Merge and push", "Approved, with a push", also_yes=True)
OTHERS = (
    Option("diff", "Diff"),
    Option("changes", "Request changes", "Changes requested", needs_words="What should change?"),
)
OPTIONS = (MERGE, *OTHERS)


@dataclass(frozen=True)
class Opener:
    """In whose name a pull request would be opened, as far as that is known."""

    login: str = "the owner of the token"
    host: str = "its host"
    may_push: bool = True


async def merge_card(issue: Issue, source: Source, files: list[FileChange], reason: str = "") -> Card:
    """A source that was added by its address has no checkout of the user's, so its merges are always pushed."""
    options = (
        (replace(AND_PUSH, key=MERGE.key), *OTHERS)
        if source.cloned
        else (*OPTIONS, *([AND_PUSH] if source.remote else []))
    )
    card = Card(f"Merge {issue.label}?", options, await _text(issue, source, files, reason))
    if _needs_no_look(issue, source, files):
        card = await merge_all.offer_on(card, issue.workspace, _line(issue, source))
    return replace(card, options=(*card.options, *preview_acts.offered(source)))


def _needs_no_look(issue: Issue, source: Source, files: list[FileChange]) -> bool:
    """Whether it is proven, has no warning or pictures, and touches no protected path."""
    lines = [*issue_proofs.alarms(issue), *issue_proofs.findings(issue), issue_proofs.verdict_of_reviewer(issue)]
    return (
        issue_proofs.of(issue).verdict == "proven"
        and not any(line.startswith("⚠️") for line in lines)
        and not _outside_the_part(source, files)
        and not issue.pages
        and not protected_paths.among((file.path for file in files), source.protected)
    )


def _line(issue: Issue, source: Source) -> str:
    pushed = ", with a push" if source.cloned else ""
    return f"#{issue.number} {one_line(issue.title, LONGEST_TITLE)} ({source.name}, {issue.commit[:7]}{pushed})"


async def push_card(issue: Issue, source: Source, files: list[FileChange], pull: Pull, opener: Opener) -> Card:
    later = "Later work on it is pushed with no card. You are asked again to merge."
    if pull.number:
        options = (Option("merge", "Push", "Approved for pushing"), *OTHERS, *preview_acts.offered(source))
        return Card(f"Push {issue.label}?", options, await _text(issue, source, files, f"It goes to {pull.url}", later))
    whose = f"It is opened as {opener.login}, who cannot approve it on {opener.host}: "
    whose += "a required review must be someone else's."
    if not opener.may_push:
        later = "Later work on it is pushed with no card."
        whose = f"{opener.login} cannot push there, so it goes through their fork on {opener.host}, made if need be."
    options = (
        Option("merge", "Open pull request", "Approved for a pull request"),
        *OTHERS,
        *preview_acts.offered(source),
    )
    return Card(f"Open a pull request for {issue.label}?", options, await _text(issue, source, files, later, whose))


async def pull_card(issue: Issue, source: Source, files: list[FileChange], pull: Pull, host: str, failed: str) -> Card:
    """`failed` names checks on the host that it does not require."""
    notes = (
        f"✅ {pull.url} meets {host}'s requirements.",
        f"⚠️ Failed there, but not required: {failed}" if failed else "",
    )
    return Card(
        f"Merge {issue.label}?", (*OPTIONS, *preview_acts.offered(source)), await _text(issue, source, files, *notes)
    )


def with_history(card: Card, issue: Issue, since: list[str]) -> Card:
    """Only an alarm comes before what has happened since the last card."""
    paragraphs = card.text.split("\n\n")
    if since:
        paragraphs.insert(1 if issue_proofs.alarms(issue) else 0, "\n".join(since))
    return replace(card, text="\n\n".join(paragraphs))


async def _text(issue: Issue, source: Source, files: list[FileChange], *notes: str) -> str:
    """What wants a look comes first, then what code knows. Models' words get a line each, so cannot pose as ours."""
    alarms, outside, files = issue_proofs.alarms(issue), _outside_the_part(source, files), changes.as_shown(files)
    more = [f"• and {len(files) - MOST_FILES_SHOWN} more"] if len(files) > MOST_FILES_SHOWN else []
    paragraphs = [
        alarms,
        [
            f"Into {source.destination} of {source.name}: {_count(files)}",
            *issue_proofs.findings(issue),
            *outside,
            *page_pictures.card_lines(issue),
            issue_proofs.verdict_of_reviewer(issue),
            *filter(None, notes),
            *(each.note for each in await escalations.on_issue(issue.id)),
            f"{await issue_price.so_far(issue)}, commit {issue_proofs.of(issue).commit[:7]}",
        ],
        [*map(_file_line, _deleted_first(files)[:MOST_FILES_SHOWN]), *more],
        [f"{'Builder' if issue.builder else 'Summary'}: {one_line(issue.summary or issue.title, LONGEST_SUMMARY)}"],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _outside_the_part(source: Source, files: list[FileChange]) -> list[str]:
    part = source.environment.part
    outside = [file for file in files if part and not file.path.startswith(f"{part}/")]
    if not (outside and source.check.startswith("cd ")):
        return []
    return [f"⚠️ It changes {counted(len(outside), 'file')} outside {one_line(part, 100)}, whose checks these are"]


def _count(files: list[FileChange]) -> str:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    deleted = sum(file.is_deleted for file in files)
    of_them = f" ({deleted} deleted)" if deleted else ""
    return f"{counted(len(files), 'file')}{of_them}, +{added} −{removed}"


def _deleted_first(files: list[FileChange]) -> list[FileChange]:
    return sorted(files, key=lambda file: not file.is_deleted)


def _file_line(file: FileChange) -> str:
    name = file.name if file.name.isprintable() else repr(file.name)
    return f"• {name} deleted" if file.is_deleted else f"• {name} +{file.added} −{file.removed}"
