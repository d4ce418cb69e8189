"""A subscription's five-hour and weekly windows. Background work leaves part of each to the user's own terminal."""

from collections.abc import Sequence

from piccolo.columns import Array, BigInt, DoublePrecision, Text, Timestamptz

from core.base.engines.common.protocol import Window
from core.base.store.database import fetch
from core.base.store.rows import Row, now
from core.team.workspace import events, quiet_hours, threads


class PlanWindow(Row):
    account = Text()
    name = Text()
    used = DoublePrecision()
    resets = Timestamptz()
    told = Array(BigInt())
    """The workspaces that have heard of this one being full."""

    rules = ("CREATE UNIQUE INDEX plan_window_once ON plan_window (account, name)",)


NOTE = """
    INSERT INTO plan_window AS old (account, name, used, resets) VALUES ($1, $2, $3, $4)
    ON CONFLICT (account, name) DO UPDATE
    SET used = $3, resets = $4, told = CASE WHEN old.resets > $5 THEN old.told ELSE '{}' END"""
FULL = """
    SELECT plan_window.* FROM plan_window, workspace
    WHERE workspace.id = $1 AND account = $2 AND resets > $3 AND plan_share < 100 AND used * 100 >= plan_share - 1e-9
    ORDER BY resets DESC LIMIT 1"""
TELL = "UPDATE plan_window SET told = told || $2::bigint WHERE id = $1"


async def note(account: str, reported: Sequence[Window]) -> None:
    for window in sorted(reported, key=lambda each: each.name):  # one order, so that two turns cannot deadlock
        await fetch(NOTE, account, window.name, window.used, window.resets, now())


async def current() -> list[PlanWindow]:
    return await PlanWindow.query("SELECT * FROM plan_window WHERE resets > $1 ORDER BY account, resets", now())


async def full(workspace_id: int, account: str) -> PlanWindow | None:
    """Of those that are past the workspace's share, the last to reset."""
    return await PlanWindow.first(FULL, workspace_id, account, now())


async def holds(workspace_id: int, account: str) -> bool:
    """Whether background work must wait. The workspace hears of that once."""
    window = await full(workspace_id, account)
    if window and workspace_id not in window.told:
        await fetch(TELL, window.id, workspace_id)
        when = quiet_hours.when(window.resets, await quiet_hours.zone_in(workspace_id))
        news = (
            f"The {window.name} window of {account or 'your plan'} is {window.used:.0%} full, and the rest is left for "
            f"you. Background work goes on {when}. Your messages are still answered, and /budget changes the share."
        )
        await events.emit(await threads.home(workspace_id), "notice", news)
    return window is not None
