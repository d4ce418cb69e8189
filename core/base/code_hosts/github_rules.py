"""What a repository's protection and rulesets on GitHub ask of a change to one branch."""

from contextlib import suppress
from typing import Any
from urllib.parse import quote

from core.base.code_hosts.rest_client import Rejected, RestClient

METHODS = {"squash": "allow_squash_merge", "merge": "allow_merge_commit", "rebase": "allow_rebase_merge"}
"""In the order in which they are preferred."""
_RULES_AGAINST_PUSHES = {"pull_request", "required_status_checks", "merge_queue", "required_deployments", "update"}
_PROTECTIONS_AGAINST_PUSHES = ("required_pull_request_reviews", "required_status_checks", "restrictions")


async def forbids_pushes(api: RestClient, branch: str) -> bool:
    found = await api.get(f"branches/{quote(branch)}")
    if not found["protected"]:
        return False
    kinds = {rule["type"] for rule in await _rules(api, branch)}
    if kinds & _RULES_AGAINST_PUSHES:
        return True
    if kinds and not (found.get("protection") or {}).get("enabled"):
        return False
    with suppress(Rejected):  # only an administrator may read it
        protection = await api.get(f"branches/{quote(branch)}/protection")
        return any(protection.get(name) for name in _PROTECTIONS_AGAINST_PUSHES)
    return True


async def merge_method(api: RestClient, branch: str) -> str:
    settings = await api.get()
    methods = [method for method, name in METHODS.items() if settings.get(name, True)]
    for rule in await _rules(api, branch):
        allowed = (rule.get("parameters") or {}).get("allowed_merge_methods") or METHODS
        is_linear = rule["type"] == "required_linear_history"
        methods = [method for method in methods if method in allowed and not (is_linear and method == "merge")]
    return next(iter(methods), "squash")


async def _rules(api: RestClient, branch: str) -> list[dict[str, Any]]:
    with suppress(Rejected):  # an older server, or a private repository on the free plan
        return await api.listed(f"rules/branches/{quote(branch)}")
    return []
