"""The ways in: the wheel, a git URL and the start script. The first two use the package index, as a user's do."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from core.base.system.settings import state_folder

ROOT = Path(__file__).parent.parent
PACKAGES = ("bot", "core", "migrations", "webview")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def uv(*arguments):
    return run("sh", "-c", 'pc_root=$0; . "$0/deploy/environment.sh"; run_uv "$@"', ROOT, *arguments, cwd=ROOT)


def project_files(*folders):
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *folders, cwd=ROOT).split("\0")
    return {name for name in names if (ROOT / name).is_file()}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("snapshot")
    for name in project_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for step in ("init", "add --all --force", "-c user.name=test -c user.email=test@example.com commit -m snapshot"):
        run("git", *step.split(), cwd=folder, env=environment)
    return folder


@pytest.mark.heavy
def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(snapshot, tmp_path):
    uv("build", "--python", sys.executable, "--out-dir", tmp_path, snapshot)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == set(run("git", "ls-files", "-z", *PACKAGES, cwd=snapshot).strip("\0").split("\0"))


@pytest.mark.heavy
def test_an_install_from_a_git_url_runs_beside_another_core_package(snapshot, tmp_path):
    venv, elsewhere = tmp_path / "venv", tmp_path / "elsewhere"
    for package in PACKAGES:
        (elsewhere / package).mkdir(parents=True)
        (elsewhere / package / "__init__.py").write_text("raise SystemExit('the wrong package was imported')")

    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv / "bin/python", f"git+{snapshot.as_uri()}")

    assert "doctor" in run(venv / "bin/pocketcrew", "--help", cwd=elsewhere)


FAKE_UV = """#!/bin/sh
case "$*" in --version) echo "uv 1.0.0"; exit ;; *--help) exit ;; esac
echo "$*" >> "$CALLS"
[ -z "$BROKEN" ] || exit 1
[ "$1" != run ] || exec mkdir -p "${UV_PROJECT_ENVIRONMENT%.venv}.tools/python"
mkdir -p "$UV_PROJECT_ENVIRONMENT/bin"
[ -e "$UV_PROJECT_ENVIRONMENT/bin/python" ] || cp "$(dirname "$0")/python3" "$UV_PROJECT_ENVIRONMENT/bin/python"
cp "$(dirname "$0")/pocketcrew" "$UV_PROJECT_ENVIRONMENT/bin"
"""
FAKE_POCKETCREW = """#!/bin/sh
[ "$2" != --help ] || { [ "$1" = demo ]; exit; }
printf '%s\\n' "$PWD" "$PATH" "$@"
"""


class Clone:
    """The real scripts, with stand-ins for uv and for what it installs."""

    def __init__(self, folder):
        self.root, self.bin, self.cwd, self.calls = (folder / name for name in ("my clone", "bin", "cwd", "calls"))
        shutil.copytree(ROOT / "deploy", self.root / "deploy")
        for name in ("pyproject.toml", "uv.lock"):
            shutil.copy(ROOT / name, self.root)
        for name in ("demo", "shop"):
            (self.cwd / name).mkdir(parents=True)
        self.bin.mkdir()
        self.program("uv", FAKE_UV)
        self.program("pocketcrew", FAKE_POCKETCREW)
        self.program("python3", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        self.path = f"{self.bin}:{os.defpath}"

    def program(self, name, text):
        (self.bin / name).write_text(text)
        (self.bin / name).chmod(0o755)

    def start(self, *arguments, **variables):
        environment = {"PATH": self.path, "CALLS": str(self.calls), **variables}
        command = [self.root / "deploy/start", *arguments]
        return subprocess.run(command, cwd=self.cwd, env=environment, capture_output=True, text=True)

    def install(self, kind):
        script = 'set -eu; pc_root=$0; . "$0/deploy/environment.sh"; install_packages "$1"'
        run("sh", "-c", script, self.root, kind, env={"PATH": self.path, "CALLS": str(self.calls)})

    def installs(self):
        return self.calls.read_text().splitlines()


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path)


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ([], ["up"]),
        (["shop", "--check", "make test"], ["up", "shop", "--check", "make test"]),
        (["--check", "true"], ["up", "--check", "true"]),
        (["../no such folder"], ["up", "../no such folder"]),
        (["./demo"], ["up", "./demo"]),
        (["demo"], ["demo"]),
        (["issue", "list"], ["issue", "list"]),
    ],
)
def test_start_runs_up_or_the_named_command_from_the_callers_folder(clone, given, passed):
    assert clone.start(*given).stdout.splitlines() == [str(clone.cwd), clone.path, *passed]


def test_start_installs_again_only_when_the_lock_changes_or_the_clone_moves(clone):
    clone.start()
    assert clone.start().stderr == ""
    assert len(clone.installs()) == 1

    with (clone.root / "uv.lock").open("a") as lock:
        lock.write("\n")
    clone.start()
    clone.root = clone.root.rename(clone.root.with_name("moved"))
    clone.start()

    assert ["--reinstall" in call for call in clone.installs()] == [False, False, True]


def test_a_failed_install_starts_nothing_and_is_tried_again(clone):
    failed = clone.start(BROKEN="yes")

    assert (failed.returncode, failed.stdout) == (1, "")
    assert clone.start().stdout.endswith("up\n")


def test_under_git_bash_start_gives_the_steps_for_wsl(clone):
    clone.program("uname", "#!/bin/sh\necho MINGW64_NT-10.0\n")

    refused = clone.start()

    assert refused.returncode == 1
    assert "wsl --install" in refused.stderr
    assert not clone.calls.exists()


def test_the_quick_tests_install_no_engine_and_leave_a_start_and_a_full_run_their_own_installs(clone):
    for kind in ("quick", "quick", "product", "quick", "tests", "product", "quick"):
        clone.install(kind)

    quick, product, tests = clone.installs()
    assert "--no-dev" in quick and "--extra" not in quick
    assert "--extra" not in product and "--extra claude" in tests and "--no-dev" not in tests


def test_after_a_move_each_kind_of_install_is_written_again(clone):
    clone.install("quick")
    clone.root = clone.root.rename(clone.root.with_name("moved"))
    clone.install("product")
    clone.install("quick")

    assert ["--reinstall" in call for call in clone.installs()] == [False, True, True]


def test_whoever_has_claude_code_keeps_it_at_the_locked_version(clone):
    clone.start()
    (clone.root / ".venv/lib/python3.11/site-packages/claude_agent_sdk").mkdir(parents=True)
    with (clone.root / "uv.lock").open("a") as lock:
        lock.write("\n")
    clone.start()

    assert ["--extra claude" in call for call in clone.installs()] == [False, True]


def test_playwright_comes_only_when_it_is_asked_for_and_then_stays_at_the_locked_version(clone):
    clone.start()
    clone.install("browser")
    (clone.root / ".venv/lib/python3.11/site-packages/playwright").mkdir(parents=True)
    with (clone.root / "uv.lock").open("a") as lock:
        lock.write("\n")
    clone.start()

    assert ["--extra browser" in call for call in clone.installs()] == [False, True, True]


@pytest.mark.parametrize(
    ("version", "uname"),
    [((3, 9), "Darwin"), ((3, 10), "Linux"), ((3, 15), "Linux"), ((3, 14), "Darwin x86_64")],
)
def test_with_no_python_that_fits_one_is_fetched_once_and_an_environment_of_another_is_replaced(clone, version, uname):
    pretend = f"import sys; sys.version_info = {version}; exec(sys.argv[1])"
    for name in ("python3", "python", *(f"python3.{minor}" for minor in range(9, 16))):
        clone.program(name, f'#!/bin/sh\nexec "{sys.executable}" -c "{pretend}" "$3"\n')
    clone.program("uname", f"#!/bin/sh\necho {uname}\n")
    (left := clone.root / ".venv/bin").mkdir(parents=True)
    shutil.copy(clone.bin / "python3", left / "python")
    (left / "stale").touch()

    assert clone.start().stdout.endswith("up\n") and clone.start().stderr == ""

    fetch, sync = clone.installs()
    assert "python=3.13" in fetch and f"--python {clone.root}/.tools/python/bin/python " in sync
    assert not (left / "stale").exists()


def test_on_macos_a_new_state_folder_has_no_space_and_one_that_exists_is_kept(tmp_path, monkeypatch):
    old = tmp_path / "Library/Application Support/pocketcrew"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: old)
    assert state_folder() == tmp_path / ".local/share/pocketcrew"
    old.mkdir(parents=True)
    assert state_folder() == old
