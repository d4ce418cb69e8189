"""The part of GitHub's API that Gitea has copied: issues, comments and the shape of a pull request."""

from typing import Any

from core.base.code_hosts.protocol import Comment, Item, PullRequest, Readiness, State
from core.base.code_hosts.rest_client import RestClient


class GitHubStyle:
    def __init__(self, api: RestClient) -> None:
        self._api = api

    async def login(self) -> str:
        return str((await self._api.get("/user"))["login"])

    async def repository(self) -> str:
        return str((await self._api.get())["full_name"])

    async def may_push(self) -> bool:
        return ((await self._api.get()).get("permissions") or {}).get("push") is not False

    async def item(self, number: int, *, is_pull: bool) -> Item:
        """Issues and pull requests share their numbers."""
        return item_of(await self._api.get(f"issues/{number}"))

    async def comments_on(self, number: int, *, is_pull: bool) -> list[Comment]:
        found = await self._api.listed(f"issues/{number}/comments")
        return [Comment(each["id"], login_in(each), each["body"] or "") for each in found]

    async def set_body(self, number: int, body: str) -> None:
        await self._api.change("PATCH", f"pulls/{number}", body=body)

    async def set_open(self, number: int, *, is_open: bool) -> None:
        await self._api.change("PATCH", f"pulls/{number}", state="open" if is_open else "closed")

    async def comment(self, number: int, text: str, in_place_of: Comment | None = None) -> None:
        if in_place_of:
            await self._api.change("PATCH", f"issues/comments/{in_place_of.id}", body=text)
        else:
            await self._api.change("POST", f"issues/{number}/comments", body=text)


def item_of(found: dict[str, Any]) -> Item:
    is_pull = found.get("pull_request") is not None
    return Item(found["number"], is_pull, found["html_url"], found["title"], found["body"] or "")


def pull_of(found: dict[str, Any], readiness: Readiness) -> PullRequest:
    head, base = found["head"], found["base"]
    state: State = "merged" if found["merged"] else "open" if found["state"] == "open" else "closed"
    return PullRequest(
        number=found["number"],
        url=found["html_url"],
        body=found["body"] or "",
        author=login_in(found),
        state=state,
        readiness=readiness,
        is_draft=bool(found.get("draft")),
        is_from_fork=(head["repo"] or {}).get("full_name") != base["repo"]["full_name"],
        branch=head["ref"],
        head=head["sha"],
        head_ref=f"refs/pull/{found['number']}/head",
        target=base["ref"],
        target_tip=base["sha"],
        merge_commit=found["merge_commit_sha"] or "",
        details=found,
    )


def login_in(said: dict[str, Any]) -> str:
    """Empty for an account that is gone."""
    return str((said["user"] or {}).get("login", ""))
