"""GitHub's REST API on loopback, over a real bare repository.

It follows docs.github.com/en/rest: its paging, conditional requests, rate limits, errors, and a `mergeable` that is
null at first. Pages are two items long, so that everything is paged.
"""

import asyncio
import hashlib
import itertools
import json
import subprocess
import time

from aiohttp import web

from tests.repositories import UserRepository

TOKEN, LOGIN, NAME = "ghp_token-of-this-test", "ann", "acme/shop"
ADDRESS = f"https://github.com/{NAME}"
PAGE = 2
REFUSE_MAIN = """#!/bin/sh
[ "$1" != refs/heads/main ] || [ -n "$IS_GITHUB" ] || [ ! -f protected ] ||
    { echo "error: GH006: Protected branch update failed for $1." >&2; exit 1; }
"""


class Refused(Exception):
    def __init__(self, status, message, **more):
        self.status, self.body = status, {"message": message, "documentation_url": "https://docs.github.com"} | more


class GitHubServer:
    def __init__(self, folder, users):
        self.answering = asyncio.Event()
        """Clear it, and requests hang."""
        self.answering.set()
        """`users` is the user's repository, which gets this as its origin."""
        self.bare, self.folder = folder / "github.git", folder
        users.git("clone", "--quiet", "--bare", ".", self.bare)
        (self.bare / "hooks/update").write_text(REFUSE_MAIN)
        (self.bare / "hooks/update").chmod(0o755)
        self.git("config", "receive.denyNonFastForwards", "true")
        users.git("remote", "add", "origin", f"{ADDRESS}.git")
        users.git("config", f"url.{self.bare}.insteadOf", f"{ADDRESS}.git")
        users.git("fetch", "--quiet", "origin")
        self.items, self.runs, self.statuses, self.logs = {}, {}, {}, {}
        self.requests, self.violations, self.faults = [], [], []
        self.required_reviews, self.required_checks, self.is_strict = 0, set(), False
        self.methods, self.remaining, self._quiet_until = {"squash", "merge", "rebase"}, 5000, 0
        self.is_fine_grained, self.may_push, self.rules, self.private_members = False, True, [], set()
        self._ids, self._numbers, self._computed = itertools.count(1000), itertools.count(40), set()

    def git(self, *arguments, ok=True):
        identity = ("-c", "user.name=GitHub", "-c", "user.email=noreply@github.example")
        done = subprocess.run(["git", *identity, *arguments], cwd=self.bare, capture_output=True, text=True)
        assert not (ok and done.returncode), done.stderr
        return None if done.returncode else done.stdout.strip()

    def protect(self, reviews=0, checks=()):
        (self.bare / "protected").touch()
        self.required_reviews, self.required_checks = reviews, set(checks)

    def teammate_pushes(self, files, branch="main", start="main"):
        theirs = UserRepository(self.folder / f"teammate-{next(self._ids)}", files=None)
        theirs.git(
            "pull", "--quiet", self.bare, branch if self.git("rev-parse", "--verify", branch, ok=False) else start
        )
        theirs.commit(files, "A teammate's")
        self.git("fetch", "--quiet", theirs.path, f"HEAD:refs/heads/{branch}")
        return self.git("rev-parse", branch)

    def add_issue(self, title, body="", labels=(), **more):
        number = next(self._numbers)
        self.items[number] = {"number": number, "title": title, "body": body, "state": "open", "comments": []}
        self.items[number] |= {"labels": [{"name": each} for each in labels], "user": {"login": "eve"}} | more
        return number

    def add_pull(self, title, branch, body="", **more):
        said = {"branch": branch, "reviews": [], "line_comments": [], "merged": False, "merge_commit_sha": None}
        return self.add_issue(title, body, **said | {"head_repository": NAME} | more)

    @property
    def pull(self):
        return next((item for item in reversed(self.items.values()) if "branch" in item), None)

    def head(self):
        return self.git("rev-parse", self.pull["branch"])

    def review(self, state, body="", by="bob", association="COLLABORATOR", on=None):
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

    def merge(self, pull, method="squash"):
        parents = ["-p", "main", *["-p", pull["branch"]] * (method == "merge")]
        tree = self.git("merge-tree", "--write-tree", "main", pull["branch"])
        commit = self.git("commit-tree", tree, *parents, "-m", f"{pull['title']} (#{pull['number']})")
        self.git("update-ref", "refs/heads/main", commit)
        pull |= {"merged": True, "state": "closed", "merge_commit_sha": commit, "method": method}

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
                return {"permission": "write" if login in self.private_members else "read"}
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
                labelled = (each for each in self.items.values() if {"name": request.query["labels"]} in each["labels"])
                return [self._as_issue(each) for each in labelled if each["state"] == request.query["state"]]
            case "GET", "pulls":
                owner, _, branch = request.query["head"].partition(":")
                found = [each for each in self.items.values() if owner == "acme" and each.get("branch") == branch]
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
                item["comments"].append({"body": body["body"], "user": {"login": LOGIN}, "author_association": "OWNER"})
                return item["comments"][-1]
            case _ if "branch" not in item:
                pass
            case "GET", "pulls" if request.headers["Accept"] == "application/vnd.github.diff":
                if item.get("is_huge"):
                    raise Refused(406, "Sorry, the diff exceeded the maximum number of lines (20000)")
                return web.Response(text=self.git("diff", f"main...{item['branch']}"))
            case "GET", "pulls":
                return self._as_pull(item)
            case "PATCH", "pulls":
                item.update({name: body[name] for name in ("state", "body") if name in body})
                return self._as_pull(item)
            case "GET", "pulls", "reviews" | "comments" as what:
                return item["reviews" if what == "reviews" else "line_comments"]
            case "PUT", "pulls", "update-branch":
                tree = self.git("merge-tree", "--write-tree", "main", item["branch"])
                merged = self.git("commit-tree", tree, "-p", item["branch"], "-p", "main", "-m", "Merge main")
                self.git("update-ref", f"refs/heads/{item['branch']}", merged, body["expected_head_sha"])
                return web.json_response({"message": "Updating pull request branch."}, status=202)
            case "PUT", "pulls", "merge":
                return self._merge_as_asked(item, body)
        raise Refused(404, "Not Found")

    def _open(self, body):
        if not (
            body["title"] and len(body["title"]) <= 256 and self.git("rev-parse", "--verify", body["head"], ok=False)
        ):
            raise Refused(
                422, "Validation Failed", errors=[{"resource": "PullRequest", "field": "head", "code": "invalid"}]
            )
        if any(each.get("branch") == body["head"] and each["state"] == "open" for each in self.items.values()):
            raise Refused(
                422, "Validation Failed", errors=[{"message": f"A pull request already exists for {body['head']}."}]
            )
        assert body["base"] == "main"
        return self._as_pull(
            self.items[self.add_pull(body["title"], body["head"], body["body"], user={"login": LOGIN})]
        )

    def _merge_as_asked(self, pull, body):
        if body["sha"] != self.git("rev-parse", pull["branch"]):
            raise Refused(409, "Head branch was modified. Review and try the merge again.")
        if body["merge_method"] not in self.methods:
            raise Refused(405, f"{body['merge_method'].capitalize()} merges are not allowed on this repository.")
        if pull["state"] != "open" or self._state_of(pull) not in ("clean", "unstable"):
            raise Refused(405, "Pull Request is not mergeable")
        self.merge(pull, body["merge_method"])
        return {"sha": pull["merge_commit_sha"], "merged": True}

    def _as_issue(self, item):
        kind = "pull" if "branch" in item else "issues"
        shown = {name: item[name] for name in ("number", "title", "state", "labels", "user")} | {
            "body": item["body"] or None
        }
        return (
            shown
            | {"html_url": f"{ADDRESS}/{kind}/{item['number']}"}
            | ({"pull_request": {}} if "branch" in item else {})
        )

    def _as_pull(self, pull):
        head, base = self.git("rev-parse", pull["branch"], "main").split()
        is_known = (head, base) in self._computed
        self._computed.add((head, base))
        state = self._state_of(pull) if is_known and pull["state"] == "open" else "unknown"
        return self._as_issue(pull) | {
            "head": {"ref": pull["branch"], "sha": head, "repo": {"full_name": pull["head_repository"]}},
            "base": {"ref": "main", "sha": base},
            "mergeable": None if state == "unknown" else state != "dirty",
            "mergeable_state": state,
            "draft": False,
            **{name: pull[name] for name in ("merged", "merge_commit_sha")},
        }

    def _state_of(self, pull):
        if self.git("merge-tree", "--write-tree", "main", pull["branch"], ok=False) is None:
            return "dirty"
        if self.is_strict and self.git("merge-base", "--is-ancestor", "main", pull["branch"], ok=False) is None:
            return "behind"
        runs = self.runs.get(self.git("rev-parse", pull["branch"]), {})
        passed = {name for name, run in runs.items() if run["conclusion"] == "success"}
        counted = (
            each for each in pull["reviews"] if each["author_association"] != "NONE" and each["state"] != "COMMENTED"
        )
        verdicts = list({each["user"]["login"]: each["state"] for each in counted}.values())
        is_objected = self.required_reviews and "CHANGES_REQUESTED" in verdicts
        if is_objected or verdicts.count("APPROVED") < self.required_reviews or self.required_checks - passed:
            return "blocked"
        return "clean" if passed == runs.keys() else "unstable"
