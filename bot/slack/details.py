"""What Slack leaves out of an update: people's names, the message that is replied to, and a picked message's thread."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from bot.chat.render.platform import Picked, Post, Quote, Rejected, Said, Sender, parent_of
from bot.chat.render.update_fields import text_at
from bot.slack import message_text
from bot.slack.addresses import chat_of, is_direct, position_of, thread_in, thread_of
from bot.slack.api import Api, Failure
from bot.slack.message_text import MENTION
from bot.slack.updates import PAIRING, Receipt, is_from_person, post_of

_NAMES_LAST_SECONDS = 3600
_MOST_MENTIONS_NAMED = 20
_WORDS_OF_A_SENTENCE = 3
_NOT_A_MEMBER = ("not_in_channel", "channel_not_found")


class Details:
    """A passing fault is a `Failure`. What is gone or hidden is done without."""

    def __init__(self, api: Api, bot: str, handle: str, commands: Collection[str]) -> None:
        self._api, self._bot, self._handle, self._commands = api, bot, handle, commands
        self._names: dict[str, str] = {}
        self._names_since = time.monotonic()

    async def named(self, sender: Sender) -> Sender:
        return Sender(sender.id, await self._name(sender.id)) if sender.id else sender

    async def of_said(self, said: Said) -> Said:
        if said.receipt and not said.is_private:
            await self._require_to_be_in(said.chat)
        return replace(said, text=await self._with_names(self._meant(said)), quote=await self._quote(said))

    async def of_picked(self, picked: Picked) -> Picked:
        receipt = Receipt.read(picked.receipt)
        channel = receipt.channel
        thread = await self._thread(channel, thread_in(picked.chat) or picked.message)
        if thread and thread_of(thread[0]):  # asked about a reply, Slack gives that reply alone
            thread = await self._thread(channel, thread_of(thread[0])) or thread
        posts = [post_of(message, self._bot) for message in thread if message.get("subtype") != "tombstone"]
        is_whole = any(post.message == picked.message for post in posts)
        if not (is_whole or picked.posts):
            raise Rejected("That message is gone, or I may not read it.")
        is_a_reply = is_whole and thread[0]["ts"] != picked.message
        return replace(
            picked,
            chat=chat_of(channel, picked.sender.id, thread[0]["ts"]) if is_whole else picked.sender.id,
            posts=tuple([await self._readable(post) for post in (posts if is_whole else picked.posts)]),
            receipt=str(replace(receipt, thread=thread[0]["ts"]) if is_a_reply else receipt),
            is_whole=is_whole,
            link=f"https://slack.com/archives/{channel}/p{position_of(picked.message)}",
        )

    def _meant(self, said: Said) -> str:
        """A command's name alone after a mention is that command, and a sentence after the slash command is none."""
        words = said.text.lower().removeprefix("/").split()
        if said.receipt:
            is_sentence = len(words) >= _WORDS_OF_A_SENTENCE and words[0] not in (*self._commands, *PAIRING)
            return said.text.removeprefix("/") if is_sentence else said.text
        is_command = said.mentions_us and said.text.lower() in self._commands and not said.forwarded
        return f"/{said.text}" if is_command else said.text

    async def _quote(self, said: Said) -> Quote | None:
        first = said.quote.message if said.quote else thread_in(said.chat)
        if not first:
            return None
        thread = await self._thread(await self._api.channel_of(said.chat), first)
        earlier = [each for each in thread if position_of(each["ts"]) < position_of(said.message)]
        if not earlier:
            return None
        quoted = earlier[0] if is_direct(said.chat) else _replied_to(earlier, said, self._bot)
        if quoted is None:
            return None
        post, is_ours = await self._readable(post_of(quoted, self._bot)), quoted.get("user") == self._bot
        return Quote(
            post.message,
            post.writer.name,
            post.text,
            is_ours=is_ours,
            button=message_text.first_button(quoted) if is_ours else "",
            attachments=post.attachments,
            chat=parent_of(said.chat) if post.message == first else said.chat,
        )

    async def _require_to_be_in(self, chat: str) -> None:
        """A slash command also comes from channels in which the bot could not answer it."""
        try:
            await self._api.call("conversations.history", channel=await self._api.channel_of(chat), limit=1)
        except Failure as failure:
            if failure.code in _NOT_A_MEMBER:
                raise Rejected(
                    f"I am not in this channel. Mention {self._handle} here, let Slack add me, and try again."
                ) from None
            if not failure.is_lasting:
                raise

    async def _thread(self, channel: str, ts: str) -> list[dict[str, Any]]:
        try:
            return await self._api.thread(channel, ts)
        except Failure as failure:
            if not failure.is_lasting:
                raise
            return []

    async def _readable(self, post: Post) -> Post:
        return replace(post, writer=await self.named(post.writer), text=await self._with_names(post.text))

    async def _with_names(self, text: str) -> str:
        users = list(dict.fromkeys(MENTION.findall(text)))[:_MOST_MENTIONS_NAMED]
        names = {user: await self._name(user) for user in users}
        return MENTION.sub(lambda mention: f"@{names.get(mention[1], mention[1])}", text)

    async def _name(self, user: str) -> str:
        if time.monotonic() - self._names_since > _NAMES_LAST_SECONDS:
            self._names, self._names_since = {}, time.monotonic()
        if name := self._names.get(user):
            return name
        try:
            found = (await self._api.call("users.info", user=user)).get("user")
        except Failure as failure:
            if not failure.is_lasting:
                raise
            found = None
        name = text_at(found, "profile", "display_name") or text_at(found, "profile", "real_name") or user
        self._names[user] = name
        return name


def _replied_to(earlier: Sequence[dict[str, Any]], said: Said, bot: str) -> dict[str, Any] | None:
    """Slack has no replies inside a thread, so this goes by what stands above the message.

    It answers the bot's message just above it if that opens the thread, has buttons, or answers the same person.
    Failing that, a mention is about the thread's first message, unless the bot has since joined in.
    """
    talks_to = ""
    above: dict[str, Any] | None = None

    def answers_the_bot(user: str) -> bool:
        if above is None or above.get("user") != bot:
            return False
        return above is earlier[0] or bool(message_text.first_button(above)) or user == talks_to

    for message in earlier:
        if is_from_person(message):
            is_for_the_bot = message_text.mentions(message, bot) or answers_the_bot(message["user"])
            talks_to = message["user"] if is_for_the_bot else ""
        above = message
    if answers_the_bot(said.sender.id):
        return above
    has_joined_in = earlier[0].get("user") != bot and any(each.get("user") == bot for each in earlier)
    return earlier[0] if said.mentions_us and not has_joined_in else None
