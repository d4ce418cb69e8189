"""The tries of detected commands that are still owed. Each is a row, so that it outlasts a stop or a pause."""

from piccolo.columns import Boolean

from core.base.jobs.queue import enqueue
from core.base.store.rows import Row, link
from core.team.workspace.sources import Source

TRIAL_JOB = "base_trial"


class BaseTrial(Row):
    source = link(Source)
    is_awaited = Boolean()
    """Whether a person has answered a failure, and so hears of a pass too."""

    rules = ("CREATE UNIQUE INDEX base_trial_once ON base_trial (source)",)


async def request(source: Source, *, is_awaited: bool = False) -> None:
    """If one of its commands was detected: a person who has given both knows them. An earlier try no longer counts."""
    await cancel(source)
    if (source.setup and not source.setup_given) or (source.check and not source.check_given):
        await BaseTrial.add(source=source.id, is_awaited=is_awaited)
        await enqueue(TRIAL_JOB, source.id)


async def cancel(source: Source) -> None:
    if trial := await owed(source.id):
        await trial.remove()


async def owed(source_id: int) -> BaseTrial | None:
    return await BaseTrial.first("SELECT * FROM base_trial WHERE source = $1", source_id)


async def take_up(workspace_id: int) -> None:
    sql = "SELECT base_trial.* FROM base_trial JOIN source ON source.id = base_trial.source WHERE workspace = $1"
    for trial in await BaseTrial.query(sql, workspace_id):
        await enqueue(TRIAL_JOB, trial.source)


async def finish(trial: BaseTrial) -> bool:
    """Whether its result counts, since no newer try has been asked for."""
    latest = await owed(trial.source)
    if latest is None or latest.id != trial.id:
        return False
    await trial.remove()
    return True
