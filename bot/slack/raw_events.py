"""Slack's events as updates to store. It calls nothing, since Slack waits only three seconds."""

import hashlib
import time
from typing import Any

from bot.chat.render.platform import RawUpdate, parent_of
from bot.chat.render.update_fields import at, storable, text_at
from bot.slack.addresses import chat_of, is_direct_channel, position_of, thread_of
from bot.slack.updates import PAIRING, command_name, is_from_person

_OLDEST_EDIT_SECONDS = 3600


class Recorder:
    """A message has the same key whether Slack delivers it, delivers it again, or has it in its history."""

    def __init__(self, bot: str) -> None:
        self._bot = bot

    def envelope(self, kind: str, payload: dict[str, Any]) -> list[RawUpdate]:
        if kind == "events_api":
            return self._event(at(payload, "event"))
        if kind == "slash_commands":
            return [self._command(payload)]
        if kind == "interactive":
            return [RawUpdate(self._key(text_at(payload, "trigger_id")), self._payload("interaction", payload))]
        return []

    def message(self, channel: str, message: dict[str, Any]) -> list[RawUpdate]:
        """A channel's cursor covers its threads. A thread's own says only that it is in use."""
        ts, thread = text_at(message, "ts"), thread_of(message)
        key, chat = self._key(channel, ts), chat_of(channel, text_at(message, "user"), thread)
        updates = []
        if is_from_person(message):
            payload = self._payload("message", message, channel)
            updates.append(RawUpdate(key, payload, (parent_of(chat), position_of(ts))))
            if "edited" in message:  # so that this edit is not taken again
                updates.append(RawUpdate(self.edit(channel, message).key, {}))
        if thread and not is_direct_channel(channel):
            updates.append(RawUpdate(f"{key}:thread", {}, (chat, position_of(ts))))
        return updates

    def edit(self, channel: str, message: dict[str, Any]) -> RawUpdate:
        """Its own time stamp counts whole seconds, in which there can be two, so its text is part of its key."""
        digest = hashlib.sha256(text_at(message, "text").encode()).hexdigest()[:16]
        key = self._key(channel, text_at(message, "ts"), text_at(message, "edited", "ts"), digest)
        return RawUpdate(key, self._payload("edit", message, channel))

    def reaction(self, channel: str, ts: str, name: str, user: str, added: str = "") -> RawUpdate:
        """The history does not say when one was added."""
        event = {"user": user, "reaction": name, "item": {"channel": channel, "ts": ts}, "event_ts": added}
        return RawUpdate(self._key(channel, ts, name, user), self._payload("reaction", event))

    def _event(self, event: Any) -> list[RawUpdate]:
        channel = text_at(event, "channel")
        if at(event, "type") == "reaction_added":
            where = text_at(event, "item", "channel"), text_at(event, "item", "ts")
            added = text_at(event, "event_ts")
            found = self.reaction(*where, text_at(event, "reaction"), text_at(event, "user"), added)
            # It counts each time that it is added, and not again when it is found in the history.
            return [RawUpdate(f"{found.key}:{added}", found.payload), RawUpdate(found.key, {})]
        if at(event, "type") != "message":
            return []
        if at(event, "subtype") != "message_changed":
            return self.message(channel, event)
        return self._change(channel, event)

    def _change(self, channel: str, event: dict[str, Any]) -> list[RawUpdate]:
        """A link's preview or a new reply also changes a message, and leaves its text as it was."""
        message = at(event, "message")
        age = position_of(text_at(event, "ts")) - position_of(text_at(message, "edited", "ts"))
        if not (is_from_person(message) and age < _OLDEST_EDIT_SECONDS * 10**6):
            return []
        edit = self.edit(channel, message)
        is_same = text_at(message, "text") == text_at(event, "previous_message", "text")
        return [RawUpdate(edit.key, {}) if is_same else edit]

    def _command(self, command: dict[str, Any]) -> RawUpdate:
        """What a chat said before it was bound or paired is never caught up on."""
        name, user = command_name(command), text_at(command, "user_id")
        chat = user if name in PAIRING else chat_of(text_at(command, "channel_id"), user)
        cursor = (chat, time.time_ns() // 1000) if name in ("bind", *PAIRING) else None
        return RawUpdate(self._key(text_at(command, "trigger_id")), self._payload("command", command), cursor)

    def _key(self, *parts: str) -> str:
        return ":".join([self._bot, *parts])

    def _payload(self, kind: str, event: dict[str, Any], channel: str = "") -> dict[str, Any]:
        kept = {name: value for name, value in event.items() if name != "token"}
        return {"kind": kind, "bot": self._bot, "channel": channel, "event": storable(kept)}
