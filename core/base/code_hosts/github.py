"""GitHub as a code host. Only its merge queue takes GraphQL."""

from contextlib import suppress
from typing import Any

from core.base.code_hosts import github_checks, github_rules, rest_client
from core.base.code_hosts.github_style import GitHubStyle, item_of, login_in, pull_of
from core.base.code_hosts.protocol import Check, Item, LineComment, MergeOutcome, PullRequest, Readiness, Remark
from core.base.code_hosts.rest_client import Away, Dialect, Rejected, RestClient, unless_refused

DIALECT = Dialect(
    "GitHub",
    path_of="/repos/{}".format,
    headers={"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
    page_size={"per_page": 100},
    how_to_sign_in="run `gh auth login`, or set POCKETCREW_GITHUB_TOKEN and restart",
    rights="a fine-grained token needs to write Contents, Pull requests and Workflows, and to read Actions, Commit "
    "statuses and Issues. A classic one needs the scopes `repo` and `workflow`.",
)
COLLABORATORS = ("OWNER", "MEMBER", "COLLABORATOR")
MOST_LOOKED_UP = 20
READINESS: dict[str, Readiness] = {
    **dict.fromkeys(("clean", "has_hooks", "unstable"), "ready"),
    "behind": "behind",
    "dirty": "conflict",
    "unknown": "unknown",
}
QUEUE_OF = "query($id: ID!) { node(id: $id) { ... on PullRequest { isMergeQueueEnabled isInMergeQueue } } }"
ENQUEUE = """mutation($id: ID!, $head: GitObjectID!) {
    enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { mergeQueueEntry { id } } }"""


class GitHub(GitHubStyle):
    name = DIALECT.name

    def __init__(self, api: RestClient) -> None:
        super().__init__(api)
        self._known_writers: set[str] = set()

    async def forbids_pushes(self, branch: str) -> bool:
        return await github_rules.forbids_pushes(self._api, branch)

    async def fork(self) -> str:
        """Asking again gives the one that there is. Its commits come a little later than its name."""
        name = str((await self._api.change("POST", "forks"))["full_name"])
        if not await unless_refused(self._api.get(f"/repos/{name}/commits", per_page=1), 404, 409):
            raise Away(f"GitHub is still making the fork {name}.", rest_client.RETRY_SECONDS / 6)
        return name

    async def writers_among(self, logins: list[str]) -> set[str]:
        """To some tokens, an organisation's private member looks like a stranger, so others' rights are asked for."""
        writers = self._known_writers & set(logins)
        for login in [each for each in dict.fromkeys(logins) if each and each not in writers][:MOST_LOOKED_UP]:
            with suppress(Rejected):
                if (await self._api.get(f"collaborators/{login}/permission"))["permission"] in ("admin", "write"):
                    writers.add(login)
        return writers

    async def labelled(self, label: str) -> list[Item]:
        found = await self._api.listed("issues", labels=label, state="open", sort="created", direction="asc")
        return list(map(item_of, found))

    async def pull(self, number: int) -> PullRequest:
        return _pull_of(await self._api.get(f"pulls/{number}"))

    async def open_pull(self, *, branch: str, fork: str, target: str, title: str, body: str) -> PullRequest:
        head = f"{(fork or self._api.repository).partition('/')[0]}:{branch}"
        for earlier in await self._api.listed("pulls", head=head, state="all"):
            return await self.pull(earlier["number"])
        return _pull_of(await self._api.change("POST", "pulls", title=title, body=body, head=head, base=target))

    async def diff_of(self, pull: PullRequest) -> str:
        return await self._api.text(f"pulls/{pull.number}", "application/vnd.github.diff")

    async def checks_of(self, pull: PullRequest, *, on_target: bool = False) -> list[Check]:
        return await github_checks.checks_on(self._api, pull.target_tip if on_target else pull.head)

    async def log_of(self, check: Check) -> str:
        return await github_checks.log_at(self._api, check.log)

    async def remarks_on(self, number: int) -> list[Remark]:
        reviews, comments = [await self._api.listed(f"pulls/{number}/{kind}") for kind in ("reviews", "comments")]
        self._known_writers |= {login_in(each) for each in reviews + comments if _is_by_a_collaborator(each)}
        unsent, found = {review["id"] for review in reviews if review["state"] == "PENDING"}, []
        for review in filter(_is_by_a_person, reviews):
            objects = review["state"] == "CHANGES_REQUESTED"
            if objects or (review["state"] == "COMMENTED" and review["body"]):
                found.append(Remark(f"review {review['id']}", login_in(review), review["body"] or "", objects))
        for each in filter(_is_by_a_person, comments):
            if each["pull_request_review_id"] not in unsent:
                line = each.get("line") or each.get("original_line")
                found.append(
                    Remark(f"comment {each['id']}", login_in(each), each["body"], path=each["path"], line=line)
                )
        return found

    async def comment_on_lines(self, pull: PullRequest, heading: str, comments: list[LineComment]) -> None:
        placed = [{"path": each.path, "line": each.line, "side": "RIGHT", "body": each.text} for each in comments]
        path = f"pulls/{pull.number}/reviews"
        await self._api.change("POST", path, commit_id=pull.head, event="COMMENT", body=heading, comments=placed)

    async def bring_up_to_date(self, pull: PullRequest) -> None:
        """If the head has moved or there is a conflict, the next look shows that."""
        path = f"pulls/{pull.number}/update-branch"
        await unless_refused(self._api.change("PUT", path, expected_head_sha=pull.head), 422)

    async def merge(self, pull: PullRequest) -> MergeOutcome:
        if (await self._queue_of(pull)).get("isMergeQueueEnabled"):
            await self._graphql(ENQUEUE, id=pull.details["node_id"], head=pull.head)
            return "queued"
        method = await github_rules.merge_method(self._api, pull.target)
        try:
            await self._api.change("PUT", f"pulls/{pull.number}/merge", sha=pull.head, merge_method=method)
        except Rejected as rejected:
            if rejected.status == 409 or "Base branch was modified" in str(rejected):
                return "later"
            raise
        return "merged"

    async def is_queued(self, pull: PullRequest) -> bool:
        return bool((await self._queue_of(pull)).get("isInMergeQueue"))

    async def _queue_of(self, pull: PullRequest) -> dict[str, bool]:
        with suppress(Rejected):  # an older server has no queue
            return (await self._graphql(QUEUE_OF, id=pull.details["node_id"]))["node"] or {}
        return {}

    async def _graphql(self, query: str, **variables: str) -> Any:
        address = f"{self._api.root.removesuffix('/v3')}/graphql"
        answer = await self._api.change("POST", address, query=query, variables=variables)
        for error in answer.get("errors") or []:
            if error.get("type") == "RATE_LIMITED":
                raise Away("GitHub's rate limit has been reached.", rest_client.RETRY_SECONDS)
            raise Rejected(422, f"GitHub says: {error['message'].removesuffix('.')}.")
        return answer["data"]


def _pull_of(found: dict[str, Any]) -> PullRequest:
    return pull_of(found, READINESS.get(found["mergeable_state"], "blocked"))


def _is_by_a_person(said: dict[str, Any]) -> bool:
    return bool(said["user"]) and said["user"]["type"] != "Bot"


def _is_by_a_collaborator(said: dict[str, Any]) -> bool:
    return said["author_association"] in COLLABORATORS
