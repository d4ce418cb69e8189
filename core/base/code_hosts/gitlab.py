"""GitLab as a code host. Its merge trains are its queue."""

import re
from contextlib import suppress
from operator import itemgetter
from typing import Any, Literal
from urllib.parse import quote

from core.base.code_hosts import rest_client
from core.base.code_hosts.protocol import (
    Check,
    Comment,
    Item,
    LineComment,
    MergeOutcome,
    PullRequest,
    Readiness,
    Remark,
    State,
)
from core.base.code_hosts.rest_client import Away, Dialect, Rejected, RestClient, unless_refused

DIALECT = Dialect(
    "GitLab",
    path_of=lambda repository: f"/projects/{quote(repository, safe='')}",
    headers={},
    page_size={"per_page": 100},
    how_to_sign_in="set POCKETCREW_GITLAB_TOKEN and restart",
    rights="the token needs the scope `api`, and its user the role Developer.",
)
DEVELOPER = 30
MOST_LOOKED_UP = 20
STATES: dict[str, State] = {"merged": "merged", "closed": "closed"}
READINESS: dict[str, Readiness] = {
    **dict.fromkeys(("unchecked", "checking", "preparing", "approvals_syncing"), "unknown"),
    "mergeable": "ready",
    "need_rebase": "behind",
    "conflict": "conflict",
}
CHECK_STATES: dict[str, Literal["failed", "over"]] = {
    **dict.fromkeys(("success", "canceled", "skipped", "manual"), "over"),
    "failed": "failed",
}
ON_THE_TRAIN = ("idle", "fresh", "stale", "merging")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|section_(?:start|end):\d+:[^\r\n]*\r")


class GitLab:
    name = DIALECT.name

    def __init__(self, api: RestClient) -> None:
        self._api = api

    async def login(self) -> str:
        return str((await self._api.get("/user"))["username"])

    async def repository(self) -> str:
        return str((await self._api.get())["path_with_namespace"])

    async def may_push(self) -> bool:
        return await self._is_developer((await self._api.get("/user"))["id"])

    async def _is_developer(self, user: int) -> bool:
        """A project's own answer leaves out what a shared group gives."""
        member = await unless_refused(self._api.get(f"members/all/{user}"), 404)
        return bool(member and member["access_level"] >= DEVELOPER)

    async def forbids_pushes(self, branch: str) -> bool:
        found = await self._api.get(f"repository/branches/{quote(branch, safe='')}")
        return bool(found["protected"] and not found["can_push"])

    async def fork(self) -> str:
        login = await self.login()
        own = [each for each in await self._api.listed("forks", owned="true") if each["namespace"]["path"] == login]
        found = own[0] if own else await self._api.change("POST", "fork")
        name = str(found["path_with_namespace"])
        if (status := (await self._api.get(f"/projects/{found['id']}"))["import_status"]) == "failed":
            raise Rejected(422, f"GitLab could not make the fork {name}: delete it there, and try again.")
        if status not in ("none", "finished"):
            raise Away(f"GitLab is still making the fork {name}.", rest_client.RETRY_SECONDS / 6)
        return name

    async def writers_among(self, logins: list[str]) -> set[str]:
        writers = set()
        for login in list(dict.fromkeys(filter(None, logins)))[:MOST_LOOKED_UP]:
            for member in await self._api.listed("members/all", query=login):
                if member["username"] == login and member["access_level"] >= DEVELOPER:
                    writers.add(login)
        return writers

    async def item(self, number: int, *, is_pull: bool) -> Item:
        return _item_of(await self._api.get(_path(number, is_pull=is_pull)))

    async def labelled(self, label: str) -> list[Item]:
        found = []
        for kind in ("issues", "merge_requests"):
            found += await self._api.listed(kind, labels=label, state="opened", order_by="created_at", sort="asc")
        # "None" and "Any" are no labels to GitLab, but filters.
        having = [each for each in found if label.casefold() in map(str.casefold, each["labels"])]
        return list(map(_item_of, sorted(having, key=itemgetter("created_at"))))

    async def comments_on(self, number: int, *, is_pull: bool) -> list[Comment]:
        """Without internal notes, which only members may read."""
        notes = await self._notes(number, is_pull=is_pull)
        shown = [each for each in notes if not (each.get("position") or each.get("internal"))]
        return [Comment(each["id"], each["author"]["username"], each["body"]) for each in shown]

    async def _notes(self, number: int, *, is_pull: bool) -> list[dict[str, Any]]:
        notes = await self._api.listed(f"{_path(number, is_pull=is_pull)}/notes", order_by="created_at", sort="asc")
        return [each for each in notes if not each["system"]]

    async def pull(self, number: int) -> PullRequest:
        return _pull_of(await self._api.get(_path(number)))

    async def open_pull(self, *, branch: str, fork: str, target: str, title: str, body: str) -> PullRequest:
        project = (await self._api.get())["id"]
        origin = (await self._api.get(DIALECT.path_of(fork)))["id"] if fork else project
        for earlier in await self._api.listed("merge_requests", source_branch=branch, state="all"):
            if earlier["source_project_id"] == origin:
                return await self.pull(earlier["iid"])
        wanted = {"source_branch": branch, "target_branch": target, "title": title, "description": body}
        path = f"/projects/{origin}/merge_requests"
        return _pull_of(await self._api.change("POST", path, target_project_id=project, **wanted))

    async def set_body(self, number: int, body: str) -> None:
        await self._api.change("PUT", _path(number), description=body)

    async def set_open(self, number: int, *, is_open: bool) -> None:
        await self._api.change("PUT", _path(number), state_event="reopen" if is_open else "close")

    async def diff_of(self, pull: PullRequest) -> str:
        return "".join(map(_patch_of, await self._api.listed(f"{_path(pull.number)}/diffs")))

    async def checks_of(self, pull: PullRequest, *, on_target: bool = False) -> list[Check]:
        """A request's pipeline may run in its fork, or on a commit that merges it with the target."""
        project, commit = pull.details["project_id"], pull.target_tip if on_target else pull.head
        if not on_target and (pipeline := pull.details.get("head_pipeline")):
            is_current = pipeline["sha"] == pull.head or pipeline["ref"].endswith(f"/{pull.number}/merge")
            project, commit = (pipeline["project_id"], pipeline["sha"]) if is_current else (project, commit)
        path = f"/projects/{project}/repository/commits/{commit}/statuses"
        statuses = sorted(await unless_refused(self._api.listed(path), 403, 404) or [], key=itemgetter("id"))
        return list({each["name"]: _check_of(each, project) for each in statuses}.values())

    async def log_of(self, check: Check) -> str:
        with suppress(Rejected):  # another service's status has none
            return _TERMINAL_CODES.sub("", await self._api.text(check.log))
        return ""

    async def remarks_on(self, number: int) -> list[Remark]:
        """Threads, and the plain comments of whoever has asked for changes, since a review's summary is one."""
        reviewers = await self._api.listed(f"{_path(number)}/reviewers")
        objectors = {each["user"]["username"] for each in reviewers if each["state"] == "requested_changes"}
        found = []
        for note in await self._notes(number, is_pull=True):
            author, place = note["author"]["username"], note.get("position") or {}
            if (note["type"] or author in objectors) and not (note["author"].get("bot") or note.get("internal")):
                path, line = place.get("new_path", ""), place.get("new_line") or place.get("old_line")
                found.append(Remark(f"note {note['id']}", author, note["body"], not note["type"], path, line))
        return found

    async def comment(self, number: int, text: str, in_place_of: Comment | None = None) -> None:
        if in_place_of:
            await self._api.change("PUT", f"{_path(number)}/notes/{in_place_of.id}", body=text)
        else:
            await self._api.change("POST", f"{_path(number)}/notes", body=text)

    async def comment_on_lines(self, pull: PullRequest, heading: str, comments: list[LineComment]) -> None:
        """Each is a thread of its own, so there is no place for the heading."""
        for each in comments:
            place = {"position_type": "text", "new_path": each.path, "old_path": each.old_path, "new_line": each.line}
            place |= pull.details["diff_refs"] | ({"old_line": each.old_line} if each.old_line else {})
            await self._api.change("POST", f"{_path(pull.number)}/discussions", body=each.text, position=place)

    async def bring_up_to_date(self, pull: PullRequest) -> None:
        """GitLab can only rebase. If that is under way, the next look shows what came of it."""
        found = await self._api.get(_path(pull.number), include_rebase_in_progress="true")
        if found["merge_error"] and not found["rebase_in_progress"]:
            raise Rejected(409, f"GitLab says: {found['merge_error'].removesuffix('.')}.")
        if not found["rebase_in_progress"]:
            await unless_refused(self._api.change("PUT", f"{_path(pull.number)}/rebase"), 409)

    async def merge(self, pull: PullRequest) -> MergeOutcome:
        project = await self._api.get()
        wanted = {"sha": pull.head, "squash": project.get("squash_option") != "never"}
        try:
            if project.get("merge_trains_enabled"):
                await self._api.change("POST", f"merge_trains/merge_requests/{pull.number}", **wanted)
                return "queued"
            await self._api.change("PUT", f"{_path(pull.number)}/merge", **wanted)
        except Rejected as rejected:
            if rejected.status == 401:  # the token has just been accepted
                raise Rejected(401, f"GitLab does not let this token's user merge into {pull.target}.") from None
            now = await self.pull(pull.number)
            if now.head != pull.head or now.readiness != "ready":
                return "later"
            raise
        return "merged"

    async def is_queued(self, pull: PullRequest) -> bool:
        car = await unless_refused(self._api.get(f"merge_trains/merge_requests/{pull.number}"), 403, 404)
        return bool(car and car["status"] in ON_THE_TRAIN)


def _path(number: int, *, is_pull: bool = True) -> str:
    return f"{'merge_requests' if is_pull else 'issues'}/{number}"


def _item_of(found: dict[str, Any]) -> Item:
    return Item(found["iid"], "source_branch" in found, found["web_url"], found["title"], found["description"] or "")


def _pull_of(found: dict[str, Any]) -> PullRequest:
    """Its status names only the first obstacle. A fast-forward makes no commit, and a new one has no diff yet."""
    readiness = "conflict" if found["has_conflicts"] else READINESS.get(found["detailed_merge_status"], "blocked")
    return PullRequest(
        number=found["iid"],
        url=found["web_url"],
        body=found["description"] or "",
        author=found["author"]["username"],
        state=STATES.get(found["state"], "open"),
        readiness=readiness,
        is_draft=found["draft"],
        is_from_fork=found["source_project_id"] != found["target_project_id"],
        branch=found["source_branch"],
        head=found["sha"] or "",
        head_ref=f"refs/merge-requests/{found['iid']}/head",
        target=found["target_branch"],
        target_tip=(found.get("diff_refs") or {}).get("start_sha", ""),
        merge_commit=found["merge_commit_sha"] or found["squash_commit_sha"] or found["sha"] or "",
        details=found,
    )


def _patch_of(file: dict[str, Any]) -> str:
    old = "/dev/null" if file["new_file"] else f"a/{file['old_path']}"
    new = "/dev/null" if file["deleted_file"] else f"b/{file['new_path']}"
    hunks = file["diff"] or "(GitLab shows no lines of it.)\n"
    return f"diff --git a/{file['old_path']} b/{file['new_path']}\n--- {old}\n+++ {new}\n{hunks}"


def _check_of(status: dict[str, Any], project: int) -> Check:
    said = " ".join(filter(None, [status["description"], status["target_url"]]))
    is_excused = status["status"] == "failed" and status["allow_failure"]
    state = "over" if is_excused else CHECK_STATES.get(status["status"]) or "pending"
    return Check(status["name"], state, said, f"/projects/{project}/jobs/{status['id']}/trace")
