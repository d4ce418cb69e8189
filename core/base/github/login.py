"""The token: the one in the settings, or else that of `gh`'s login."""

import asyncio
import shutil
from contextlib import suppress

from core.base.github.names import host_of
from core.base.system.child_exit import reap
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, revealed
from core.base.system.slow_work import require_no_transaction

OFF = "none"
HOW = "run `gh auth login`, or set POCKETCREW_GITHUB_TOKEN and restart"


class NoToken(Refusal):
    pass


async def token(settings: Settings) -> str:
    given = revealed(settings.github_token)
    found = "" if given == OFF else given or await _of_gh(host_of(settings.github_api_url))
    if not found:
        raise NoToken(f"pocketcrew is not signed in to GitHub: {HOW}.")
    return found


async def _of_gh(host: str) -> str:
    require_no_transaction("gh")
    if not (program := shutil.which("gh")):
        return ""
    quiet = {"stdin": asyncio.subprocess.DEVNULL, "stderr": asyncio.subprocess.DEVNULL}
    process = await asyncio.create_subprocess_exec(
        program,
        "auth",
        "token",
        "--hostname",
        host,
        stdout=asyncio.subprocess.PIPE,
        **quiet,  # type: ignore[arg-type]
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(), 20)  # a locked keyring may ask, and wait
    except TimeoutError:
        return ""
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await reap(process)
    return "" if process.returncode else output.decode(errors="replace").strip()
