"""The command: which models, in which throwaway state folder, and the report."""

import asyncio
import json
import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from bot.cli.common.screen import show, show_table
from bot.cli.evaluation import tasks
from bot.cli.evaluation.attempt import Limits, Result, attempt
from bot.cli.evaluation.tasks import Task
from bot.cli.process.own_engines import own_engines
from core.base.engines import account_check, accounts
from core.base.engines.common.protocol import Account
from core.base.engines.providers.acp_presets import unconfined_command
from core.base.sandbox.machine import Machine, start_machine
from core.base.store.cluster import Cluster
from core.base.store.presence_connection import be_present
from core.base.store.store_session import open_store
from core.base.system import sleep_clock
from core.base.system.logs import start_logging
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, load_settings, with_values
from core.control.actions.agents.role_acts import valid_model
from core.control.turns.main_loop import run_crew
from core.team.limits import amounts
from core.team.limits.amounts import Unit
from core.team.permissions import engine_consent
from core.team.workspace import people

Results = dict[Account, list[Result]]
Tell = Callable[[str], None]


@click.command("eval")
@click.option(
    "--account",
    "names",
    metavar="NAME",
    multiple=True,
    help="The account to try, in place of the usual one. Repeat it to compare.",
)
@click.option(
    "--model",
    "models",
    metavar="NAME",
    multiple=True,
    help="The model to try, in place of each account's own. Repeat it to compare.",
)
@click.option("--task", "chosen", metavar="NAME", multiple=True, help=f"Only these of: {', '.join(tasks.every())}.")
@click.option("--usd", metavar="X", default="2", help="The most that one task may cost; $2 if not given.")
@click.option("--tokens", metavar="N", default="2m", help="The same in tokens, for an unknown price; 2m if not given.")
@click.option("--minutes", metavar="N", default="10", help="The most time for one task; 10 if not given.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
def eval(names: tuple[str, ...], models: tuple[str, ...], chosen: tuple[str, ...], as_json: bool, **most: str) -> None:
    """Compare your models on a few small real tasks. It reports what was merged, the time and the cost.

    It makes real requests, which are paid for as usual. Your repositories and your team are not touched.
    """
    settings = load_settings()
    start_logging(settings)
    limits = Limits(*(_limit(unit, most[unit]) for unit in ("usd", "tokens", "minutes")))
    usual = [accounts.named(settings, name) for name in names] or [accounts.default(settings)]
    rivals = list(
        dict.fromkeys(
            replace(each, model=valid_model(model) or each.model) for each in usual for model in models or [""]
        )
    )
    for command in filter(None, dict.fromkeys(unconfined_command(settings, each.engine) for each in rivals)):
        if settings.permissions != "trust":
            click.confirm(f"{command}\n{engine_consent.RISK} Run it?", abort=True, err=True)
    # Inside the real one, which the sandbox hides along with the accounts in it.
    with tempfile.TemporaryDirectory(prefix="eval-", dir=settings.home, ignore_cleanup_errors=True) as folder:
        cluster = Cluster(home := Path(folder, "state"))
        try:
            tell: Tell = (lambda text: None) if as_json else show
            results = sleep_clock.run(_compare(settings, home, cluster, rivals, _tasks(chosen), limits, tell))
        finally:
            cluster.leave()
    _report(results, as_json=as_json)


async def _compare(
    settings: Settings,
    home: Path,
    cluster: Cluster,
    rivals: list[Account],
    work: list[Task],
    limits: Limits,
    tell: Tell,
) -> Results:
    machine = await _throwaway(settings, home, rivals)
    in_all = amounts.shown("usd", limits.usd * len(rivals) * len(work))
    each = amounts.listed({"usd": limits.usd, "tokens": limits.tokens, "minutes": limits.minutes})
    tell(f"Each task ends at {each}, so the budget is {in_all} in all. Ctrl-C stops it.")
    results: Results = {}
    async with open_store(machine.settings, cluster), be_present() as presence, own_engines(machine) as engines:
        person = await people.admit_operator(people.TERMINAL, "", "you")
        async with asyncio.TaskGroup() as group:
            crew = group.create_task(run_crew(machine, engines, presence))
            for number, rival in enumerate(rivals, 1):
                tell(f"\n{_name(rival)}")
                await engines.get(rival.engine)  # loading it is not the model's time
                for task in work:
                    folder = home.with_name(f"{task.name}-{number}")
                    results.setdefault(rival, []).append(
                        done := await attempt(machine, person, rival, task, limits, folder)
                    )
                    tell(_line(done))
            crew.cancel()
    return results


async def _throwaway(settings: Settings, home: Path, rivals: list[Account]) -> Machine:
    """It has the user's accounts and sandbox, and none of their database, code hosts, Forge or fallbacks."""
    runner = (await start_machine(settings)).runner
    if not runner.sandboxed and settings.permissions != "trust":
        raise Refusal(f"The models' code has to run unattended, which takes a sandbox or `trust`. {runner.problem}")
    home.mkdir(mode=0o700)
    for rival in rivals:
        try:
            await account_check.check(settings, rival)
        except Refusal as refusal:
            raise Refusal(f"{_name(rival)} cannot be tried. {refusal}") from None
        accounts.save(home, replace(rival, fallback=""))
        if rival.folder and not (link := home / "accounts" / rival.name / "login").is_symlink():
            link.symlink_to(rival.folder)  # a copy that refreshed the login would sign the user out
    apart = {"home": str(home), "embedding_model": "none", "forge_url": ""}
    apart |= dict.fromkeys(("github_token", "gitlab_token", "gitea_token"), "none")
    apart |= {"account": rivals[0].name, "permissions": "sandbox" if runner.sandboxed else "trust"}
    return Machine(with_values(settings, apart).model_copy(update={"database_url": None}), runner)


def _tasks(chosen: tuple[str, ...]) -> list[Task]:
    known = tasks.every()
    if unknown := [name for name in chosen if name.lower() not in known]:
        raise Refusal(f"There is no task {unknown[0][:40]}: there are {', '.join(known)}.")
    return [task for name, task in known.items() if not chosen or name in map(str.lower, chosen)]


def _limit(unit: Unit, text: str) -> float:
    if not (most := amounts.read(unit, text)):
        raise Refusal(f"--{unit} takes an amount above 0.")
    return most


def _report(results: Results, *, as_json: bool) -> None:
    totals = [_total(rival, done) for rival, done in results.items()]
    if as_json:
        details = [[asdict(each) for each in done] for done in results.values()]
        click.echo(json.dumps([row | {"tasks": each} for row, each in zip(totals, details, strict=True)], indent=2))
        return
    show()
    show_table(
        [
            {
                "model": _name(rival),
                "merged": f"{row['merged']} of {len(done)}",
                "correct": f"{row['passed']} of {len(done)}",
                "time": _time(row["seconds"]),
                "tokens": _marked(f"{row['tokens']:,}", row["estimated_requests"]),
                "cost": _marked(_cost(row["usd"]), row["usd"] and row["estimated_requests"]),
            }
            for row, (rival, done) in zip(totals, results.items(), strict=True)
        ]
    )


def _total(rival: Account, done: list[Result]) -> dict[str, Any]:
    summed = ("merged", "passed", "seconds", "tokens", "estimated_requests")
    sums = {name: sum(getattr(each, name) for each in done) for name in summed}
    usd = None if any(each.usd is None for each in done) else round(sum(each.usd or 0 for each in done), 6)
    return {"account": rival.name, "model": rival.model} | sums | {"seconds": round(sums["seconds"], 1), "usd": usd}


def _line(done: Result) -> str:
    outcome = "merged, and correct" if done.passed else "merged, but wrong" if done.merged else "not merged"
    figures = f"{_time(done.seconds)}, {done.tokens:,} tokens, {_cost(done.usd)}"
    if done.estimated_requests:
        figures += ", estimated"
    return f"{'✓' if done.passed else '✗'} {done.task}: {outcome} ({figures}). {done.reason}".strip()


def _marked(figure: str, estimated_requests: int | None) -> str:
    return f"{figure} (estimated)" if estimated_requests else figure


def _name(rival: Account) -> str:
    return f"{rival.model} on {rival.name}" if rival.model else rival.name


def _time(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def _cost(usd: float | None) -> str:
    return "price unknown" if usd is None else amounts.shown("usd", usd)
