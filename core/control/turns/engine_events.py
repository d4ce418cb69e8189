"""Records what an engine yields: shows its drafts, and stores each step before the engine goes on."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from core.base.engines.common.activity import Activity
from core.base.engines.common.protocol import Answer, Brief, Draft, Park, Step
from core.base.system.slow_work import require_no_transaction
from core.control.turns import compaction, live_drafts, worker_turn
from core.control.turns.live_drafts import Drafter
from core.control.turns.response_calls import ResponseCalls
from core.control.turns.running_turn import RunningTurn
from core.team.limits import account_outages, failure_retries, subscription_windows, usage
from core.team.turns import conversations, engine_history
from core.team.turns.conversations import Conversation


class Recorder:
    def __init__(self, current: RunningTurn, brief: Brief, conversation: Conversation, drafter: Drafter) -> None:
        self._current, self._brief, self._conversation, self._drafter = current, brief, conversation, drafter
        self._has_responded = False

    def show(self, draft: Draft) -> None:
        current = self._current
        current.silence.end()
        self._drafter.note(draft.text)
        if not isinstance(draft.text, Activity):
            current.said = draft.text
            current.estimator.note_draft(draft.text)
        current.services.logins.prove(current.account)

    @asynccontextmanager
    async def storing(self, event: Step | Answer) -> AsyncIterator[None]:
        """The block runs in the transaction that stores the event."""
        current, is_answer = self._current, isinstance(event, Answer)
        step = event.step if isinstance(event, Answer) else event
        if step.usage:
            used = current.estimator.completed(step.usage)
            if current.served.is_local:  # an engine may have priced it by its name
                used = replace(used, is_local=True, usd=None if used.usd else used.usd)
            step = replace(step, usage=used)
        is_response = is_answer or bool(step.usage) or step.has_seen_mail
        if is_response:
            current.ticket.leave()
            current.services.logins.prove(current.account)
        await self.store_clone()
        with current.silence.excused():
            async with current.lease.writing():
                if is_response and not self._has_responded:
                    await account_outages.end(current.workspace.id, current.account.name, "the account works again.")
                await self._store(step)
                if is_answer:
                    await current.settle_mail()
                yield
        self._has_responded |= is_response
        if step.usage and not is_answer and not current.capabilities.passes_gate:
            await current.pass_gate()

    async def store_clone(self) -> None:
        """On a worker, the builder's files are sent to the main machine."""
        with self._current.silence.excused():
            await worker_turn.store_work(self._current.context, anyway=not self._has_responded)

    async def _store(self, step: Step) -> None:
        current, lease, account = self._current, self._current.lease, self._current.account
        memory = conversations.memory_name(account.engine, conversations.issue_of(lease))
        await engine_history.remember(lease.agent.id, memory, step.remember, fresh=step.fresh)
        await subscription_windows.note(account.name, step.windows)
        for tried in step.tried:
            await current.note_tried(tried)
        if step.usage or step.ends_a_response:
            current.response = ResponseCalls()
        if step.usage:
            await compaction.note(self._conversation, self._brief, step.usage)
            await usage.record(lease, account.engine, step.usage)
        if step.usage or step.has_seen_mail:
            await current.settle_mail()
            await failure_retries.thaw(lease.agent)


@asynccontextmanager
async def recorded(current: RunningTurn, brief: Brief, conversation: Conversation) -> AsyncIterator[Recorder]:
    require_no_transaction("An engine")
    current.estimator.begin(brief, conversation.tokens)
    async with live_drafts.shown(current.lease) as drafter:
        recorder = Recorder(current, brief, conversation, drafter)
        try:
            yield recorder
        except Park:
            await recorder.store_clone()
            raise
