"""Gitea and Forgejo as a code host."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from operator import attrgetter, itemgetter
from typing import Any
from urllib.parse import quote

from core.base.code_hosts import github_checks
from core.base.code_hosts.github_style import GitHubStyle, item_of, login_in, pull_of
from core.base.code_hosts.protocol import Check, Item, LineComment, MergeOutcome, PullRequest, Readiness, Remark
from core.base.code_hosts.rest_client import Dialect, Rejected, unless_refused

DIALECT = Dialect(
    "Gitea",
    path_of="/repos/{}".format,
    headers={"Accept": "application/json"},
    page_size={"page": 1, "limit": 50},
    how_to_sign_in="set POCKETCREW_GITEA_TOKEN and restart",
    rights="the token needs to write `repository` and `issue`, and to read `user`.",
)
METHODS = {
    "squash": "allow_squash_merge",
    "merge": "allow_merge_commits",
    "rebase": "allow_rebase",
    "rebase-merge": "allow_rebase_explicit",
    "fast-forward-only": "allow_fast_forward_only_merge",
}
"""In the order in which they are preferred."""
_JOB = re.compile(r"/actions/runs/\d+/jobs/\d+$")
_FOR_LATER = re.compile("try again later|head out of date|merge push out of date|conflict", re.IGNORECASE)


class Gitea(GitHubStyle):
    name = DIALECT.name

    async def forbids_pushes(self, branch: str) -> bool:
        found = await self._api.get(f"branches/{quote(branch)}")
        return bool(found["protected"] and not found["user_can_push"])

    async def fork(self) -> str:
        login = await self.login()
        if made := await unless_refused(self._api.change("POST", "forks"), 409):
            return str(made["full_name"])
        for each in await self._api.listed("forks"):
            if each["owner"]["login"] == login:
                return str(each["full_name"])
        raise Rejected(409, f"{login} has a repository of that name on Gitea which is no fork: fork it yourself there.")

    async def writers_among(self, logins: list[str]) -> set[str]:
        """Only an administrator may ask for another's rights, but anybody may ask who can be assigned."""
        return {each["login"] for each in await self._api.get("assignees")} & set(logins)

    async def labelled(self, label: str) -> list[Item]:
        """For a label that the repository lacks, Gitea gives every issue."""
        found = await self._api.listed("issues", labels=label, state="open")
        having = [each for each in found if label.casefold() in (tag["name"].casefold() for tag in each["labels"])]
        return sorted(map(item_of, having), key=attrgetter("number"))

    async def pull(self, number: int) -> PullRequest:
        found = await self._api.get(f"pulls/{number}")
        return pull_of(found, await self._readiness(found))

    async def _readiness(self, found: dict[str, Any]) -> Readiness:
        """Gitea tells only whether it conflicts, so the branch's protection is gone through here."""
        if found["state"] != "open" or found.get("draft"):
            return "blocked"
        if not found["mergeable"]:
            return "maybe_conflict"
        branch = await self._api.get(f"branches/{quote(found['base']['ref'])}")
        if not branch["protected"]:
            return "ready"
        path = f"branch_protections/{quote(branch['effective_branch_protection_name'], safe='')}"
        # Only an administrator is told its name. For others, the answer to a merge tells the rest.
        rule = await unless_refused(self._api.get(path), 403, 404) if not path.endswith("/") else None
        if rule and rule["block_on_outdated_branch"] and found["merge_base"] != found["base"]["sha"]:
            return "behind"
        if branch["enable_status_check"] and not await self._has_passed(found, branch["status_check_contexts"] or []):
            return "blocked"
        return "ready" if await self._is_approved(found, branch["required_approvals"], rule) else "blocked"

    async def _has_passed(self, found: dict[str, Any], patterns: list[str]) -> bool:
        statuses = await self._statuses(found["head"]["sha"])
        matching = [[each for each in statuses if fnmatchcase(each["context"], name)] for name in patterns or ["*"]]
        return all(group and all(each["status"] in ("success", "skipped") for each in group) for group in matching)

    async def _is_approved(self, found: dict[str, Any], needed: int, rule: dict[str, Any] | None) -> bool:
        """Of each reviewer, only the last verdict is official."""
        reviews = await self._api.listed(f"pulls/{found['number']}/reviews")
        counted = [each for each in reviews if each["official"] and not each["dismissed"]]
        ignores_stale = bool(rule and rule.get("ignore_stale_approvals"))
        approvals = sum(each["state"] == "APPROVED" and not (ignores_stale and each["stale"]) for each in counted)
        states = {each["state"] for each in counted}
        is_objected = "REQUEST_CHANGES" in states and (rule["block_on_rejected_reviews"] if rule else needed)
        is_awaited = "REQUEST_REVIEW" in states and rule and rule["block_on_official_review_requests"]
        return approvals >= needed and not (is_objected or is_awaited)

    async def open_pull(self, *, branch: str, fork: str, target: str, title: str, body: str) -> PullRequest:
        head = f"{fork.partition('/')[0]}:{branch}" if fork else branch
        found = await unless_refused(self._api.get(f"pulls/{quote(target, safe='')}/{quote(head, safe=':/')}"), 404)
        found = found or await self._api.change("POST", "pulls", title=title, body=body, head=head, base=target)
        return pull_of(found, "unknown")

    async def diff_of(self, pull: PullRequest) -> str:
        return await self._api.text(f"pulls/{pull.number}.diff")

    async def checks_of(self, pull: PullRequest, *, on_target: bool = False) -> list[Check]:
        commit, found = pull.target_tip if on_target else pull.head, []
        for each in await self._statuses(commit):
            said = " ".join(filter(None, [each["description"], each["target_url"]]))
            log = f"{commit} {each['context']}" if _JOB.search(each["target_url"]) else ""
            found.append(github_checks.check(each["context"], each["status"], said, log))
        return found

    async def _statuses(self, commit: str) -> list[dict[str, Any]]:
        """The latest of each."""
        every = sorted(await self._api.listed(f"commits/{commit}/statuses"), key=itemgetter("id"))
        return list({each["context"]: each for each in every}.values())

    async def log_of(self, check: Check) -> str:
        """A status of Actions is called "workflow / job (event)", and has no id of its job."""
        commit, _, context = check.log.partition(" ")
        with suppress(Rejected):  # Forgejo, or Gitea before 1.25
            for run in await self._api.listed("actions/runs", "workflow_runs", head_sha=commit, status="failure"):
                for job in await self._api.listed(f"actions/runs/{run['id']}/jobs", "jobs", status="failure"):
                    if f" / {job['name']} (" in context:
                        return await github_checks.log_at(self._api, f"actions/jobs/{job['id']}/logs")
        return ""

    async def remarks_on(self, number: int) -> list[Remark]:
        found = []
        for review in await self._api.listed(f"pulls/{number}/reviews"):
            objects = review["state"] == "REQUEST_CHANGES"
            if objects or (review["state"] == "COMMENT" and review["body"]):
                found.append(Remark(f"review {review['id']}", login_in(review), review["body"], objects))
            has_comments = review["comments_count"] and review["state"] != "PENDING"
            for each in await self._api.get(f"pulls/{number}/reviews/{review['id']}/comments") if has_comments else []:
                line = each["position"] or each["original_position"]
                found.append(
                    Remark(f"comment {each['id']}", login_in(each), each["body"], path=each["path"], line=line)
                )
        return found

    async def comment_on_lines(self, pull: PullRequest, heading: str, comments: list[LineComment]) -> None:
        path, login = f"pulls/{pull.number}/reviews", await self.login()
        if any(each["state"] == "PENDING" and login_in(each) == login for each in await self._api.listed(path)):
            raise Rejected(422, f"{login} is writing a review there, which Gitea would send along.")
        placed = [{"path": each.path, "new_position": each.line, "body": each.text} for each in comments]
        await self._api.change("POST", path, commit_id=pull.head, event="COMMENT", body=heading, comments=placed)

    async def bring_up_to_date(self, pull: PullRequest) -> None:
        """If there is a conflict, the next look shows that."""
        await unless_refused(self._api.change("POST", f"pulls/{pull.number}/update"), 409)

    async def merge(self, pull: PullRequest) -> MergeOutcome:
        settings = await self._api.get()
        method = next((method for method, name in METHODS.items() if settings.get(name)), "squash")
        try:
            await self._api.change("POST", f"pulls/{pull.number}/merge", Do=method, head_commit_id=pull.head)
        except Rejected as rejected:
            if "is behind the base branch" in str(rejected):
                return "behind"
            if _FOR_LATER.search(str(rejected)) or (await self.pull(pull.number)).state == "merged":
                return "later"
            raise
        return "merged"

    async def is_queued(self, pull: PullRequest) -> bool:
        return False
