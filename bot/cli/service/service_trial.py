"""Proves that engines and tools run inside the service. The installer leaves a request, and the service answers it."""

import asyncio
import json
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from bot.cli.service.job import PROGRAM
from core.base.engines.common.engine_process import locate, program_environment
from core.base.engines.providers import wsl
from core.base.engines.providers.claude_program import find_claude
from core.base.engines.providers.codex_program import find_codex
from core.base.sandbox.machine import start_machine
from core.base.sandbox.runner import Command, Runner
from core.base.sandbox.views import Views
from core.base.system import atomic_files, power
from core.base.system.settings import Settings

Finding = dict[str, str]

TOOLS = (
    *("git", "gh", "make", "cc", "python3", "uv", "poetry", "node", "npm", "pnpm", "yarn", "bun", "deno"),
    *("cargo", "go", "java", "mvn", "ruby", "php", "dotnet"),
)
SECONDS = 30
AT_ONCE = 4
ON_WSL = "Windows sleeps, and ends WSL, whatever runs in it: docs/deployment.md has the steps that prevent both."
OF_A_WORKER = ("git", "sandbox", "model", "account", "Postgres")
OF_UP = (*OF_A_WORKER, "Telegram", "Discord", "Slack", "sources")


def request(settings: Settings) -> None:
    """Only what runs in the user's own shell is expected to run in the service."""
    clear(settings.home)
    _request(settings.home).write_text(json.dumps(asyncio.run(_working(settings))))


def answer(settings: Settings, command: str) -> None:
    """Call this inside the service. It does nothing unless it was asked."""
    if not _request(settings.home).exists():
        return
    expected = json.loads(_request(settings.home).read_text())
    _request(settings.home).unlink()
    found = asyncio.run(_working(settings))
    parts = [_compared(part, names, found[part]) for part, names in expected.items() if names]
    parts += [_awake()] if settings.keep_awake else []
    atomic_files.write(_answer(settings.home), json.dumps([*parts, *_doctor(command)]))


def findings(home: Path) -> list[Finding] | None:
    return json.loads(_answer(home).read_text()) if _answer(home).exists() else None


def clear(home: Path) -> None:
    for path in (_request(home), _answer(home)):
        path.unlink(missing_ok=True)


def _compared(part: str, expected: list[str], working: list[str]) -> Finding:
    if broken := [name for name in expected if name not in working]:
        return {"part": part, "state": "problem", "detail": f"{', '.join(broken)}: runs in your shell, but not here."}
    return {"part": part, "state": "ok", "detail": ", ".join(expected)}


def _awake() -> Finding:
    hindrance = ON_WSL if wsl.is_inside() else power.hindrance()
    detail = hindrance or "On mains power the machine is kept from idle sleep."
    return {"part": "staying awake", "state": "note" if hindrance else "ok", "detail": detail}


def _doctor(command: str) -> list[Finding]:
    done = subprocess.run([PROGRAM, "doctor", "--json"], capture_output=True, text=True)
    if not done.stdout:
        return [{"part": "doctor", "state": "problem", "detail": done.stderr.strip().rpartition("\n")[2]}]
    wanted = OF_UP if command == "up" else OF_A_WORKER
    return [each for each in json.loads(done.stdout) if each["part"].startswith(wanted)]


async def _working(settings: Settings) -> dict[str, list[str]]:
    """Each is started as it would be for an agent: a tool through the runner, and an engine beside it."""
    runner, places = (await start_machine(settings)).runner, asyncio.Semaphore(AT_ONCE)
    engines = {"claude": find_claude(settings), "codex": find_codex(settings), "opencode": locate("opencode")}

    async def runs(name: str) -> bool:
        async with places:
            if name in engines:
                return bool(program := engines[name]) and await _engine_runs(str(program))
            return bool(shutil.which(name)) and await _tool_runs(runner, name)

    async def among(names: list[str]) -> list[str]:
        return [name for name, does in zip(names, await asyncio.gather(*map(runs, names)), strict=True) if does]

    return {"engines": await among(list(engines)), "tools": await among(list(TOOLS))}


async def _tool_runs(runner: Runner, name: str) -> bool:
    script = shlex.join([name, {"go": "version", "java": "-version"}.get(name, "--version")])
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        return (await runner.run(Command(script, Views(cwd=folder, home=folder), seconds=SECONDS))).ok


async def _engine_runs(program: str) -> bool:
    argv, env = [program, "--version"], program_environment("")
    try:
        await asyncio.to_thread(subprocess.run, argv, env=env, capture_output=True, timeout=SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def _request(home: Path) -> Path:
    return home / "service-trial-request.json"


def _answer(home: Path) -> Path:
    return home / "service-trial.json"
