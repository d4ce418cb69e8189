"""What the loopback code hosts share: a real bare repository, its forks, and pull requests' refs in it."""

import itertools
import subprocess
import threading

from tests.repositories import UserRepository

REFUSE = """#!/bin/sh
[ ! -f read_only ] || { echo "Permission denied." >&2; exit 1; }
[ "$1" != refs/heads/main ] || [ ! -f protected ] ||
    { echo "error: GH006: Protected branch update failed for $1." >&2; exit 1; }
"""


class HostedRepository:
    """An item is a dict. A pull request has a "branch", and a "fork" if that is in somebody's."""

    site = name = head_ref = ""

    def __init__(self, folder, users):
        """`users` is the user's repository, which gets this as its origin."""
        self.bare, self.folder, self.address = folder / "hosted.git", folder, f"{self.site}/{self.name}"
        users.git("clone", "--quiet", "--bare", ".", self.bare)
        (self.bare / "hooks/update").write_text(REFUSE)
        (self.bare / "hooks/update").chmod(0o755)
        self.git("config", "receive.denyNonFastForwards", "true")
        users.git("remote", "add", "origin", f"{self.address}.git")
        users.git("config", f"url.{self.bare}.insteadOf", f"{self.address}.git")
        users.git("config", f"url.{folder}/ann.git.insteadOf", f"{self.site}/ann/shop.git")
        users.git("fetch", "--quiet", "origin")
        self.items, self.requests, self.violations = {}, [], []
        self.required_reviews, self.required_checks, self.may_push = 0, set(), True
        self.has_queue, self.queue, self.is_strict = False, [], False
        self._ids, self._numbers = itertools.count(1000), itertools.count(40)
        self._moving_head = threading.Lock()  # a test's thread and the server's both look

    def git(self, *arguments, ok=True):
        identity = ("-c", "user.name=Host", "-c", "user.email=noreply@host.example")
        done = subprocess.run(["git", *identity, *arguments], cwd=self.bare, capture_output=True, text=True)
        assert not (ok and done.returncode), done.stderr
        return None if done.returncode else done.stdout.strip()

    def protect(self, reviews=0, checks=(), is_strict=False):
        (self.bare / "protected").touch()
        self.required_reviews, self.required_checks = reviews, set(checks)
        self.is_strict = is_strict

    def forbid_pushes(self):
        (self.bare / "read_only").touch()
        self.may_push = False

    def make_fork(self, owner):
        if not (path := self.folder / f"{owner}.git").exists():
            self.git("clone", "--quiet", "--bare", ".", path)
        return path

    def teammate_pushes(self, files, branch="main", fork=""):
        into = self.make_fork(fork) if fork else self.bare
        theirs = UserRepository(self.folder / f"teammate-{next(self._ids)}", files=None)
        exists = self.git("-C", into, "rev-parse", "--verify", branch, ok=False)
        theirs.git("pull", "--quiet", into, branch if exists else "main")
        theirs.commit(files, "A teammate's")
        self.git("-C", into, "fetch", "--quiet", theirs.path, f"HEAD:refs/heads/{branch}")
        return theirs.git("rev-parse", "HEAD")

    def add_issue(self, title, body="", labels=(), **more):
        number = next(self._numbers)
        self.items[number] = {"number": number, "title": title, "body": body, "state": "open", "comments": []}
        self.items[number] |= {"labels": list(labels), "author": "eve"} | more
        return number

    def add_pull(self, title, branch, body="", fork="", **more):
        said = {"branch": branch, "reviews": [], "line_comments": [], "merged": False, "merge_commit_sha": None}
        return self.add_issue(title, body, **said | {"fork": fork, "author": fork or "bob"} | more)

    @property
    def pull(self):
        return next((item for item in reversed(self.items.values()) if "branch" in item), None)

    def head(self, pull=None):
        pull = pull or self.pull
        with self._moving_head:
            holder = self.make_fork(pull["fork"]) if pull["fork"] else self.bare
            if (head := self.git("-C", holder, "rev-parse", pull["branch"])) != pull.get("seen"):
                self.git("fetch", "--quiet", holder, f"+{pull['branch']}:{self.head_ref.format(pull['number'])}")
                pull["seen"] = head
        return head

    def merge(self, pull, method="squash"):
        head = self.head(pull)
        parents = ["-p", "main", *["-p", head] * (method == "merge")]
        tree = self.git("merge-tree", "--write-tree", "main", head)
        commit = self.git("commit-tree", tree, *parents, "-m", f"{pull['title']} (#{pull['number']})")
        self.git("update-ref", "refs/heads/main", commit)
        pull |= {"merged": True, "state": "closed", "merge_commit_sha": commit, "method": method}

    def conflicts(self, head):
        return self.git("merge-tree", "--write-tree", "main", head, ok=False) is None

    def is_in_diff(self, pull, path, line):
        """None if the diff does not show the line, else its number before, or 0 for a new one."""
        old = new = 0
        for row in self.git("diff", f"main...{self.head(pull)}", "--", path).splitlines():
            if row.startswith("@@"):
                old, new = (abs(int(part.split(",")[0])) for part in row.split()[1:3])
            elif new:
                if new == line and row[0] in " +":
                    return old if row[0] == " " else 0
                old, new = old + (row[0] in " -"), new + (row[0] in " +")
        return None

    def comments(self):
        return [each["body"] for each in self.pull["comments"]]

    def on_lines(self):
        return [(each["path"], each["line"], each["body"]) for each in self.pull["line_comments"]]

    def verdicts(self):
        return [each["state"] for each in self.pull["reviews"] if each["state"] != "COMMENTED"]
