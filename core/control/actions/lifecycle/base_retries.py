"""Commands that failed with no change are tried again, which brings their card back if they still fail."""

from core.control.actions.lifecycle import dispatch
from core.team.messages.mail import Mail
from core.team.workspace.sources import Source
from core.work.delivery import base_trials, base_waits, command_menders


async def try_again(source: Source) -> None:
    waiting = await base_waits.waiting_on(source)
    for issue in waiting:
        await issue.change(broken_base="", mends_base=False)
    if not waiting:
        await base_trials.request(source, is_awaited=True)
    await dispatch.nudge_source(source)


async def after_the_attempt(task: Mail) -> None:
    """However a mender's work has ended with no proposal, nothing is left to wait unseen."""
    source = await command_menders.source_to_mend(task)
    if source and not await base_waits.is_being_mended(source):
        await try_again(source)
