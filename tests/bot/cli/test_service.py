"""Units are checked by systemd's own parser. An install runs the real service, started as bare as a manager would."""

import os
import plistlib
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import psutil
import pytest

from bot.cli.service import installer, launchd, service_env, systemd
from bot.cli.service.job import Job
from core.base.system.refusal import Refusal
from core.base.system.settings import load_settings
from tests.crew import ANN

AWKWARD = ["plain", "my crew 100%h $HOME ${X}", 'it\'s "é" a\\b; <&>']


@pytest.mark.skipif(sys.platform != "linux", reason="systemd")
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.heavy
def test_systemd_verifies_the_unit_and_reads_back_its_paths(name, tmp_path):
    job = Job(tmp_path / name, "worker", 90, tmp_path / name / "pocketcrew")
    (file := tmp_path / "pocketcrew.service").write_text(systemd.unit(job))

    def verify(**env):
        env |= {"XDG_RUNTIME_DIR": str(tmp_path), "HOME": str(tmp_path), "PATH": os.environ["PATH"]}
        command = ["systemd-analyze", "--user", "verify", file]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True)

    assert verify().stderr == ""
    read = verify(SYSTEMD_LOG_LEVEL="debug").stdout
    assert f"Environment: POCKETCREW_HOME={job.home}\n" in read and f"FileToAppend: {job.log}\n" in read
    assert "KillMode: mixed" in read and "TimeoutStopSec: 2min 30s" in read


@pytest.mark.parametrize("name", AWKWARD)
def test_launchd_gets_the_paths_as_they_are(name):
    job = Job(Path("/", name), "up", 60, Path("/", name, "pocketcrew"))
    agent = plistlib.loads(launchd.agent("local.pocketcrew", job))
    assert agent["ProgramArguments"] == [f"/{name}/pocketcrew", "service", "run", "up"] and agent["ExitTimeOut"] > 60
    assert agent["EnvironmentVariables"] == {"POCKETCREW_HOME": f"/{name}"}


def test_a_path_that_would_add_a_line_to_the_unit_is_refused():
    with pytest.raises(Refusal, match="plain characters"):
        Job(Path("/state\nExecStartPre=/bin/false"), "up", 60)


def test_turns_fit_the_memory():
    assert [service_env.turns_that_fit(int(gb * 2**30)) for gb in (1, 3.8, 7.7, 15.5, 128)] == [1, 1, 4, 8, 8]


class BareKeeper:
    """Gives the job no more of an environment than a service manager does."""

    def __init__(self, product):
        self.product, self.is_installed = product, False

    def start(self, job):
        env = {"HOME": os.environ["HOME"], "PATH": "/usr/bin:/bin", "POCKETCREW_HOME": str(job.home)}
        with job.log.open("a") as log:
            self.product.process = subprocess.Popen(job.argv, env=env, cwd="/", stdout=log, stderr=log)
        self.is_installed = True

    def stop(self):
        if self.pid():
            self.product.stop()

    def pid(self):
        return process.pid if (process := self.product.process) and process.poll() is None else None

    def remove(self):
        self.is_installed = False

    def require(self): ...

    def outlive_logout(self): ...


@pytest.fixture
def install(product, model, telegram, monkeypatch):
    def install(folder=None):
        for name, value in product.environment().items():
            monkeypatch.setenv(name, value)
        installer.install(load_settings(), install.keeper, Job(product.home, "up", 60), folder)

    product.use_model(model)
    product.use_telegram(telegram)
    (product.folder / "up.out").symlink_to(product.home / "service.log")
    monkeypatch.setattr("bot.cli.service.service_trial.TOOLS", ("git", "cargo", "go"))
    install.keeper = BareKeeper(product)
    return install


def test_the_service_has_the_shells_settings_and_tools_and_no_secret_is_left_open(
    install, product, telegram, repository, tmp_path, capsys
):
    (tools := tmp_path / "my tools").mkdir()
    # One needs the PATH, and the other works only for as long as the service is not there.
    for name, script in {"cargo": "true", "go": f"test ! -e '{product.home}/service.log'"}.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    product.env = {"PATH": f"{tools}:{os.environ['PATH']}", "GH_TOKEN": "ghp_needed", "BANK_PIN": "not-ours"}
    product.settings["PERMISSIONS"] = "trust"
    with pytest.raises(Refusal, match="no workspace yet"):
        install()
    with pytest.raises(Refusal, match="Not working inside the service: tools"):
        install(repository.path)
    printed = capsys.readouterr().out
    assert "✗ tools: go: runs in your shell" in printed and "✓ engines: claude, codex" in printed
    assert "✓ model: scripted" in printed and "Ready: write to @" in printed and "Ctrl-C" not in printed

    telegram.say(ANN, "ping-1")
    telegram.wait_for(ANN, "Heard ping-1")
    inside = psutil.Process(product.process.pid).environ()
    assert inside["PATH"].startswith(f"{tools}:") and inside["GH_TOKEN"] == "ghp_needed" and "BANK_PIN" not in inside
    assert inside["POCKETCREW_TURNS_AT_ONCE"] == str(service_env.turns_that_fit(psutil.virtual_memory().total))
    assert tomllib.loads((product.home / "config.toml").read_text())["telegram_token"] == telegram.token
    for name in ("config.toml", "service-environment.json", "service.log"):
        assert stat.S_IMODE((product.home / name).stat().st_mode) == 0o600
    assert product.ok("service", "logs", "-n", "1") == "ceo: Heard ping-1\n"

    product.settings["TELEGRAM_TOKEN"] = "123456:not-the-right-token"
    with pytest.raises(Refusal, match=r"did not start, so it is not installed.*token"):
        install()
    assert not install.keeper.is_installed and not (product.home / "service-environment.json").exists()
    assert telegram.token in (product.home / "config.toml").read_text()
