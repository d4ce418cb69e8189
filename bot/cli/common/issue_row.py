"""An issue in the JSON of a command."""

from core.work.issues.issues import Issue


def issue_row(issue: Issue) -> dict[str, object]:
    return {"number": issue.number, "title": issue.title, "status": issue.status}
