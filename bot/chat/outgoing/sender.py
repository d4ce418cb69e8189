"""Sends one platform's outgoing rows. Each chat has a lane of its own, so one that is blocked holds up no other."""

import dataclasses
import logging
import time
from collections import Counter
from collections.abc import Callable

from bot.chat.outgoing import outbox, places, quiet_wait, undeliverable
from bot.chat.outgoing.outbox import Outgoing
from bot.chat.outgoing.rate_limits import Pacer
from bot.chat.render.platform import ChatClosed, ChatMoved, Platform, Rejected, TopicGone, TryLater
from bot.chat.render.rich_text import plain
from core.base.store.database import transaction
from core.base.system import backoff
from core.work.issues.issues import Issue

log = logging.getLogger(__name__)

LONGEST_BACKOFF = 30
PATIENT_TRIES = 3
CLOSED_RETRY_SECONDS = 120


class OutboxSender:
    def __init__(self, platform: Platform, nudge: Callable[[str], None]) -> None:
        self._platform, self._nudge = platform, nudge
        self._pacer = Pacer(time.monotonic)
        self._faults: Counter[str] = Counter()
        self._healthy: set[str] = set()
        self._closed_until: dict[str, float] = {}

    def heard_from(self, chat: str) -> None:
        """So it may be open again."""
        self._closed_until.pop(chat, None)

    async def send_next(self, chat: str) -> float | None:
        """Returns the seconds after which to look again, if anything may be left."""
        if (closed_for := self._closed_until.get(chat, 0) - time.monotonic()) > 0:
            return closed_for
        row, wait = await self._choose(chat)
        if row is None or wait:
            return wait or None
        if not self._platform.can_be_silent and await quiet_wait.has_to_wait(row):
            return quiet_wait.LOOK_AGAIN_SECONDS
        self._pacer.count(self._platform.rates(chat))
        try:
            await self._deliver(row)
        except TryLater as fault:
            await self._back_off(chat, fault)
        except ChatClosed as fault:
            self._closed_until[chat] = time.monotonic() + CLOSED_RETRY_SECONDS
            await self._unreachable(chat, str(fault))
        except TopicGone:
            self._nudge(await undeliverable.topic_gone(self._platform.name, chat))
        except ChatMoved as moved:
            await undeliverable.moved(self._platform.name, chat, moved.to)
            self._nudge(moved.to)
        else:
            await self._succeeded(chat)
        return 0

    async def _choose(self, chat: str) -> tuple[Outgoing | None, float]:
        """Messages go in order. Progress keeps its place only while there is room to spare."""
        message, progress = await outbox.unsent(self._platform.name, chat)
        rates = self._platform.rates(chat)
        progress_wait = self._pacer.wait(chat, rates, spare=1)
        if progress and (
            message is None or (progress.id < message.id and not progress_wait and not self._faults[chat])
        ):
            return progress, progress_wait
        return message, self._pacer.wait(chat, rates) if message else 0

    async def _deliver(self, row: Outgoing) -> None:
        target = await Outgoing.get(row.target) if row.target else None
        try:
            if target is None:
                file = row.message.file
                await row.change(content="", message_id=await self._send(row))
                if file and file.voice_seconds:
                    file.path.unlink(missing_ok=True)
                return
            if target.message_id and target.chat == row.chat:
                await self._act_on(target, row)
        except Rejected as rejection:
            log.log(
                logging.INFO if target else logging.WARNING, "%s refused a message: %s", self._platform.title, rejection
            )
            if target and row.action == "edit":
                await target.change(slot="")  # someone deleted it, so the next change is posted anew
        await row.change(content="")

    async def _send(self, row: Outgoing) -> str:
        message, key = row.message, f"{row.id}-{row.created:%H%M%S%f}"
        try:
            return await self._platform.send(row.chat, message, key)
        except Rejected:  # the words matter more than their styles or their file
            note = f"\n(The file {message.file.name} could not be sent.)" if message.file else ""
            bare = dataclasses.replace(message, body=plain(message.body.text + note), file=None)
            return await self._platform.send(row.chat, bare, key)

    async def _act_on(self, target: Outgoing, row: Outgoing) -> None:
        if row.action == "edit":
            await self._platform.edit(row.chat, target.message_id, row.message)
        elif row.action == "delete":
            await self._platform.delete(row.chat, target.message_id)
        elif topic := await self._platform.open_topic(
            row.chat, (issue := await Issue.get(row.issue)).label, target.message_id
        ):
            async with transaction():
                await places.remove(row.platform, topic)  # someone may have been quick to write in it
                await places.add(row.platform, topic, issue.workspace, issue=issue.id)
                await outbox.put(row.platform, topic, [row.message], issue=issue.id)
                await row.change(content="")
            self._nudge(topic)

    async def _back_off(self, chat: str, fault: TryLater) -> None:
        self._faults[chat] += 1
        log.info("A message to %s has to wait: %s", chat, fault)
        wait = backoff.seconds(self._faults[chat] - 1, first=0.5, longest=LONGEST_BACKOFF)
        self._pacer.hold(chat, fault.seconds or wait)
        if self._faults[chat] >= PATIENT_TRIES and not fault.seconds:
            await self._unreachable(chat, f"{self._platform.title} cannot be reached")

    async def _unreachable(self, chat: str, reason: str) -> None:
        self._healthy.discard(chat)
        await undeliverable.unreachable(self._platform.name, chat, reason)

    async def _succeeded(self, chat: str) -> None:
        del self._faults[chat]
        if chat not in self._healthy:
            self._healthy.add(chat)
            await places.set_problem(self._platform.name, chat, "")
