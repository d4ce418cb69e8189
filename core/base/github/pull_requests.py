"""How a pull request stands: its checks, and what collaborators have said of it."""

from contextlib import suppress
from dataclasses import dataclass

from core.base.github.client import GitHub, Rejected

COLLABORATORS = ("OWNER", "MEMBER", "COLLABORATOR")
FAILED = ("failure", "error", "timed_out", "startup_failure")
LONGEST_LOG = 6000


@dataclass(frozen=True)
class Check:
    name: str
    state: str
    """pending, failed or over. One that was cancelled or waits for a person is nothing for a builder to mend."""
    detail: str = ""
    job: int | None = None
    """Set where GitHub Actions ran it, and so has its log."""


@dataclass(frozen=True)
class Remark:
    key: str
    text: str


async def checks_on(github: GitHub, commit: str) -> list[Check]:
    """Check runs and the older statuses alike, the latest of each."""
    found = []
    for run in await github.listed(f"commits/{commit}/check-runs", "check_runs"):
        said = "\n".join(filter(None, map((run.get("output") or {}).get, ("title", "summary", "text"))))
        job = run["id"] if (run.get("app") or {}).get("slug") == "github-actions" else None
        found.append(Check(run["name"], _state(run["conclusion"] or "pending"), said, job))
    for status in await github.listed(f"commits/{commit}/status", "statuses"):
        said = " ".join(filter(None, [status["description"], status["target_url"]]))
        found.append(Check(status["context"], _state(status["state"]), said))
    return found


async def report_of(github: GitHub, check: Check) -> str:
    """A job's log goes on with its clean-up, so it is cut after the last error."""
    log = ""
    if check.job:
        with suppress(Rejected):  # logs expire, and take a right of their own
            log = await github.text(f"actions/jobs/{check.job}/logs")
    end = log.find("\n", log.rfind("##[error]")) if "##[error]" in log else -1
    return "\n".join(filter(None, [f"{check.name}:", check.detail, (log[:end] if end > 0 else log)[-LONGEST_LOG:]]))


async def remarks_on(github: GitHub, number: int) -> list[Remark]:
    """Reviews that ask or say something, and comments on lines. Anyone can write there, so only collaborators count."""
    reviews, found = await github.listed(f"pulls/{number}/reviews"), []
    unsent = {review["id"] for review in reviews if review["state"] == "PENDING"}
    for review in filter(_is_a_collaborators, reviews):
        if review["state"] == "CHANGES_REQUESTED" or (review["state"] == "COMMENTED" and review["body"]):
            verb = "asks for changes" if review["state"] == "CHANGES_REQUESTED" else "says"
            found.append(Remark(f"review {review['id']}", f"{review['user']['login']} {verb}: {review['body'] or ''}"))
    for comment in filter(_is_a_collaborators, await github.listed(f"pulls/{number}/comments")):
        if comment["pull_request_review_id"] not in unsent:
            line = comment.get("line") or comment.get("original_line")
            where = comment["path"] + (f", line {line}" if line else "")
            found.append(
                Remark(f"comment {comment['id']}", f"{comment['user']['login']}, on {where}: {comment['body']}")
            )
    return found


def _is_a_collaborators(said: dict[str, dict[str, str]]) -> bool:
    return bool(said["user"]) and said["user"]["type"] != "Bot" and str(said["author_association"]) in COLLABORATORS


def _state(word: str) -> str:
    return "failed" if word in FAILED else "pending" if word == "pending" else "over"
