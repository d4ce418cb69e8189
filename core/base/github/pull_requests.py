"""How a pull request stands: its checks, and what collaborators have said of it."""

from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from core.base.github.client import GitHub, Rejected

COLLABORATORS = ("OWNER", "MEMBER", "COLLABORATOR")
FAILED = ("failure", "error", "timed_out", "startup_failure")
LONGEST_LOG = 6000
MOST_LOOKED_UP = 20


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
    """Check runs and the older statuses alike, the latest of each.

    No fine-grained token may read check runs, so it gets Actions' jobs. Whatever else fails still blocks the merge.
    """
    runs = await _if_allowed(github.listed(f"commits/{commit}/check-runs", "check_runs"))
    found = await _jobs_on(github, commit) if runs is None else list(map(_check_of, runs))
    for status in await _if_allowed(github.listed(f"commits/{commit}/status", "statuses")) or []:
        said = " ".join(filter(None, [status["description"], status["target_url"]]))
        found.append(Check(status["context"], _state(status["state"]), said))
    return found


def _check_of(run: dict[str, Any]) -> Check:
    said = "\n".join(filter(None, map((run.get("output") or {}).get, ("title", "summary", "text"))))
    job = run["id"] if (run.get("app") or {}).get("slug") == "github-actions" else None
    return Check(run["name"], _state(run["conclusion"] or "pending"), said, job)


async def _jobs_on(github: GitHub, commit: str) -> list[Check]:
    runs = await _if_allowed(github.listed("actions/runs", "workflow_runs", head_sha=commit)) or []
    latest = {
        (run.get("workflow_id", run["name"]), run.get("event")): run for run in sorted(runs, key=itemgetter("id"))
    }
    found = []
    for run in latest.values():
        jobs = []
        if run["conclusion"] in FAILED:
            with suppress(Rejected):
                jobs = await github.listed(f"actions/runs/{run['id']}/jobs", "jobs")
        whole = Check(run["name"], _state(run["conclusion"] or "pending"))
        found += [Check(job["name"], _state(job["conclusion"] or "pending"), "", job["id"]) for job in jobs] or [whole]
    return found


async def _if_allowed(request: Awaitable[list[Any]]) -> list[Any] | None:
    try:
        return await request
    except Rejected as rejected:
        if rejected.status != 403:
            raise
        return None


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
    reviews, comments = [await github.listed(f"pulls/{number}/{kind}") for kind in ("reviews", "comments")]
    trusted, found = await _collaborators_among(github, [*reviews, *comments]), []
    unsent = {review["id"] for review in reviews if review["state"] == "PENDING"}
    for review in (each for each in reviews if _writer_of(each) in trusted):
        if review["state"] == "CHANGES_REQUESTED" or (review["state"] == "COMMENTED" and review["body"]):
            verb = "asks for changes" if review["state"] == "CHANGES_REQUESTED" else "says"
            found.append(Remark(f"review {review['id']}", f"{review['user']['login']} {verb}: {review['body'] or ''}"))
    for comment in (each for each in comments if _writer_of(each) in trusted):
        if comment["pull_request_review_id"] not in unsent:
            line = comment.get("line") or comment.get("original_line")
            where = comment["path"] + (f", line {line}" if line else "")
            found.append(
                Remark(f"comment {comment['id']}", f"{comment['user']['login']}, on {where}: {comment['body']}")
            )
    return found


async def _collaborators_among(github: GitHub, said: list[dict[str, Any]]) -> set[str]:
    """To some tokens, an organisation's private member looks like a stranger, so the others' rights are asked for."""
    trusted = {_writer_of(each) for each in said if each["author_association"] in COLLABORATORS} - {""}
    others = dict.fromkeys(name for each in reversed(said) if (name := _writer_of(each)) and name not in trusted)
    for name in list(others)[:MOST_LOOKED_UP]:
        with suppress(Rejected):
            if (await github.get(f"collaborators/{name}/permission"))["permission"] in ("admin", "write"):
                trusted.add(name)
    return trusted


def _writer_of(said: dict[str, Any]) -> str:
    """Empty for a bot, or an account that is gone."""
    return str(said["user"]["login"]) if said["user"] and said["user"]["type"] != "Bot" else ""


def _state(word: str) -> str:
    return "failed" if word in FAILED else "pending" if word == "pending" else "over"
