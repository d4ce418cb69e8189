"""pocketcrew and its peers. Each is a process with a scratch HOME, and a Bot API and a model of its own."""

import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import psutil

from tests.benchmarks.side_by_side import far_ends
from tests.crew import ANN
from tests.product import PROGRAM, Product
from tests.repositories import UserRepository
from tests.waiting import PATIENCE

ROOT = Path(__file__).parents[3]
PEERS_FOLDER = (ROOT / ".tools/peers").resolve()
STOP_AFTER_SECONDS, STOP_SECONDS = 0.5, 10
_numbers = itertools.count(1)


@cache
def embedding_model():
    """The default one's folder. It is looked up by another process, since this one should share no library."""
    script = "from core.base.search.embedder import find; from core.base.system.settings import Settings; "
    script += "print(find(Settings.model_fields['embedding_model'].default))"
    return subprocess.check_output([sys.executable, "-I", "-c", script], text=True).strip()


class Contender:
    name = ""

    def __enter__(self):
        self._stack, self.process = ExitStack(), None
        self.folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.folder.chmod(0o711)  # run as root, Postgres is another user
        self.telegram = self._stack.enter_context(far_ends.BotApi())
        self.model = self._stack.enter_context(far_ends.model_server())
        self.telegram.open_chat(ANN)
        self.command, self.env = self.set_up()
        return self

    def __exit__(self, kind, *_):
        with self._stack:
            self.kill()
            if kind and self.process:
                print(f"{self.name} printed:\n{(self.folder / 'out').read_text()[-3000:]}", file=sys.stderr)

    def set_up(self):
        """Write its settings. Returns its command, and the variables that it needs."""
        raise NotImplementedError

    def launch(self):
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LANG": "C.UTF-8", **self.env}
        with (self.folder / "out").open("w") as out:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": out}
            self.process = psutil.Popen(self.command, env=env, cwd=self.folder, start_new_session=True, **streams)

    def settle_in(self):
        pass

    def stop(self):
        """A peer can hang if it is stopped just after an answer."""
        time.sleep(STOP_AFTER_SECONDS)
        self.process.terminate()
        with suppress(psutil.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        self.kill()

    def kill(self, victims=()):
        for process in victims or self.processes():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)
        if self.process:
            self.process.wait()

    def processes(self):
        is_running = self.process and self.process.poll() is None
        return [self.process, *self.process.children(recursive=True)] if is_running else []

    def megabytes(self):
        total = 0
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 1e6

    def cpu_seconds(self, processes):
        """From the scheduler, whose clock is finer than psutil's."""
        total = 0
        for each in (thread for process in processes for thread in Path(f"/proc/{process.pid}/task").glob("*")):
            with suppress(OSError):
                total += int((each / "schedstat").read_text().split()[0])
        return total / 1e9

    def say(self, who=ANN, padding=""):
        word = f"ping{next(_numbers)}x"
        self.telegram.say(who, padding + word)
        return word

    def answer_to(self, word, who=ANN, seconds=PATIENCE):
        return self.telegram.wait_for(who, lambda message: "Heard" in message.text and word in message.text, seconds)

    def seconds_to_answer(self):
        started = time.monotonic()
        return self.answer_to(self.say()).at - started

    def seconds_to_first_answer(self):
        """The message is sent the moment that it first polls, since a peer drops what was waiting."""
        self.telegram.calls.clear()
        started = time.monotonic()
        self.launch()
        self.telegram.wait_until_connected()
        return self.answer_to(self.say()).at - started


class Pocketcrew(Contender):
    name = "pocketcrew"

    def __init__(self, program=PROGRAM, **settings):
        self._program, self._settings = program, settings

    def set_up(self):
        self.repository, self.product = UserRepository(self.folder / "shop"), Product(self.folder)
        self.product.use_model(self.model)
        self.product.use_telegram(self.telegram)
        self.product.settings |= {"EMBEDDING_MODEL": embedding_model()} | self._settings
        self._stack.callback(self.product.close)
        env = {f"POCKETCREW_{name}": value for name, value in self.product.settings.items()}
        return [self._program, "up", str(self.repository.path)], env

    def settle_in(self):
        """The indexing that follows a first start, so that it falls into no measure."""
        subprocess.run([self._program, "kb", "index"], env=self.product.environment(), capture_output=True, check=True)

    def port(self):
        return next(each.laddr.port for each in self.process.net_connections() if each.status == psutil.CONN_LISTEN)

    def milliseconds_to_status(self):
        started = time.monotonic()
        self.telegram.command(ANN, "/status")
        answer = self.telegram.wait_for(ANN, lambda each: each.at > started and "shop is " in each.text)
        return (answer.at - started) * 1000

    def processes(self):
        """Postgres too, even if an earlier process started it."""
        postgres = self.product.postgres()
        found = super().processes() + ([postgres, *postgres.children()] if postgres else [])
        return list({process.pid: process for process in found}.values())


class Peer(Contender):
    requirements = ()

    @classmethod
    def program(cls, name):
        return str(PEERS_FOLDER / cls.name / "bin" / name)

    @classmethod
    def install(cls):
        """From PyPI, once, and compiled as pocketcrew's own packages are."""
        folder, wanted = PEERS_FOLDER / cls.name, " ".join(cls.requirements)
        if (stamp := folder / "installed").exists() and stamp.read_text() == wanted:
            return
        print(f"Installing {wanted} into {folder}...", file=sys.stderr)
        uv = ["sh", "-c", 'pc_root=$PWD; . deploy/environment.sh; run_uv "$@"', "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], cwd=ROOT, check=True)
        options = ["--compile-bytecode", "--python", cls.program("python")]
        subprocess.run([*uv, "pip", "install", *options, *cls.requirements], cwd=ROOT, check=True)
        stamp.write_text(wanted)

    def write(self, name, settings):
        """JSON is YAML too."""
        (self.folder / name).parent.mkdir()
        (self.folder / name).write_text(json.dumps(settings))


class Nanobot(Peer):
    name = "nanobot"
    requirements = ("nanobot-ai==0.3.5", "python-telegram-bot[socks,webhooks]", "socksio", "python-socks[asyncio]<3")

    def set_up(self):
        settings = {
            "agents": {"defaults": {"model": "scripted", "provider": "custom"}},
            "providers": {"custom": {"apiKey": "none", "apiBase": self.model.url}},
            "channels": {"telegram": {"enabled": True, "token": self.telegram.token, "allowFrom": [str(ANN)]}},
        }
        self.write(".nanobot/config.json", settings)
        launcher = Path(__file__).with_name("nanobot_launcher.py")
        return [self.program("python"), "-I", str(launcher), self.telegram.url], {}


class Hermes(Peer):
    name = "hermes"
    requirements = ("hermes-agent[messaging]==0.19.0",)

    def set_up(self):
        addresses = {"base_url": f"{self.telegram.url}/bot", "base_file_url": f"{self.telegram.url}/file/bot"}
        model = {"default": "scripted", "provider": "custom", "base_url": self.model.url, "context_length": 128_000}
        settings = {
            "model": model,
            "platforms": {"telegram": {"enabled": True, "extra": addresses}},
            "security": {"allow_lazy_installs": False, "tirith_enabled": False},
        }
        self.write(".hermes/config.yaml", settings)
        return [self.program("hermes"), "gateway", "run"], {
            "OPENAI_API_KEY": "none",
            "TELEGRAM_BOT_TOKEN": self.telegram.token,
            "TELEGRAM_ALLOWED_USERS": str(ANN),
            "TELEGRAM_HOME_CHANNEL": str(ANN),
            "HERMES_TELEGRAM_DISABLE_FALLBACK_IPS": "1",
        }


PEERS = (Nanobot, Hermes)
