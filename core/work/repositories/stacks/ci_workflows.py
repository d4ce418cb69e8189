"""What a repository's CI runs on a change: GitHub Actions' workflows, and GitLab's file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from core.work.repositories.stacks.project_files import Checkout, sequence, table
from core.work.repositories.stacks.shell_calls import Call, calls_in

MOST_WORKFLOWS = 50
MOST_STEPS = 500
MOST_CALLS = 1_000
_NO_CHECK = re.compile(r"release|publish|deploy|pages|label|stale|backport|merge|notify|bench", re.IGNORECASE)
_CHECKING_ACTION = re.compile(
    r"golangci-lint|ruff|codeql(?=-action/analyze)|pre-commit(?=/action)|[\w-]*lint(er)?\b|typos|zizmor"
)
_ACTIONS_COMMANDS = {"golangci-lint": ("golangci-lint", "run"), "ruff": ("ruff", "check", ".")}


def ci_calls(checkout: Checkout) -> list[Call]:
    files = checkout.glob(".github/workflows/*.yml", ".github/workflows/*.yaml")[:MOST_WORKFLOWS]
    steps = [step for file in files for step in islice(_github_steps(checkout.yaml(file)), MOST_STEPS)]
    steps += islice(_gitlab_steps(checkout.yaml(".gitlab-ci.yml")), MOST_STEPS)
    return list(dict.fromkeys(islice((call for step in steps for call in _calls(step)), MOST_CALLS)))


def _calls(step: dict[str, Any]) -> Iterator[Call]:
    script, action = step.get("run"), step.get("uses")
    if isinstance(script, str):
        is_elsewhere = step.get("working-directory") not in (None, ".", "./")
        yield from (replace(call, is_elsewhere=is_elsewhere or call.is_elsewhere) for call in calls_in(script))
    elif isinstance(action, str) and "matcher" not in action and (named := _CHECKING_ACTION.search(action[:200])):
        name = named[0]
        yield Call(_ACTIONS_COMMANDS.get(name, (name,)))


def _github_steps(workflow: dict[Any, Any]) -> Iterator[dict[str, Any]]:
    if not _runs_on_changes(workflow.get("on", workflow.get(True))):  # to YAML, a bare `on` means true
        return
    for name, job in table(workflow, "jobs").items():
        if _NO_CHECK.search(str(name)) or table(job).get("continue-on-error") is True:
            continue
        defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
        steps = map(table, sequence(table(job).get("steps")))
        yield from (defaults | step for step in steps if step.get("continue-on-error") is not True)


def _runs_on_changes(events: object) -> bool:
    names = [name for name in (list(events) if isinstance(events, dict) else sequence(events)) if isinstance(name, str)]
    push, pull = table(events, "push"), table(events, "pull_request")
    is_on_push = "push" in names and ("tags" not in push or "branches" in push)
    is_on_pull = "pull_request" in names and pull.get("types") not in (["closed"], ["labeled"])
    return is_on_push or is_on_pull or "merge_group" in names or "workflow_call" in names


def _gitlab_steps(jobs: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, job in jobs.items():
        is_optional = table(job).get("allow_failure") is True or table(job).get("when") == "manual"
        if not (str(name).startswith(".") or _NO_CHECK.search(str(name)) or is_optional):
            yield {"run": "\n".join(line for line in sequence(table(job).get("script"))[:100] if isinstance(line, str))}
