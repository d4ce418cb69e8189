"""GitLab's REST API on loopback, over a real bare repository, in a subgroup.

It follows docs.gitlab.com/api and lib/api/merge_requests.rb: ids that are whole paths, a merge status that is
"checking" at first, pipelines on the merged result, positions in a diff, and quick actions. Pages are two items long.
"""

import re
from urllib.parse import unquote

from aiohttp import web

from tests.fakes.hosted_repository import HostedRepository

TOKEN = "glpat-token-of-this-test"
PROJECT, FORK, PAGE = 7, 8, 2
USERS = {"ann": 1, "bob": 2, "bobby": 3, "eve": 4}
STATUSES = {"success": "success", "failure": "failed", None: "running"}


class Refused(Exception):
    pass


class GitLabServer(HostedRepository):
    name, head_ref = "acme/web/shop", "refs/merge-requests/{}/head"

    def __init__(self, folder, users, site):
        self.site = site
        super().__init__(folder, users)
        self.jobs, self._computed, self._looks_at_fork = {}, set(), 0

    def review(self, state, body="", by="bob", on=None):
        self.pull["reviews"].append({"state": state, "by": by})
        self.pull["comments"].append(self._note("reviewed this merge request", by) | {"system": True})
        for path, text in (on or {}).items():
            self.pull["line_comments"].append(self._note(text, by) | {"path": path, "line": 1})
        if body:
            self.pull["comments"].append(self._note(body, by))

    def report(self, name, conclusion, log="", commit=None):
        job = {"id": next(self._ids), "name": name, "status": STATUSES[conclusion], "allow_failure": False}
        self.jobs.setdefault(commit or f"merged-{self.head()}", {})[name] = job | {"log": f"\x1b[0K{log}\x1b[0;m"}

    def comments(self):
        return [each["body"] for each in self.pull["comments"] if not each["system"]]

    def address_of(self, number):
        return f"{self.address}/-/{'merge_requests' if 'branch' in self.items[number] else 'issues'}/{number}"

    def _note(self, body, by):
        if by == "ann" and re.search(r"^/(approve|merge|close)\b", body, re.MULTILINE):
            self.violations.append(f"A quick action: {body}")
        return {"id": next(self._ids), "body": body, "author": {"username": by}, "system": False, "type": None}

    async def serve(self, request):
        self.requests.append(f"{request.method} {request.path}")
        parts = [unquote(each) for each in request.rel_url.raw_path.split("/")[3:]]
        try:
            if request.headers.get("Authorization") != f"Bearer {TOKEN}":
                raise Refused(401, "401 Unauthorized")
            answer = self._answer(
                request.method, parts, request.query, await request.json() if request.can_read_body else {}
            )
        except Refused as refused:
            return web.json_response({"message": refused.args[1]}, status=refused.args[0])
        if isinstance(answer, str):
            return web.Response(text=answer)
        page, headers = int(request.query.get("page", 1)), {}
        if isinstance(answer, list):
            if page * PAGE < len(answer):
                headers["Link"] = f'<{request.url.update_query(page=page + 1)}>; rel="next"'
            answer = answer[(page - 1) * PAGE : page * PAGE]
        return web.json_response(answer, status=201 if request.method == "POST" else 200, headers=headers)

    def _answer(self, method, parts, query, body):
        match method, *parts:
            case "GET", "user":
                return {"id": USERS["ann"], "username": "ann"}
            case _, "projects", project, *rest if project in (self.name, str(PROJECT)):
                return self._in_project((method, *rest), query, body)
            case "GET", "projects", project if project in ("ann/shop", str(FORK)) and self._forks():
                self._looks_at_fork += 1
                return self._forks()[0] | {"import_status": "finished" if self._looks_at_fork > 1 else "started"}
            case "POST", "projects", project, "merge_requests" if project == str(FORK):
                assert body["target_project_id"] == PROJECT
                return self._open(body, "ann")
        raise Refused(404, "404 Project Not Found")

    def _forks(self):
        fork = {"id": FORK, "path_with_namespace": "ann/shop", "namespace": {"path": "ann"}}
        return [fork] if (self.folder / "ann.git").exists() else []

    def _members(self):
        levels = {"ann": 40 if self.may_push else 20, "bob": 30, "bobby": 10}
        return [{"id": USERS[name], "username": name, "access_level": level} for name, level in levels.items()]

    def _in_project(self, route, query, body):
        match route:
            case ("GET",):
                merges = {"squash_option": "default_off", "merge_trains_enabled": self.has_queue}
                return {"id": PROJECT, "path_with_namespace": self.name} | merges
            case "GET", "members", "all":
                return [each for each in self._members() if query["query"] in each["username"]]
            case "GET", "members", "all", user:
                return next(each for each in self._members() if each["id"] == int(user))
            case "GET", "forks":
                return self._forks()
            case "POST", "fork":
                if self._forks():
                    raise Refused(409, {"name": ["has already been taken"]})
                self.make_fork("ann")
                return self._forks()[0]
            case "GET", "repository", "branches", "main":
                is_protected = (self.bare / "protected").exists()
                return {"protected": is_protected, "can_push": self.may_push and not is_protected}
            case "GET", "repository", "commits", commit, "statuses":
                return [job | {"description": None, "target_url": None} for job in self.jobs.get(commit, {}).values()]
            case "GET", "jobs", number, "trace":
                return next(
                    job["log"] for jobs in self.jobs.values() for job in jobs.values() if job["id"] == int(number)
                )
            case "POST", "merge_requests":
                return self._open(body, "")
            case "GET", ("issues" | "merge_requests") as kind:
                found = [each for each in self.items.values() if ("branch" in each) == (kind == "merge_requests")]
                if "source_branch" in query:
                    return [self._as_request(each) for each in found if each["branch"] == query["source_branch"]]
                return [
                    self._as_issue(each)
                    for each in found
                    if query["labels"] in each["labels"] and each["state"] == "open"
                ]
            case method, "merge_trains", "merge_requests", number if self.has_queue:
                if method == "POST":
                    self._require_mergeable(self.items[int(number)], body)
                    self.queue.append(int(number))
                    return []
                if int(number) in self.queue:
                    return {"status": "fresh"}
            case method, ("issues" | "merge_requests") as kind, number, *rest if int(number) in self.items:
                if ("branch" in (item := self.items[int(number)])) == (kind == "merge_requests"):
                    return self._about(item, (method, *rest), body)
        raise Refused(404, "404 Not found")

    def _about(self, item, route, body):
        match route:
            case ("GET",):
                return self._as_request(item) if "branch" in item else self._as_issue(item)
            case ("PUT",):
                self._note(body.get("description", ""), "ann")
                item["body"] = body.get("description", item["body"])
                item["state"] = {"close": "closed", "reopen": "open", None: item["state"]}[body.get("state_event")]
                return self._as_request(item)
            case "GET", "notes":
                placed = [
                    each | {"type": "DiffNote", "position": {"new_path": each["path"], "new_line": each["line"]}}
                    for each in item.get("line_comments", [])
                ]
                return sorted([*item["comments"], *placed], key=lambda each: each["id"])
            case "POST", "notes":
                item["comments"].append(self._note(body["body"], "ann"))
                return item["comments"][-1]
            case "PUT", "notes", number:
                (note,) = (each for each in item["comments"] if each["id"] == int(number))
                note["body"] = self._note(body["body"], "ann")["body"]
                return note
            case "GET", "reviewers":
                states = {"APPROVED": "approved", "CHANGES_REQUESTED": "requested_changes", "COMMENTED": "reviewed"}
                return [{"user": {"username": by}, "state": states[state]} for by, state in self._latest(item).items()]
            case "GET", "diffs":
                return [self._diff_of(item, row) for row in self._diff(item, "--name-status").splitlines()]
            case "POST", "discussions":
                return self._discuss(item, body["body"], body["position"])
            case "PUT", "rebase":
                fork = self.git("merge-base", "main", item["branch"])
                message = self.git("log", "--format=%B", f"{fork}..{item['branch']}")
                tree = self.git("merge-tree", "--write-tree", "main", item["branch"])
                rebased = self.git("commit-tree", tree, "-p", "main", "-m", message)
                self.git("update-ref", f"refs/heads/{item['branch']}", rebased)
                return {"rebase_in_progress": True}
            case "PUT", "merge":
                self._require_mergeable(item, body)
                self.merge(item, "squash" if body["squash"] else "merge")
                return self._as_request(item)
        raise Refused(404, "404 Not found")

    def _diff(self, item, *options):
        return self.git("diff", "--no-renames", f"main...{self.head(item)}", *options)

    def _diff_of(self, item, row):
        change, path = row.split("\t")
        hunks = "@@" + self._diff(item, "--", path).partition("\n@@")[2] + "\n"
        return {
            "old_path": path,
            "new_path": path,
            "new_file": change == "A",
            "deleted_file": change == "D",
            "diff": hunks,
        }

    def _discuss(self, item, text, place):
        """An unchanged line needs both its numbers, and a new one only its new."""
        old = self.is_in_diff(item, place["new_path"], place["new_line"])
        refs = self._as_request(item)["diff_refs"]
        if old != place.get("old_line", 0) or not place["old_path"] or not refs.items() <= place.items():
            raise Refused(400, '400 Bad request - Note {:line_code=>["must be a valid line code"]}')
        item["line_comments"].append(self._note(text, "ann") | {"path": place["new_path"], "line": place["new_line"]})
        return {"id": "a-discussion"}

    def _open(self, body, fork):
        if len(body["title"]) > 255:
            raise Refused(400, {"title": ["is too long (maximum is 255 characters)"]})
        if any(each.get("branch") == body["source_branch"] and each["state"] == "open" for each in self.items.values()):
            raise Refused(409, ["Another open merge request already exists for this source branch"])
        self._note(body["description"], "ann")
        number = self.add_pull(body["title"], body["source_branch"], body["description"], fork, author="ann")
        return self._as_request(self.items[number]) | {"diff_refs": None, "detailed_merge_status": "preparing"}

    def _require_mergeable(self, item, body):
        if not self.may_push:
            raise Refused(401, "401 Unauthorized")
        if item["state"] != "open" or self._status_of(item, self.head(item)) != "mergeable":
            raise Refused(405, "405 Method Not Allowed")
        if body["sha"] != self.head(item):
            raise Refused(409, f"SHA does not match HEAD of source branch: {self.head(item)}")

    def _latest(self, item):
        return {each["by"]: each["state"] for each in item["reviews"]}

    def _as_issue(self, item):
        state = "merged" if item.get("merged") else {"open": "opened"}.get(item["state"], "closed")
        shown = {"iid": item["number"], "title": item["title"], "description": item["body"] or None, "state": state}
        shown |= {
            "labels": item["labels"],
            "author": {"username": item["author"]},
            "created_at": f"{item['number']:05}",
        }
        return (
            shown
            | {"web_url": self.address_of(item["number"])}
            | ({"source_branch": item["branch"]} if "branch" in item else {})
        )

    def _as_request(self, item):
        head, tip = self.head(item), self.git("rev-parse", "main")
        status = self._status_of(item, head) if (head, tip) in self._computed else "checking"
        self._computed.add((head, tip))
        pipeline = {
            "project_id": PROJECT,
            "sha": f"merged-{head}",
            "ref": f"refs/merge-requests/{item['number']}/merge",
        }
        return self._as_issue(item) | {
            "project_id": PROJECT,
            "source_project_id": FORK if item["fork"] else PROJECT,
            "target_project_id": PROJECT,
            "target_branch": "main",
            "sha": head,
            "draft": False,
            "diff_refs": {"base_sha": self.git("merge-base", head, tip), "start_sha": tip, "head_sha": head},
            "head_pipeline": pipeline if pipeline["sha"] in self.jobs else None,
            "detailed_merge_status": status if item["state"] == "open" else "not_open",
            "has_conflicts": status != "checking" and item["state"] == "open" and self.conflicts(head),
            "merge_commit_sha": None,
            "squash_commit_sha": item["merge_commit_sha"],
            "merge_error": None,
            "rebase_in_progress": False,
        }

    def _status_of(self, item, head):
        jobs, verdicts = self.jobs.get(f"merged-{head}", {}), list(self._latest(item).values())
        if self.required_checks - {name for name, job in jobs.items() if job["status"] == "success"}:
            return "ci_must_pass"
        if verdicts.count("APPROVED") < self.required_reviews:
            return "not_approved"
        if self.conflicts(head):
            return "conflict"
        is_behind = self.is_strict and self.git("merge-base", "--is-ancestor", "main", head, ok=False) is None
        return "need_rebase" if is_behind else "mergeable"
