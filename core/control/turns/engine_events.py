"""Follows a running engine: shows its drafts, stores its steps, and ends it if it falls silent."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

from core.base.engines.common import cut_answers
from core.base.engines.common.activity import Activity
from core.base.engines.common.protocol import Answer, Brief, Draft, Engine, EngineFailure, Parked, Step
from core.base.engines.providers.login_queue import Logins
from core.base.system.slow_work import require_no_transaction
from core.control.tools.tool import TurnContext
from core.control.turns import compaction, turn_endings, worker_turn
from core.control.turns.engine_limits import policing
from core.control.turns.live_drafts import drafting
from core.control.turns.running_turn import RunningTurn
from core.team.limits import account_outages
from core.team.turns import leases
from core.team.turns.conversations import Conversation
from core.team.turns.leases import Lease


async def follow(
    context: TurnContext, current: RunningTurn, engine: Engine, logins: Logins, brief: Brief, conversation: Conversation
) -> None:
    require_no_transaction("An engine")
    lease, has_answered = context.lease, False
    current.estimator.begin(brief, conversation.tokens)
    async with (
        _unless_silent(brief, context.machine.settings.silent_seconds),
        drafting(lease) as drafter,
        policing(current),
        aclosing(engine.run(brief)) as events,
    ):
        async for event in events:
            if isinstance(event, Draft):
                brief.silence.end()
                drafter.note(event.text)
                if not isinstance(event.text, Activity):
                    current.said = event.text
                    current.estimator.note_draft(event.text)
                logins.prove(brief.account)
                continue
            event = _with_estimate(current, event)
            usage = event.usage if isinstance(event, Step) else event.step.usage if isinstance(event, Answer) else None
            if (
                is_response := bool(usage)
                or isinstance(event, Answer)
                or (isinstance(event, Step) and event.has_seen_mail)
            ):
                current.ticket.leave()
                logins.prove(brief.account)
            with brief.silence.excused():
                await worker_turn.store_work(context, anyway=not has_answered)
                async with lease.writing():
                    if usage:
                        await compaction.note(conversation, brief, usage)
                    if is_response and not has_answered:
                        await account_outages.end(context.workspace, brief.account.name, "the account works again.")
                    await _record(lease, current, event)
            has_answered |= is_response
            if isinstance(event, Step) and usage and not engine.passes_gate:
                await current.pass_gate()


def _with_estimate(current: RunningTurn, event: Step | Answer | Parked) -> Step | Answer | Parked:
    def completed(step: Step) -> Step:
        return replace(step, usage=current.estimator.completed(step.usage)) if step.usage else step

    if isinstance(event, Answer):
        return replace(event, step=completed(event.step))
    return completed(event) if isinstance(event, Step) else event


async def _record(lease: Lease, current: RunningTurn, event: Step | Answer | Parked) -> None:
    match event:
        case Step():
            await current.store(event)
        case Answer():
            await current.store(event.step)
            await current.settle_mail()
            await turn_endings.answered(lease, cut_answers.marked(event))
        case Parked():
            await leases.end(lease.turn, "parked")


@asynccontextmanager
async def _unless_silent(brief: Brief, seconds: float) -> AsyncIterator[None]:
    async def watch() -> None:
        await brief.silence.lasts(seconds)
        limit.reschedule(0)

    try:
        async with asyncio.timeout(None) as limit:
            watching = asyncio.create_task(watch())
            try:
                yield
            finally:
                watching.cancel()
    except TimeoutError:
        if not limit.expired():
            raise
        sentence = f"{brief.model or brief.account.engine} was silent for {seconds / 60:.3g} minutes."
        raise EngineFailure(sentence, passing=True) from None
