"""Messages going out. None of them notifies anybody by name, and no link in them gets a preview."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from bot.chat.render.platform import ChatClosed, Message, Rejected, TopicGone, TryLater
from bot.chat.render.rich_text import plain, shorten
from bot.chat.render.update_fields import text_at
from bot.slack import blocks, files
from bot.slack.addresses import thread_in
from bot.slack.api import Api, Failure
from bot.slack.updates import Receipt

_NO_PREVIEWS = {"unfurl_links": False, "unfurl_media": False, "mrkdwn": False}
_NO_THREAD = ("thread_not_found", "cannot_reply_to_message", "restricted_action_thread_locked", "invalid_thread_ts")
_CLOSED = (
    "channel_not_found",
    "not_in_channel",
    "is_archived",
    "is_inactive",
    "messages_tab_disabled",
    "user_not_found",
    "user_not_visible",
    "user_disabled",
    "missing_scope",
    "no_permission",
    "access_denied",
    "ekm_access_denied",
    "message_limit_exceeded",
    "posting_to_channel_denied",
    "restricted_action",
)


class Sender:
    def __init__(self, api: Api, handle: str, commands: Collection[str]) -> None:
        self._api, self._handle, self._commands = api, handle, commands

    async def send(self, chat: str, message: Message) -> str:
        channel, thread = await self._api.channel_of(chat), thread_in(chat)
        if message.file and not message.buttons:  # an upload has no switch for previews
            caption = blocks.of_text(message.body, with_links=False)
            return await files.upload(self._api, message.file, channel, thread, caption)
        if message.file:
            await files.upload(self._api, message.file, channel, thread, [])
        body = self._body(message) | _NO_PREVIEWS
        sent = await self._api.call("chat.postMessage", channel=channel, thread_ts=thread, **body)
        if thread and not text_at(sent, "message", "thread_ts"):  # Slack has put it in the channel instead
            with suppress(Failure):
                await self._api.call("chat.delete", channel=channel, ts=sent["ts"])
            raise TopicGone("The thread was deleted.")
        return str(sent["ts"])

    async def edit(self, chat: str, ts: str, message: Message) -> None:
        await self._api.call("chat.update", channel=await self._api.channel_of(chat), ts=ts, **self._body(message))

    async def whisper(self, receipt: Receipt, text: str) -> None:
        """Where the bot may not write, it may still answer what was done."""
        body = self._body(Message(plain(shorten(text.strip(), blocks.TEXT_LIMIT))), with_links=False)
        where = {"channel": receipt.channel, "user": receipt.user, "thread_ts": receipt.thread}
        try:
            await self._api.call("chat.postEphemeral", **where, **body)
        except Failure:
            if receipt.response_url:
                answer = body | {"response_type": "ephemeral", "replace_original": False}
                await self._api.post(receipt.response_url, 5, json=answer)

    def _body(self, message: Message, *, with_links: bool = True) -> dict[str, Any]:
        drawn = [
            *blocks.of_text(message.body, with_links=with_links),
            *blocks.of_buttons(message.buttons),
            *blocks.command_hint(message.body, self._commands, self._handle),
        ]
        return {"text": blocks.notification(message.body.text), "blocks": drawn, "parse": "none"}


def meaning(failure: Failure, chat: str) -> Exception:
    if not failure.is_lasting:
        return TryLater(str(failure), failure.retry_after)
    if thread_in(chat) and failure.code in _NO_THREAD:
        return TopicGone(str(failure))
    return ChatClosed(str(failure)) if failure.code.startswith(_CLOSED) else Rejected(str(failure))
