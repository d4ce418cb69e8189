"""Installs one conda-forge package into a folder: `python -I conda_forge.py FOLDER SPEC`.

It is a program of its own, so that the solver's memory and threads end with it.
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path


async def install(folder: Path, spec: str) -> None:
    import rattler

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as cache:
        gateway = rattler.Gateway(cache_dir=Path(cache, "index"))
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [spec], gateway=gateway, virtual_packages=machine)
        await rattler.install(records, folder, cache_dir=Path(cache, "packages"), show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]).resolve(), sys.argv[2]))
    except Exception as error:
        print(" ".join(str(error).rpartition("Caused by:")[2].split()), file=sys.stderr, flush=True)
        os._exit(1)
    # The solver's threads can crash an interpreter that is shutting down.
    os._exit(0)
