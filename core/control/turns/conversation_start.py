"""A turn's brief, and the conversation in which it takes place: the one that is open, or a fresh one."""

from dataclasses import replace
from functools import partial

from core.base.engines.common.protocol import Brief
from core.control.tools import file_search
from core.control.tools.tool import TurnContext
from core.control.turns import adopted_prompt, compaction, conversation_summary, memory_prompt, system_prompt
from core.control.turns.running_turn import RunningTurn
from core.team.messages import mail
from core.team.turns import conversations, engine_history
from core.team.turns.conversations import Conversation, Ending
from core.work.checkouts import ignored_files


async def prepare(current: RunningTurn, ending: Ending | None = None) -> tuple[Brief, Conversation]:
    """With an `ending`, the open conversation is ended for that reason."""
    context, lease, account, served = current.context, current.lease, current.account, current.served
    issue_id = conversations.issue_of(lease)
    last = await conversations.current(lease.agent.id, issue_id)
    lapsed = last is None or compaction.has_lapsed(last, account, served)
    instructions = await system_prompt.instructions(context, current.workspace)
    catalogue = current.catalogue
    brief = Brief(
        instructions=instructions.whole + await memory_prompt.remembered(context, is_fresh=lapsed),
        shared_length=len(instructions.shared),
        model=account.model,
        tools=catalogue.listed,
        unlisted_tools=catalogue.unlisted,
        views=context.views,
        memory=await engine_history.recall(lease.agent.id, conversations.memory_name(account.engine, issue_id)),
        turn=current,
        effort=lease.agent.effort or lease.role.effort,
        account=account,
        window=served.window,
        silence=current.silence,
        summary=partial(_summary, context),
        warn_of_write=partial(ignored_files.warning_about, context.machine, context.views),
        search_other_encodings=partial(file_search.matches_in_other_encodings, context),
    )
    if last:
        ending = ending or compaction.ending_for(last, brief, lease.agent.compact_at, lapsed=lapsed)
        if brief.memory and not ending:
            is_cold = context.kind == "manager" and compaction.is_cold(last, brief, lapsed=lapsed)
            return replace(brief, drops_old_results=is_cold and not await _was_cut_short(lease.agent.id)), last
    conversation = await compaction.begin(context, account, last, ending)
    is_first = context.kind == "builder" and not conversation.summary
    room = adopted_prompt.room_in(compaction.window_of(brief))
    adopted = await adopted_prompt.of(context, room if is_first else min(room, conversation_summary.LONGEST))
    current.opening = adopted_prompt.before(conversation.summary, adopted)
    if not lapsed:
        brief = replace(brief, instructions=instructions.whole + await memory_prompt.remembered(context, is_fresh=True))
    return replace(brief, memory=[]), conversation


async def _summary(context: TurnContext, size: int) -> str:
    adopted = await adopted_prompt.of(context, size // 2)
    return adopted_prompt.before(await conversation_summary.of(context, size - len(adopted)), adopted)


async def _was_cut_short(agent_id: int) -> bool:
    """Then it still needs what it has read."""
    return any(each.kind == "continuation" for each in await mail.waiting(agent_id))
