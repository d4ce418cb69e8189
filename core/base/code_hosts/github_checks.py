"""A commit's checks on GitHub: check runs, the jobs of Actions, and the older statuses."""

from contextlib import suppress
from operator import itemgetter
from typing import Any

from core.base.code_hosts.protocol import Check
from core.base.code_hosts.rest_client import Rejected, RestClient, unless_refused

FAILED = ("failure", "error", "timed_out", "startup_failure")


async def checks_on(api: RestClient, commit: str) -> list[Check]:
    """No fine-grained token may read check runs, so it gets Actions' jobs. Whatever else fails still blocks a merge."""
    runs = await unless_refused(api.listed(f"commits/{commit}/check-runs", "check_runs"), 403)
    found = await _jobs_on(api, commit) if runs is None else list(map(_check_of, runs))
    for status in await unless_refused(api.listed(f"commits/{commit}/status", "statuses"), 403) or []:
        said = " ".join(filter(None, [status["description"], status["target_url"]]))
        found.append(check(status["context"], status["state"], said))
    return found


def _check_of(run: dict[str, Any]) -> Check:
    said = "\n".join(filter(None, map((run.get("output") or {}).get, ("title", "summary", "text"))))
    is_a_job = (run.get("app") or {}).get("slug") == "github-actions"
    return check(run["name"], run["conclusion"], said, f"actions/jobs/{run['id']}/logs" if is_a_job else "")


async def _jobs_on(api: RestClient, commit: str) -> list[Check]:
    runs = await unless_refused(api.listed("actions/runs", "workflow_runs", head_sha=commit), 403) or []
    latest = {
        (run.get("workflow_id", run["name"]), run.get("event")): run for run in sorted(runs, key=itemgetter("id"))
    }
    found = []
    for run in latest.values():
        jobs = []
        if run["conclusion"] in FAILED:
            with suppress(Rejected):
                jobs = await api.listed(f"actions/runs/{run['id']}/jobs", "jobs")
        parts = [check(job["name"], job["conclusion"], "", f"actions/jobs/{job['id']}/logs") for job in jobs]
        found += parts or [check(run["name"], run["conclusion"])]
    return found


def check(name: str, conclusion: str | None, detail: str = "", log: str = "") -> Check:
    """Gitea has the same words."""
    if conclusion in (None, "pending"):
        return Check(name, "pending", detail, log)
    return Check(name, "failed" if conclusion in FAILED else "over", detail, log)


async def log_at(api: RestClient, path: str) -> str:
    """A job's log goes on with its clean-up, so it is cut after the last error."""
    log = ""
    with suppress(Rejected):  # logs expire, and take a right of their own
        log = await api.text(path)
    end = log.find("\n", log.rfind("##[error]")) if "##[error]" in log else -1
    return log[:end] if end > 0 else log
