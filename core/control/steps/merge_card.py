"""The card on which a person approves a merge."""

from dataclasses import replace

from core.base.system.text_length import one_line
from core.control.actions.delivery import preview_acts
from core.control.actions.delivery.merge_answer import PUSH
from core.team.messages.cards import Card, Option
from core.team.workspace.sources import Source
from core.work.delivery.changes import FileChange
from core.work.delivery.checks import checks_line
from core.work.delivery.pulls import Pull
from core.work.issues.issues import Issue

MOST_FILES_SHOWN = 8
LONGEST_SUMMARY = 700
LONGEST_VERDICT = 400

MERGE = Option("merge", "Merge", "Approved")
AND_PUSH = Option(PUSH, "Merge and push", "Approved, with a push", also_yes=True)
OTHERS = (
    Option("diff", "Diff"),
    Option("changes", "Request changes", "Changes requested", needs_words="What should change?"),
)
OPTIONS = (MERGE, *OTHERS)


def merge_card(issue: Issue, source: Source, files: list[FileChange], reason: str = "") -> Card:
    """A source that was added by its address has no checkout of the user's, so its merges are always pushed."""
    options = (
        (replace(AND_PUSH, key=MERGE.key), *OTHERS)
        if source.cloned
        else (*OPTIONS, *([AND_PUSH] if source.remote else []))
    )
    return Card(f"Merge {issue.label}?", (*options, *preview_acts.offered(source)), _text(issue, source, files, reason))


def push_card(issue: Issue, source: Source, files: list[FileChange], pull: Pull, login: str) -> Card:
    """`login` is whose name the request would be opened in, if that is known."""
    later = "Later work on it is pushed with no card. You are asked again to merge."
    if pull.number:
        options = (Option("merge", "Push", "Approved for pushing"), *OTHERS, *preview_acts.offered(source))
        return Card(f"Push {issue.label}?", options, _text(issue, source, files, f"It goes to {pull.url}", later))
    whose = f"It is opened as {login or 'the owner of the token'}, who cannot approve it on GitHub: "
    whose += "a required review must be someone else's."
    options = (
        Option("merge", "Open pull request", "Approved for a pull request"),
        *OTHERS,
        *preview_acts.offered(source),
    )
    return Card(f"Open a pull request for {issue.label}?", options, _text(issue, source, files, later, whose))


def pull_card(issue: Issue, source: Source, files: list[FileChange], pull: Pull, failed: str) -> Card:
    """`failed` names checks on GitHub that it does not require."""
    notes = (
        f"✅ {pull.url} meets GitHub's requirements.",
        f"⚠️ Failed there, but not required: {failed}" if failed else "",
    )
    return Card(f"Merge {issue.label}?", (*OPTIONS, *preview_acts.offered(source)), _text(issue, source, files, *notes))


def _text(issue: Issue, source: Source, files: list[FileChange], *notes: str) -> str:
    """What code knows comes first. Models' words come last and on one line each, so they cannot pose as ours."""
    listed = [f"• {file.path!r}" if "\n" in file.path else f"• {file.path}" for file in files[:MOST_FILES_SHOWN]]
    lines = [
        f"Into {source.destination} of {source.name}: {_count(files)}",
        *(f"{name} +{file.added} −{file.removed}" for name, file in zip(listed, files, strict=False)),
        *([f"• and {len(files) - MOST_FILES_SHOWN} more"] if len(files) > MOST_FILES_SHOWN else []),
        "",
        f"{'✅' if issue.checked_with else '⚠️'} {checks_line(issue)}",
        *issue.card_lines,
        *filter(None, notes),
        f"✅ Reviewer approved{': ' if issue.review.strip() else '.'}{one_line(issue.review, LONGEST_VERDICT)}",
        "",
        f"{'Builder' if issue.builder else 'Summary'}: {one_line(issue.summary or issue.title, LONGEST_SUMMARY)}",
    ]
    return "\n".join(lines)


def _count(files: list[FileChange]) -> str:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return f"{len(files)} file{'s' if len(files) != 1 else ''}, +{added} −{removed}"
