"""Whom an agent other than the CEO owes an answer."""

from core.base.store.database import fetch
from core.team.messages import mail
from core.team.messages.mail import Mail
from core.team.turns.leases import Lease

# A turn that was parked or cut short passes its debts on to the next.
ADDRESSED_IN = """
    SELECT mail.thread FROM turn JOIN mail ON mail.turn = turn.id
    WHERE turn.agent = $1 AND (
        mail.person IS NOT NULL OR $2 AND mail.kind IN ('heartbeat', 'watchdog') AND mail.origin = ''
    ) AND turn.id > (
        SELECT coalesce(max(id), 0) FROM turn WHERE agent = $1 AND outcome IN ('answered', 'stopped')
    ) GROUP BY mail.thread ORDER BY min(mail.id)"""
SIDE_QUESTION = """
    SELECT * FROM mail WHERE recipient = $1 AND (kind = 'task' AND person IS NOT NULL OR kind = 'heartbeat') LIMIT 1"""


async def threads_owed(lease: Lease, *, has_news: bool) -> list[int]:
    """Call this before the turn ends. Whoever set a heartbeat or watchdog is owed only what there is to tell."""
    return [row[0] for row in await fetch(ADDRESSED_IN, lease.agent.id, has_news)]


async def is_any(lease: Lease) -> bool:
    """To a person, or to an agent."""
    return bool(await threads_owed(lease, has_news=True) or await mail.awaited_of(lease.agent.id))


async def side_question(lease: Lease) -> Mail | None:
    """A scout's task, if a person or their heartbeat gave it rather than its superior."""
    if lease.role.kind != "scout" or lease.agent.permanent or lease.agent.task:
        return None
    return await Mail.first(SIDE_QUESTION, lease.agent.id)
