"""The installed `pocketcrew` command, run as its own process on a state folder of its own."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from core.base.store.cluster import Cluster
from tests.crew import ANN
from tests.paths import ROOT
from tests.waiting import PATIENCE, wait_until

PROGRAM = str(Path(sys.executable).with_name("pocketcrew"))


@contextmanager
def warm_cli():
    """Gives what to put before a command line, to have tests/warm_cli.py run it."""
    script, pipe = str(ROOT / "tests/warm_cli.py"), subprocess.PIPE
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        address = f"{folder}/cli"
        with subprocess.Popen([sys.executable, "-I", script, "serve", address], stdin=pipe, stdout=pipe) as server:
            assert server.stdout.readline() == b"ready\n"
            yield [sys.executable, "-I", "-S", script, "run", address]


class Product:
    def __init__(self, folder, warm=(), program=PROGRAM):
        self._warm, self._has_run, self.program = warm, False, program
        self.folder, self.home = folder, folder / "state"
        self.settings = {"HOME": str(self.home), "PORT": "0"}
        self.env = {}
        self.process = None
        self.wrapper = []
        """What `up` runs inside."""
        self._log = folder / "up.out"

    def use_model(self, model, engine="builtin"):
        if engine == "builtin":
            self.settings |= {"MODEL": "scripted", "MODEL_URL": model.url, "MODEL_KEY": model.key or ""}
        else:
            self.settings |= {"ENGINE": engine, "CLAUDE_KEY": model.key}
            self.env |= {"ANTHROPIC_BASE_URL": model.root, "CLAUDE_CONFIG_DIR": str(self.folder / "claude")}

    def use_telegram(self, telegram, owners=str(ANN)):
        self.settings |= {"TELEGRAM_TOKEN": telegram.token, "TELEGRAM_API_URL": telegram.url, "TELEGRAM_OWNERS": owners}

    def use_discord(self, discord, owners=str(ANN)):
        self.settings |= {"DISCORD_TOKEN": discord.token, "DISCORD_API_URL": discord.url, "DISCORD_OWNERS": owners}

    def use_slack(self, slack, owners=f"U{ANN}"):
        self.settings |= {"SLACK_BOT_TOKEN": slack.token, "SLACK_APP_TOKEN": slack.app_token}
        self.settings |= {"SLACK_API_URL": slack.url, "SLACK_OWNERS": owners}

    def environment(self):
        return os.environ | self.env | {f"POCKETCREW_{name}": value for name, value in self.settings.items()}

    def launch(self, *arguments):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.wrapper, self.program, "up", *map(str, arguments)],
                env=self.environment(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def up(self, *arguments):
        self.launch(*arguments)
        self.printed("Ready")

    @property
    def output(self):
        return self._log.read_text()

    def printed(self, fragment):
        wait_until(lambda: fragment in self.output or self.process.poll() is not None, f"`up` to print {fragment!r}")
        assert fragment in self.output

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def run(self, *arguments, typed=""):
        """A test's first command starts cold, and so does any with `env`, which Python may read as it starts."""
        command = [*(self._warm if self._has_run and not self.env else ()), self.program, *map(str, arguments)]
        self._has_run = True
        options = {"env": self.environment(), "cwd": self.folder, "timeout": PATIENCE}
        return subprocess.run(command, input=typed, capture_output=True, text=True, **options)

    def ok(self, *arguments, typed=""):
        done = self.run(*arguments, typed=typed)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.ok(*arguments, "--json"))

    def refusal(self, *arguments):
        """The one line with which a command fails."""
        done = self.run(*arguments)
        assert done.returncode != 0 and done.stderr.count("\n") == 1, done.stdout + done.stderr
        return done.stderr

    def port(self):
        sockets = psutil.Process(self.process.pid).net_connections()
        return next(each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN)

    def postgres(self):
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            process = psutil.Process(int((self.home / "postgres/data/postmaster.pid").read_text().split()[0]))
            return process if process.status() != psutil.STATUS_ZOMBIE else None
        return None

    def helpers(self):
        """The engines and commands of this state folder that are alive, known by the leash that each carries."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("CREW_LEASH", "").startswith(str(self.home)):
                    found.append(process)
        return found

    def is_running(self, program):
        for process in self.helpers():
            with suppress(psutil.NoSuchProcess):
                if process.name() == program:
                    return True
        return False

    def close(self):
        if self.process and self.process.poll() is None:
            self.kill()
        if self.postgres():
            cluster = Cluster(self.home)
            cluster.join()
            cluster.leave()
