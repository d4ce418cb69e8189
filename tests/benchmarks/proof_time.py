"""What a proof adds to the plain check, with the base's results known.

python -m tests.benchmarks.proof_time FOLDER REVISION... [--setup CMD] [--check CMD]
"""

import asyncio
import time
from pathlib import Path

import click

from core.base.system.settings import Settings
from core.work.proof import proof_text, prover, standalone


async def plain_check(job):
    """A clean checkout, a set-up of its own and the check, with nothing read from them."""
    async with job.context.ready(job.commit, afresh=True) as (checkout, set_up):
        outcome = await (await job.context.site_in(checkout)).run(job.plan.check)
        assert set_up.ok and not outcome.timed_out, set_up.output + outcome.output


async def timed(work):
    began = time.monotonic()
    result = await work
    return time.monotonic() - began, result


async def measure(request):
    async with standalone.prepared(Settings(home=request.folder), request) as job:
        plain, _ = await timed(plain_check(job))
        whole, (_, proof) = await timed(prover.prove(job.context, job.commit, job.base, job.plan))
    print(f"{job.commit[:10]}: plain {plain:.1f} s, proof {whole:.1f} s, ratio {whole / plain:.2f}, {proof.verdict}")
    print(*proof_text.findings(proof), sep="\n", flush=True)


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("revisions", nargs=-1, required=True)
@click.option("--setup")
@click.option("--check")
def main(folder, revisions, setup, check):
    for revision in revisions:
        asyncio.run(measure(standalone.Request(folder.resolve(), revision, setup=setup, check=check)))


if __name__ == "__main__":
    main()
