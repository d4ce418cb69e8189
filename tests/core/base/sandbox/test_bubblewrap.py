import os
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from core.base.sandbox import seatbelt, system_view
from core.base.sandbox.bubblewrap import Sandbox
from core.base.sandbox.runner import Command, Runner, try_to_escape
from core.base.sandbox.sandbox_advice import explain_failure
from core.base.sandbox.seatbelt import Seatbelt
from core.base.sandbox.socket_bridge import SocketBridge


@pytest.fixture
def run(state, views):
    async def run(script, network=False, **changes):
        runner = await Runner.start(state)
        if runner.problem:
            pytest.skip(runner.problem)
        return await runner.run(Command(script, replace(views, **changes), network=network))

    return run


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return tmp_path / "user"


def put(path, text="hush", mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def lead_path_with(monkeypatch, *folders):
    monkeypatch.setenv("PATH", ":".join([*map(str, folders), os.environ["PATH"]]))


async def test_only_writable_views_and_home_can_be_changed(run, views, state):
    put(state / "other/file", "shared")
    put(state / "config.toml")
    outcome = await run("cat ../other/file ../config.toml; touch mine ~/cache ../other/new ../new")
    assert "shared" in outcome.output and "hush" not in outcome.output
    assert (views.cwd / "mine").exists() and (views.home / "cache").exists()
    assert not (state / "other/new").exists() and not (state / "new").exists()


async def test_the_network_is_reached_only_when_asked_for(run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f": <>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        assert not (await run(script)).ok
        assert (await run(script, network=True)).ok


async def test_a_command_has_no_capabilities_and_cannot_see_us(run):
    outcome = await run(f"grep CapEff /proc/self/status; test ! -e /proc/{os.getpid()}/environ")
    assert (outcome.ok, outcome.output.split()) == (True, ["CapEff:", "0" * 16])


async def test_what_others_may_not_read_in_etc_is_masked(run, tmp_path, monkeypatch):
    etc = tmp_path / "etc"
    put(etc / "hosts", "open", 0o644)
    put(etc / "ssh/host_key", mode=0o600)
    put(etc / "private/key", mode=0o644).parent.chmod(0o710)
    put(etc / "pip.conf", "index-url = https://me:hush@index.invalid", 0o644)
    private_in = system_view._private_in
    monkeypatch.setattr(system_view, "_SYSTEM", (*system_view._SYSTEM, str(etc)))
    monkeypatch.setattr(system_view, "_private_in", lambda folder: private_in(str(etc) if folder == "/etc" else folder))
    assert (await run(f"grep -rsh . {etc}")).output == "open\n"


async def test_toolchains_work_and_the_rest_of_home_is_not_shown(run, user, monkeypatch):
    put(user / ".cargo/bin/cargo", '#!/bin/sh\ncat "$RUSTUP_HOME/version"')
    put(user / ".rustup/version", "rust\n")
    put(user / ".local/share/tools/lint/lib/name", "lint\n")
    lint = put(user / ".local/share/tools/lint/bin/lint", '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../lib/name"')
    put(user / ".local/bin/plain", "#!/bin/sh\necho plain")
    (user / ".local/bin/lint").symlink_to(lint)
    put(user / "node/v1/bin/node", "#!/bin/sh\necho node")
    (user / "node/current").symlink_to("v1")
    for secret in (".cargo/credentials.toml", ".ssh/key", ".local/share/keyrings/login", "node/v1/.env", ".netrc"):
        put(user / secret)
    monkeypatch.delenv("RUSTUP_HOME", raising=False)
    lead_path_with(monkeypatch, user / ".cargo/bin", user / ".local/bin", user / "node/current/bin", user)
    assert (await run(f"cargo; lint; plain; node; grep -r hush {user}")).output == "rust\nlint\nplain\nnode\n"


async def test_a_venv_on_path_brings_its_base_interpreter(run, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-I", "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    monkeypatch.setenv("PATH", f"{tmp_path}/venv/bin:{os.defpath}")
    assert (await run("python -c 'import sqlite3, sys; print(sys.prefix)'")).output == f"{tmp_path}/venv\n"


@pytest.mark.parametrize("program", ["python3", "node", "cargo"])
async def test_the_toolchains_of_this_machine_run(run, program):
    script = f"{program} --version"
    outside = subprocess.run(script, shell=True, capture_output=True, text=True, cwd="/")
    if outside.returncode:
        pytest.skip(f"{program} is not installed")
    assert (await run(script)).output == outside.stdout


async def test_the_state_folder_and_checkouts_are_masked_under_a_shown_folder(run, tmp_path, state, monkeypatch):
    monkeypatch.setattr(system_view, "_SYSTEM", (*system_view._SYSTEM, str(tmp_path)))
    for secret in (state / "config.toml", tmp_path / "checkout/.env", tmp_path / "checkout/bin/tool"):
        put(secret)
    put(tmp_path / "public", "open\n")
    lead_path_with(monkeypatch, tmp_path / "checkout/bin")
    outcome = await run(f"echo mine >file; grep -rh . {tmp_path} | sort", hidden=(tmp_path / "checkout",))
    assert outcome.output == "mine\nopen\n"


async def test_the_state_folder_is_masked_inside_a_view(run, tmp_path, state):
    put(state / "config.toml")
    put(tmp_path / "notes", "open\n")
    assert (await run(f"grep -rh . {tmp_path}", readable=(tmp_path,))).output == "open\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a sandbox")
async def test_a_bubblewrap_that_confines_nothing_fails_the_self_test(state, tmp_path, monkeypatch):
    sham = '#!/bin/sh\nwhile [ "$1" != --chdir ]; do shift; done; cd "$2"; shift 3; exec "$@"'
    lead_path_with(monkeypatch, put(tmp_path / "sham/bwrap", sham).parent)
    runner = await Runner.start(state)
    assert not runner.sandboxed
    assert "the state folder can be read" in runner.problem


@pytest.mark.parametrize(
    ("system", "advice"), [("linux", "sudo dnf install bubblewrap"), ("darwin", "sandbox-exec is missing")]
)
async def test_a_missing_sandbox_comes_with_its_fix(state, monkeypatch, system, advice):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: {"ID": "rocky", "ID_LIKE": "rhel fedora"})
    assert advice in (await Runner.start(state)).problem


@pytest.mark.parametrize(
    ("sign", "advice"),
    [
        ("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "/usr/bin/bwrap flags=(unconfined) { userns, }"),
        (".dockerenv", "--security-opt seccomp=unconfined"),
    ],
)
def test_a_refused_namespace_comes_with_its_fix(tmp_path, sign, advice):
    put(tmp_path / sign, "1\n")
    assert advice in explain_failure("/usr/bin/bwrap", "bwrap: setting up uid map: Permission denied", tmp_path)


async def test_seatbelt_is_under_the_same_self_test(state, tmp_path, monkeypatch):
    lead_path_with(monkeypatch, put(tmp_path / "sham/sandbox-exec", '#!/bin/sh\nshift 2; exec "$@"').parent)
    monkeypatch.setattr(sys, "platform", "darwin")
    runner = await Runner.start(state)
    assert not runner.sandboxed and "the state folder can be read" in runner.problem


def test_seatbelts_last_word_on_a_path_is_that_of_the_innermost_view(state, views):
    (scratch := state / "scratch").mkdir()
    profile = Seatbelt("sandbox-exec", state).prefix(views, scratch, network=False, bridge=SocketBridge(4242))[2]

    def answer(operation, path):
        rules = re.findall(rf'\((allow|deny) {operation}\*[\w -]*\(subpath "(.*?)"', profile)
        return ["deny", *(word for word, folder in rules if path.is_relative_to(folder))][-1]

    paths = (state / "config.toml", state / "other/file", views.cwd / "file")
    assert [answer("file-read", path) for path in paths] == ["deny", "allow", "allow"]
    assert [answer("file-write", path) for path in paths] == ["deny", "deny", "allow"]
    assert re.findall(r"\(\w+ network-outbound \(remote ip.*", profile) == [
        '(allow network-outbound (remote ip "localhost:4242"))'
    ]
    assert str(state) + '"' not in "".join(re.findall(r".*unix-socket.*", profile))


def test_under_seatbelt_a_command_can_listen_and_reaches_no_port_that_was_in_use(state, views, tmp_path, monkeypatch):
    listing = """tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp46      0      0  *.4242                 *.*                    LISTEN
tcp4       0      0  10.0.0.2.50000         10.0.0.9.443           ESTABLISHED
udp6       0      0  ::1.53                 *.*"""
    monkeypatch.setattr(seatbelt, "NETSTAT", str(put(tmp_path / "netstat", f"#!/bin/sh\necho '{listing}'")))
    (scratch := state / "scratch").mkdir()
    profile = Seatbelt("sandbox-exec", state).prefix(views, scratch, network=False, bridge=SocketBridge(4242))[2]
    rules = re.findall(r'\((\w+) network-outbound \(remote ip "localhost:(.*?)"', profile)
    assert rules == [("allow", "*"), ("deny", "53"), ("deny", "5432"), ("allow", "4242")]


def test_under_seatbelt_java_reaches_the_loopback_and_only_a_commands_own_terminals_open(state, views):
    (scratch := state / "scratch").mkdir()
    words = Seatbelt("sandbox-exec", state).prefix(views, scratch, network=False, bridge=SocketBridge(4242))
    [terminals] = re.findall(r".*/dev/ttys.*", words[2])
    assert "require-all" in terminals and "com.apple.sandbox.pty" in terminals
    assert "preferIPv4Stack=true" in words[-1] and words[2].count("(") == words[2].count(")")


async def test_on_macos_a_sandbox_in_which_git_does_not_run_is_not_relied_on(state, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    lead_path_with(monkeypatch, put(tmp_path / "tools/git", '#!/bin/sh\n[ -n "$IS_OUTSIDE" ]').parent)
    monkeypatch.setenv("IS_OUTSIDE", "yes")
    state.mkdir(exist_ok=True)
    outcome = await try_to_escape(state, Sandbox(shutil.which("bwrap"), state))
    advice = explain_failure("sandbox-exec", outcome.output)
    assert "git does not run inside it" in advice and "POCKETCREW_PERMISSIONS=trust" in advice
