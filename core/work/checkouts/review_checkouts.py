"""A reviewer's checkout of a change. Its commands may write there, and nothing ever leaves it."""

from core.base.sandbox.runner import Outcome
from core.team.permissions import rights
from core.work.checkouts import copied_files, spare_trees
from core.work.checkouts.checkouts import NOTHING_TO_DO, Checkout
from core.work.checkouts.clones import Clone
from core.work.repositories import folders


async def renew(clone: Clone) -> None:
    """From nothing, since our git must not run where a change's code has."""
    await remove(clone)
    home, folder = clone.machine.settings.home, _of(clone).views.cwd
    await spare_trees.check_out(home, clone.source, clone.issue.commit, folder)
    if clone.machine.worker or clone.source.folder.is_dir():
        await copied_files.put_in(home, clone.source, folder)


async def set_up_once(checkout: Checkout, commit: str) -> Outcome:
    """Before its first command. Most reviews run none, and so pay for no set-up."""
    if checkout.is_set_up or not rights.may_run_commands(checkout.machine, checkout.source):
        return NOTHING_TO_DO
    return await checkout.set_up_from_kept(commit)


async def remove(clone: Clone) -> None:
    await _of(clone).clear_away()


async def renew_if_gone(clone: Clone) -> None:
    if not _of(clone).views.cwd.exists():
        await renew(clone)


async def remove_if_large(clone: Clone) -> None:
    """After the verdict, since a card may wait for days. A reviewer that is asked something gets a new one."""
    home, checkout = clone.machine.settings.home, _of(clone)
    if spare_trees.is_large(checkout.views.cwd):
        await checkout.tear_down()
        spare_trees.discard(home, clone.source, checkout.views.cwd.parent)
    await spare_trees.drop_unless_needed(home, clone.source)


def _of(clone: Clone) -> Checkout:
    home = clone.machine.settings.home
    folder = folders.checkout(home, clone.issue, clone.source, "reviewer")
    return Checkout(
        clone.machine, clone.source, folders.views(home, clone.sources, own=clone.source, cwd=folder, write=True)
    )
