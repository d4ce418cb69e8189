"""The token of `gh`'s login."""

import asyncio
import shutil
from contextlib import suppress

from core.base.system.child_exit import reap
from core.base.system.slow_work import require_no_transaction


async def token(host: str) -> str:
    """Empty if there is none."""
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
