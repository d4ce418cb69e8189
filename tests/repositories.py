"""Real git repositories, standing for the user's."""

import os
import subprocess

CHECK = "sh check.sh"
FILES = {
    "README.md": "# Shop\n",
    "notes.txt": "one\ntwo\nthree\n",
    "check.sh": "if grep -rq BROKEN --include='*.txt' .; then echo 'a file is BROKEN'; exit 1; fi\n",
    ".gitignore": ".env\n*.log\n",
}


class UserRepository:
    def __init__(self, path, files=FILES, branch="main"):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "--quiet", f"--initial-branch={branch}")
        self.git("config", "user.name", "Ann Example")
        self.git("config", "user.email", "ann@example.com")
        if files:
            self.commit(files, "First")

    def git(self, *arguments):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": "/dev/null", "GIT_OPTIONAL_LOCKS": "0"}
        done = subprocess.run(["git", *arguments], cwd=self.path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, files, subject="The user's own"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "--quiet", "-m", subject)

    def subjects(self, branch="main"):
        return self.git("log", "--format=%s", branch).splitlines()
