"""GitHub's REST API on loopback, over a real bare repository.

It follows docs.github.com/en/rest: its paging, conditional requests, rate limits, errors, and a `mergeable` that is
null at first. Pages are two items long, so that everything is paged.
"""

import asyncio
import hashlib
import json
import time

from aiohttp import web

from tests.fakes.hosted_repository import HostedRepository

TOKEN, LOGIN, NAME = "ghp_token-of-this-test", "ann", "acme/shop"
ADDRESS = f"https://github.com/{NAME}"
PAGE = 2


class Refused(Exception):
    def __init__(self, status, message, **more):
        self.status, self.body = status, {"message": message, "documentation_url": "https://docs.github.com"} | more


class GitHubServer(HostedRepository):
    site, name, head_ref = "https://github.com", NAME, "refs/pull/{}/head"

    def __init__(self, folder, users):
        super().__init__(folder, users)
        self.answering = asyncio.Event()
        """Clear it, and requests hang."""
        self.answering.set()
        self.runs, self.statuses, self.logs, self.faults = {}, {}, {}, []
        self.methods, self.remaining, self._quiet_until = {"squash", "merge", "rebase"}, 5000, 0
        self.is_fine_grained, self.rules, self.writers = False, [], {"bob"}
        self._computed, self._looks_at_fork = set(), 0

    def address_of(self, number):
        return f"{ADDRESS}/{'pull' if 'branch' in self.items[number] else 'issues'}/{number}"

    def review(self, state, body="", by="bob", association=None, on=None):
        association = association or {"bob": "COLLABORATOR", LOGIN: "OWNER"}.get(by, "NONE")
        assert by != LOGIN or state == "COMMENTED", "Nobody reviews their own pull request"
        who = {"user": {"login": by, "type": "User"}, "author_association": association}
        self.pull["reviews"].append(review := {"id": next(self._ids), "state": state, "body": body} | who)
        for path, text in (on or {}).items():
            place = {"path": path, "line": 1, "pull_request_review_id": review["id"]}
            self.pull["line_comments"].append({"id": next(self._ids), "body": text} | place | who)

    def report(self, name, conclusion, log="", commit=None):
        run = {"id": next(self._ids), "name": name, "conclusion": conclusion, "app": {"slug": "github-actions"}}
        run |= {"status": "completed" if conclusion else "in_progress", "output": {"title": None, "summary": None}}
        self.runs.setdefault(commit or self.head(), {})[name], self.logs[run["id"]] = run, log

    def routes(self):
        return [web.get("/logs/{job}", self._log), web.route("*", "/{path:.*}", self._serve)]

    async def _log(self, request):
        return web.Response(text=self.logs[int(request.match_info["job"])])

    async def _serve(self, request):
        self.requests.append(f"{request.method} {request.path}")
        await self.answering.wait()
        if time.time() < self._quiet_until or not request.headers.get("User-Agent"):
            self.violations.append(request.path)
        try:
            if fault := self.faults and self.faults.pop(0):
                return self._fail(fault)
            if request.headers.get("Authorization") != f"Bearer {TOKEN}":
                raise Refused(401, "Bad credentials")
            answer = self._answer(request, await request.json() if request.can_read_body else {})
        except Refused as refused:
            return web.json_response(refused.body, status=refused.status)
        return answer if isinstance(answer, web.Response) else self._paged(request, answer)

    def _fail(self, fault):
        if fault == "outage":
            return web.Response(status=502, text="<html>Bad Gateway</html>")
        self._quiet_until = int(time.time()) + 2
        headers = {"primary": {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(self._quiet_until)}}
        message = "API rate limit exceeded" if fault == "primary" else "You have exceeded a secondary rate limit."
        return web.json_response({"message": message}, status=403, headers=headers.get(fault, {"retry-after": "2"}))

    def _paged(self, request, answer):
        page, headers = int(request.query.get("page", 1)), {}
        within = next(
            (
                name
                for name in ("check_runs", "statuses", "workflow_runs", "jobs")
                if isinstance(answer, dict) and name in answer
            ),
            "",
        )
        if isinstance(items := answer[within] if within else answer, list):
            shown = items[(page - 1) * PAGE : page * PAGE]
            answer = answer | {within: shown} if within else shown
            if page * PAGE < len(items):
                headers["Link"] = f'<{request.url.update_query(page=page + 1)}>; rel="next"'
        headers["ETag"] = f'W/"{hashlib.sha256(json.dumps([answer, headers]).encode()).hexdigest()}"'
        if request.method == "GET" and request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304, headers=headers)
        self.remaining -= 1
        headers["x-ratelimit-remaining"] = str(self.remaining)
        return web.json_response(answer, status=201 if request.method == "POST" else 200, headers=headers)

    def _answer(self, request, body):
        match request.method, *request.path.removeprefix(f"/repos/{NAME}").split("/")[1:]:
            case "GET", "user":
                return {"login": LOGIN}
            case "POST", "graphql":
                return web.json_response(self._graphql(body["query"], body["variables"]))
            case "POST", "forks":
                self.make_fork(LOGIN)
                return web.json_response({"full_name": "ann/shop"}, status=202)
            case "GET", "repos", "ann", "shop", "commits":
                self._looks_at_fork += 1
                if self._looks_at_fork == 1:
                    raise Refused(409, "Git Repository is empty.")
                return [{"sha": self.git("rev-parse", "main")}]
            case "PATCH", "issues", "comments", number:
                (comment,) = (
                    each for item in self.items.values() for each in item["comments"] if each["id"] == int(number)
                )
                comment["body"] = body["body"]
                return comment
            case ("GET",):
                names = {"squash": "allow_squash_merge", "merge": "allow_merge_commit", "rebase": "allow_rebase_merge"}
                return {"full_name": NAME, "permissions": {"pull": True, "push": self.may_push}} | {
                    name: method in self.methods for method, name in names.items()
                }
            case "GET", "branches", "main":
                is_classic = (self.bare / "protected").exists()
                return {
                    "name": "main",
                    "protected": is_classic or bool(self.rules),
                    "protection": {"enabled": is_classic},
                }
            case "GET", "rules", "branches", "main":
                return self.rules
            case "GET", "collaborators", login, "permission":
                return {"permission": "write" if login in self.writers else "read"}
            case "GET", "commits", _, "check-runs" if self.is_fine_grained:
                raise Refused(403, "Resource not accessible by personal access token")
            case "GET", "actions", "runs":
                runs = self.runs.get(request.query["head_sha"], {}).values()
                return {"workflow_runs": [run | {"workflow_id": run["name"], "event": "pull_request"} for run in runs]}
            case "GET", "actions", "runs", number, "jobs":
                return {
                    "jobs": [run for runs in self.runs.values() for run in runs.values() if run["id"] == int(number)]
                }
            case "GET", "commits", commit, "check-runs":
                return {"check_runs": list(self.runs.get(self.git("rev-parse", commit), {}).values())}
            case "GET", "commits", commit, "status":
                return {"statuses": self.statuses.get(commit, [])}
            case "GET", "actions", "jobs", job, "logs":
                return web.Response(status=302, headers={"Location": f"/logs/{job}"})
            case "GET", "issues":
                labelled = (each for each in self.items.values() if request.query["labels"] in each["labels"])
                return [self._as_issue(each) for each in labelled if each["state"] == request.query["state"]]
            case "GET", "pulls":
                owner, _, branch = request.query["head"].partition(":")
                found = [
                    each
                    for each in self.items.values()
                    if each.get("branch") == branch and owner == (each["fork"] or "acme")
                ]
                return [self._as_issue(each) for each in found if request.query["state"] in ("all", each["state"])]
            case "POST", "pulls":
                return self._open(body)
            case method, ("issues" | "pulls") as kind, number, *rest if int(number) in self.items:
                return self._about(self.items[int(number)], request, body, (method, kind, *rest))
        raise Refused(404, "Not Found")

    def _about(self, item, request, body, route):
        match route:
            case "GET", "issues":
                return self._as_issue(item)
            case "GET", "issues", "comments":
                return item["comments"]
            case "POST", "issues", "comments":
                item["comments"].append(
                    {
                        "id": next(self._ids),
                        "body": body["body"],
                        "user": {"login": LOGIN},
                        "author_association": "OWNER",
                    }
                )
                return item["comments"][-1]
            case _ if "branch" not in item:
                pass
            case "GET", "pulls" if request.headers["Accept"] == "application/vnd.github.diff":
                if item.get("is_huge"):
                    raise Refused(406, "Sorry, the diff exceeded the maximum number of lines (20000)")
                return web.Response(text=self.git("diff", f"main...{self.head(item)}") + "\n")
            case "GET", "pulls":
                return self._as_pull(item)
            case "PATCH", "pulls":
                item.update({name: body[name] for name in ("state", "body") if name in body})
                return self._as_pull(item)
            case "GET", "pulls", "reviews" | "comments" as what:
                return item["reviews" if what == "reviews" else "line_comments"]
            case "POST", "pulls", "reviews":
                return self._review_as_asked(item, body)
            case "PUT", "pulls", "update-branch":
                tree = self.git("merge-tree", "--write-tree", "main", item["branch"])
                merged = self.git("commit-tree", tree, "-p", item["branch"], "-p", "main", "-m", "Merge main")
                self.git("update-ref", f"refs/heads/{item['branch']}", merged, body["expected_head_sha"])
                return web.json_response({"message": "Updating pull request branch."}, status=202)
            case "PUT", "pulls", "merge":
                return self._merge_as_asked(item, body)
        raise Refused(404, "Not Found")

    def _graphql(self, query, variables):
        pull = self.items[int(variables["id"].removeprefix("PR_"))]
        if "enqueuePullRequest" not in query:
            queue = {"isMergeQueueEnabled": self.has_queue, "isInMergeQueue": pull["number"] in self.queue}
            return {"data": {"node": queue}}
        if not self.has_queue or variables["head"] != self.head(pull) or pull["number"] in self.queue:
            return {
                "data": {"enqueuePullRequest": None},
                "errors": [{"type": "UNPROCESSABLE", "message": "Not queued"}],
            }
        self.queue.append(pull["number"])
        return {"data": {"enqueuePullRequest": {"mergeQueueEntry": {"id": "MQE_1"}}}}

    def _review_as_asked(self, pull, body):
        is_placed = all(self.is_in_diff(pull, each["path"], each["line"]) is not None for each in body["comments"])
        if not (is_placed and body["body"]):
            raise Refused(422, "Unprocessable Entity", errors=["Line could not be resolved"])
        self.review({"COMMENT": "COMMENTED"}[body["event"]], body["body"], LOGIN)
        review = pull["reviews"][-1]
        for each in body["comments"]:
            pull["line_comments"].append(
                review | each | {"id": next(self._ids), "pull_request_review_id": review["id"]}
            )
        return review

    def _open(self, body):
        owner, _, branch = body["head"].rpartition(":")
        fork = "" if owner in ("", "acme") else owner
        is_there = self.git("-C", self.folder / f"{fork or 'hosted'}.git", "rev-parse", "--verify", branch, ok=False)
        if not (body["title"] and len(body["title"]) <= 256 and is_there):
            raise Refused(
                422, "Validation Failed", errors=[{"resource": "PullRequest", "field": "head", "code": "invalid"}]
            )
        if any(each.get("branch") == branch and each["state"] == "open" for each in self.items.values()):
            raise Refused(
                422, "Validation Failed", errors=[{"message": f"A pull request already exists for {body['head']}."}]
            )
        assert body["base"] == "main"
        return self._as_pull(self.items[self.add_pull(body["title"], branch, body["body"], fork, author=LOGIN)])

    def _merge_as_asked(self, pull, body):
        if self.has_queue:
            raise Refused(405, "Repository rule violations found. Changes must be made through the merge queue")
        if body["sha"] != self.head(pull):
            raise Refused(409, "Head branch was modified. Review and try the merge again.")
        if body["merge_method"] not in self.methods:
            raise Refused(405, f"{body['merge_method'].capitalize()} merges are not allowed on this repository.")
        if pull["state"] != "open" or self._state_of(pull) not in ("clean", "unstable"):
            raise Refused(405, "Pull Request is not mergeable")
        self.merge(pull, body["merge_method"])
        return {"sha": pull["merge_commit_sha"], "merged": True}

    def _as_issue(self, item):
        shown = {name: item[name] for name in ("number", "title", "state")} | {"body": item["body"] or None}
        shown |= {"labels": [{"name": each} for each in item["labels"]], "user": {"login": item["author"]}}
        return (
            shown | {"html_url": self.address_of(item["number"])} | ({"pull_request": {}} if "branch" in item else {})
        )

    def _as_pull(self, pull):
        head, base = self.head(pull), self.git("rev-parse", "main")
        is_known = (head, base) in self._computed
        self._computed.add((head, base))
        state = self._state_of(pull) if is_known and pull["state"] == "open" else "unknown"
        return self._as_issue(pull) | {
            "head": {"ref": pull["branch"], "sha": head, "repo": {"full_name": f"{pull['fork'] or 'acme'}/shop"}},
            "base": {"ref": "main", "sha": base, "repo": {"full_name": NAME}},
            "node_id": f"PR_{pull['number']}",
            "mergeable": None if state == "unknown" else state != "dirty",
            "mergeable_state": state,
            "draft": False,
            **{name: pull[name] for name in ("merged", "merge_commit_sha")},
        }

    def _state_of(self, pull):
        if self.conflicts(head := self.head(pull)):
            return "dirty"
        if self.is_strict and self.git("merge-base", "--is-ancestor", "main", head, ok=False) is None:
            return "behind"
        runs = self.runs.get(head, {})
        passed = {name for name, run in runs.items() if run["conclusion"] == "success"}
        counted = (
            each for each in pull["reviews"] if each["author_association"] != "NONE" and each["state"] != "COMMENTED"
        )
        verdicts = list({each["user"]["login"]: each["state"] for each in counted}.values())
        is_objected = self.required_reviews and "CHANGES_REQUESTED" in verdicts
        if is_objected or verdicts.count("APPROVED") < self.required_reviews or self.required_checks - passed:
            return "blocked"
        return "clean" if passed == runs.keys() else "unstable"
