"""A real Gitea on loopback, and a repository on it that a test steers as it does the loopback hosts."""

import itertools
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.repositories import UserRepository
from tests.waiting import wait_until

INSTALLED = Path(__file__).parents[1] / ".tools/gitea/bin/gitea"
PASSWORD = "a-password-of-this-test"
SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = {is_root}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$10$20
[api]
MAX_RESPONSE_ITEMS = 2
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
BATCH_LENGTH = 1
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""
EVENTS = {"APPROVED": "APPROVED", "CHANGES_REQUESTED": "REQUEST_CHANGES", "COMMENTED": "COMMENT"}
STATES = {"success": "success", "failure": "failure", None: "pending"}
_numbers = itertools.count(1)


class Gitea:
    """acme administers it, ann is the user, bob a teammate and eve a stranger."""

    def __init__(self, folder, url):
        self.folder, self.url, self.token = folder, url, ""
        self._http = httpx.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=120)

    def call(self, by, method, path, **body):
        answer = self._http.request(method, path, json=body or None, auth=(by, PASSWORD))
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def is_up(self):
        try:
            return self._http.get("/version").is_success
        except httpx.TransportError:
            return False


@contextmanager
def running(folder):
    program = str(INSTALLED) if INSTALLED.exists() else shutil.which("gitea")
    assert program, "Gitea is not installed: run deploy/test."
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "app.ini").write_text(SETTINGS.format(port=port, is_root=os.geteuid() == 0))
    command = [program, "--work-path", folder, "--config", folder / "app.ini"]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    gitea = Gitea(folder, f"http://127.0.0.1:{port}")
    with (
        (folder / "output").open("w") as log,
        subprocess.Popen([*command, "web"], env=env, stdout=log, stderr=log) as web,
    ):
        try:
            wait_until(lambda: web.poll() is not None or gitea.is_up(), "Gitea to start")
            assert web.poll() is None, (folder / "output").read_text()
            admin = ["--username", "acme", "--password", PASSWORD, "--email", "acme@example.com", "--admin"]
            subprocess.run([*command, "admin", "user", "create", *admin], env=env, stdout=log, stderr=log, check=True)
            for name in ("ann", "bob", "eve"):
                person = {"username": name, "email": f"{name}@example.com", "must_change_password": False}
                gitea.call("acme", "POST", "/admin/users", password=PASSWORD, **person)
            scopes = ["write:repository", "write:issue", "read:user"]
            gitea.token = gitea.call("ann", "POST", "/users/ann/tokens", name="crew", scopes=scopes)["sha1"]
            yield gitea
        finally:
            web.kill()


class GiteaRepository:
    """The user's repository gets it as its origin, with no login: only the product's token can push."""

    def __init__(self, gitea, folder, users):
        self.gitea, self.folder, self.short_name = gitea, folder, f"shop-{next(_numbers)}"
        self.name, self.violations, self._forks, self._pushes = f"acme/{self.short_name}", [], set(), itertools.count()
        self.address = f"{gitea.url}/{self.name}"
        self.bare = gitea.folder / f"data/gitea-repositories/{self.name}.git"
        gitea.call("acme", "POST", "/user/repos", name=self.short_name, default_branch="main")
        for name in ("ann", "bob"):
            self.call("acme", "PUT", f"collaborators/{name}", permission="write")
        users.git("push", "--quiet", self._remote("acme", "acme"), "main")
        users.git("remote", "add", "origin", f"{self.address}.git")
        users.git("fetch", "--quiet", "origin")
        wait_until(lambda: not gitea.call("acme", "GET", f"/repos/{self.name}")["empty"], "Gitea to see the push")

    def call(self, by, method, path, **body):
        return self.gitea.call(by, method, f"/repos/{self.name}/{path}", **body)

    def _remote(self, by, owner):
        return self.gitea.url.replace("://", f"://{by}:{PASSWORD}@") + f"/{owner}/{self.short_name}.git"

    def git(self, *arguments, ok=True):
        done = subprocess.run(["git", *arguments], cwd=self.bare, capture_output=True, text=True)
        assert not (ok and done.returncode), done.stderr
        return None if done.returncode else done.stdout.strip()

    def protect(self, reviews=0, checks=(), is_strict=False):
        pushers = {"enable_push": True, "enable_push_whitelist": True, "push_whitelist_usernames": ["bob"]}
        statuses = {"enable_status_check": bool(checks), "status_check_contexts": list(checks)}
        rule = {"rule_name": "main", "required_approvals": reviews, "block_on_outdated_branch": is_strict}
        self.call("acme", "POST", "branch_protections", **rule, **pushers, **statuses)

    def forbid_pushes(self):
        self.call("acme", "DELETE", "collaborators/ann")

    def teammate_pushes(self, files, branch="main", fork=""):
        if fork and fork not in self._forks:
            self.call(fork, "POST", "forks", name=self.short_name)
            self._forks.add(fork)
        remote = self._remote(fork or "bob", fork or "acme")
        theirs = UserRepository(self.folder / f"teammate-{next(self._pushes)}", files=None)
        theirs.git("pull", "--quiet", remote, branch if theirs.git("ls-remote", "--heads", remote, branch) else "main")
        theirs.commit(files, "A teammate's")
        theirs.git("push", "--quiet", remote, f"HEAD:refs/heads/{branch}")
        return theirs.git("rev-parse", "HEAD")

    def force_pushes(self, files, branch):
        """In place of all that the branch has beyond main."""
        theirs, remote = (
            UserRepository(self.folder / f"teammate-{next(self._pushes)}", files=None),
            self._remote("bob", "acme"),
        )
        theirs.git("pull", "--quiet", remote, "main")
        if files:
            theirs.commit(files, "Instead")
        theirs.git("push", "--quiet", "--force", remote, f"HEAD:refs/heads/{branch}")
        return theirs.git("rev-parse", "HEAD")

    def rename(self):
        self.short_name += "-renamed"
        self.gitea.call("acme", "PATCH", f"/repos/{self.name}", name=self.short_name)
        self.name, self.bare = f"acme/{self.short_name}", self.bare.with_name(f"{self.short_name}.git")

    def change_pull(self, **values):
        self.call("bob", "PATCH", f"pulls/{self.pull['number']}", **values)

    def _labels(self, names):
        known = {each["name"]: each["id"] for each in self.call("acme", "GET", "labels")}
        return [
            known.get(name) or self.call("acme", "POST", "labels", name=name, color="#00aabb")["id"] for name in names
        ]

    def add_issue(self, title, body="", labels=()):
        return self.call("bob", "POST", "issues", title=title, body=body, labels=self._labels(labels))["number"]

    def add_pull(self, title, branch, body="", fork="", labels=()):
        wanted = {"head": f"{fork}:{branch}" if fork else branch, "base": "main", "labels": self._labels(labels)}
        return self.call(fork or "bob", "POST", "pulls", title=title, body=body, **wanted)["number"]

    def address_of(self, number):
        return self.call("acme", "GET", f"issues/{number}")["html_url"]

    @property
    def pull(self):
        latest = self.call("acme", "GET", "pulls?state=all")[:1]
        return latest[0] | {"branch": latest[0]["head"]["ref"]} if latest else None

    def head(self):
        return self.pull["head"]["sha"]

    def review(self, state, body="", by="bob", on=None):
        placed = [{"path": path, "new_position": 1, "body": text} for path, text in (on or {}).items()]
        self.call(by, "POST", f"pulls/{self.pull['number']}/reviews", event=EVENTS[state], body=body, comments=placed)

    def report(self, name, conclusion, log="", commit=None):
        """With no runner, a check is a status, and what it has to say is its description."""
        self.call(
            "bob", "POST", f"statuses/{commit or self.head()}", context=name, state=STATES[conclusion], description=log
        )

    def merge(self, pull):
        wait_until(lambda: self.pull["mergeable"], "Gitea to have looked for conflicts")
        self.call("bob", "POST", f"pulls/{pull['number']}/merge", Do="squash")

    def comments(self):
        return [each["body"] for each in self.call("acme", "GET", f"issues/{self.pull['number']}/comments")]

    def _reviews(self):
        path = f"pulls/{self.pull['number']}/reviews"
        pages = (self.call("acme", "GET", f"{path}?page={page}&limit=2") for page in itertools.count(1))
        return [(review, path) for page in itertools.takewhile(bool, pages) for review in page]

    def on_lines(self):
        found = [
            each
            for review, path in self._reviews()
            for each in self.call("acme", "GET", f"{path}/{review['id']}/comments")
        ]
        return [(each["path"], each["position"], each["body"]) for each in found]

    def verdicts(self):
        return [review["state"] for review, _ in self._reviews() if review["state"] != "COMMENT"]
