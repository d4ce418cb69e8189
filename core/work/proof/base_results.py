"""What the checks gave on a commit, kept for when it is a change's base. A merged change is, so they seldom run twice.

They are filed under the commit's files and the commands, so no change can write what is read for another tree.
"""

import asyncio
import hashlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from core.base.sandbox.runner import Outcome
from core.base.system import atomic_files
from core.base.system.text import well_formed
from core.work.proof import checks
from core.work.proof.check_context import CheckContext
from core.work.proof.checks import Plan, Result
from core.work.proof.results import CheckRun
from core.work.repositories import folders

MOST_KEPT = 40

_locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)


@dataclass(frozen=True)
class BaseResults:
    run: CheckRun
    passed_extras: tuple[str, ...]


_SHAPE = TypeAdapter(BaseResults)


async def of(context: CheckContext, base: str, plan: Plan) -> BaseResults:
    """Changes that share a base wait for one run."""
    file = await _file(context, base, plan)
    async with _locks[file]:
        if kept := await asyncio.to_thread(_read, file):
            return kept
        result = await checks.attempt(context, base, base, Plan(plan.check, extras=plan.extras, on_base=True))
        await keep(context, base, plan, result)
        return _essentials(result)


async def keep(context: CheckContext, commit: str, plan: Plan, result: Result) -> None:
    """A failure that names no test may be the machine's, and gone the next time."""
    if result.failed_cases or result.only_rewrites or not result.failed:
        await asyncio.to_thread(_write, await _file(context, commit, plan), _essentials(result))


def _essentials(result: Result) -> BaseResults:
    outcome = Outcome(result.run.outcome.code, "", result.run.outcome.timed_out)
    cases = tuple(replace(case, error="") for case in result.run.cases if case.id == well_formed(case.id))
    run = replace(result.run, outcome=outcome, cases=cases, is_whole=result.run.is_whole and not result.set_up_failed)
    return BaseResults(run, tuple(kind for kind, report in result.extras.items() if not report))


async def _file(context: CheckContext, commit: str, plan: Plan) -> Path:
    source = context.source
    tree = await context.mirror.resolve(f"{commit}^{{tree}}")
    commands = ascii((source.setup, plan.check, sorted(plan.extras.items()), source.environment_data))
    name = f"{tree}-{hashlib.sha256(commands.encode()).hexdigest()[:16]}.json"
    return folders.check_results(context.machine.settings.home, source) / name


def _read(file: Path) -> BaseResults | None:
    try:
        kept = _SHAPE.validate_json(file.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    file.touch()
    return kept


def _write(file: Path, results: BaseResults) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    atomic_files.write(file, _SHAPE.dump_json(results))
    with suppress(FileNotFoundError):  # another change's are being written
        for old in sorted(file.parent.glob("*.json"), key=lambda each: each.stat().st_mtime)[:-MOST_KEPT]:
            old.unlink()
