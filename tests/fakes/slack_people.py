"""What people do in Slack. A chat is an address as the adapter names it, or a user id: 7 stands for "U7"."""

import re
import time
from html import escape

from tests.fakes.slack_methods import Interaction, Methods
from tests.fakes.slack_world import APP_ID, BOT_USER, TEAM_ID, Sent, account, new_id

_MENTION = re.compile(r"&lt;(@\w+)&gt;")
_ADDRESS = re.compile(r"https?://[^\s&]+")


class People(Methods):
    def open_chat(self, user):
        with self._changed:
            self._at(user).is_closed = False

    def block(self, chat):
        """The bot is removed from a channel. A person's account is switched off."""
        with self._changed:
            conversation = self._at(chat)
            conversation.is_closed, conversation.has_bot = conversation.kind == "im", conversation.kind == "im"

    def new_group(self, topics=True, with_bot=True):
        """A channel. Every one can have threads."""
        with self._changed:
            channel = self._add_conversation("C")
            channel.has_bot = with_bot
            return channel.address

    def new_topic(self, group, title="A topic"):
        """The thread under somebody's new message."""
        return self.thread_under(self.say("U0TOM", title, name="Tom", chat=group))

    def thread_under(self, message):
        with self._changed:
            conversation, found = self._find(message)
            return f"{conversation.address}/{found.get('thread_ts', found['ts'])}"

    def delete_topic(self, address):
        with self._changed:
            conversation, thread = self._at(address), address.partition("/")[2]
            for ts, message in list(conversation.history.items()):
                if message.get("thread_ts", ts) == thread:
                    del conversation.history[ts]
                    conversation.sent.pop(ts, None)

    def topics(self, group):
        """The threads under the bot's messages, each with that message's first line."""
        with self._changed:
            channel = self._at(group)
            opened = [each for each in channel.sent.values() if "latest_reply" in channel.history[each.id]]
            return {f"{group}/{each.id}": each.text.partition("\n")[0] for each in opened}

    def say(
        self,
        user,
        text,
        reply_to=None,
        name="Ann",
        chat=None,
        mention=False,
        files=(),
        forwarded=False,
        bot=False,
        **extra,
    ):
        """A reply goes in the thread of `reply_to`, a `Sent` or an earlier result. `extra` sets the message's fields.

        Slack sends no message that starts with a slash, so that is the slash command, or comes after a mention.
        """
        user, text = account(user), text or ""
        with self._changed:
            self._names[user] = name
            if text.partition(" ")[0] == self._slash_command:
                return self.command(user, text, chat)
            conversation = self._at(chat or user)
            conversation.is_closed &= conversation.kind != "im"
            thread = self.thread_under(reply_to) if reply_to else str(chat)
            fields = {"user": user, "text": _as_typed(text, mention or text.startswith("/"))}
            if forwarded:
                share = {"is_share": True, "is_msg_unfurl": True, "author_name": "Tom", "text": _as_typed(text)}
                fields |= {"text": _as_typed("", mention), "attachments": [share]}
            if files:
                fields |= {
                    "subtype": "file_share",
                    "files": [self._add_file(*file[:2], **dict(file[2:])) for file in files],
                }
            if bot:
                fields |= {"bot_id": "B0OTHER", "bot_profile": {"name": name}}
            message = self._add_message(conversation, thread.partition("/")[2], **fields | extra)
            return message | {"channel": conversation.id}

    def speak(self, user, recording, **how):
        clip = ("audio_message.webm", recording, ("subtype", "slack_audio"), ("mimetype", "audio/webm"))
        return self.say(user, "", files=[clip], **how)

    def edit(self, message, text):
        with self._changed:
            conversation, found = self._find(message)
            edited = {"user": found["user"], "ts": f"{int(time.time())}.000000"}
            self._change_message(conversation, found, text=_as_typed(text), edited=edited)
        return message

    def update(self, message, **fields):
        """As when a link's preview is added."""
        with self._changed:
            self._change_message(*self._find(message), **fields)

    def react(self, user, message, emoji):
        with self._changed:
            conversation, found = self._find(message)
            interaction = self._new_interaction(user, conversation)
            self._react(conversation, found, account(user), emoji)
            return interaction.id

    def press(self, user, message, label):
        """Press a button as `message` shows it. While the bot is offline, the press is lost."""
        assert label in message.buttons, f"No button {label!r} among {message.buttons}"
        button = next(each for each in message.elements("actions") if each["text"]["text"] == label)
        return self._interact(
            user, message, type="block_actions", actions=[button | {"action_ts": f"{time.time():.6f}"}]
        )

    def use_shortcut(self, user, message):
        (shortcut,) = self.manifest["features"]["shortcuts"]
        return self._interact(user, message, type="message_action", callback_id=shortcut["callback_id"])

    def command(self, user, text, chat=None):
        """ "/status" is typed as "/crew status", or in a thread, where Slack has no commands, after a mention."""
        if "/" in str(chat):
            return self.say(user, text, name=self._names.get(account(user), "Ann"), chat=chat)["ts"]
        with self._changed:
            conversation = self._at(chat or user)
            interaction = self._new_interaction(user, conversation)
            typed = text.removeprefix(self._slash_command).strip().removeprefix("/")
            payload = {"command": self._slash_command, "text": escape(typed, quote=False), "team_id": TEAM_ID}
            payload |= {"user_id": interaction.user, "channel_id": conversation.id} | self._ways_back(interaction)
            self._deliver({"type": "slash_commands", "payload": payload, "accepts_response_payload": True})
            return interaction.id

    @property
    def _slash_command(self):
        (command,) = self.manifest["features"]["slash_commands"]
        return command["command"]

    def _interact(self, user, message, **fields):
        with self._changed:
            conversation, found = self._find(message)
            interaction = self._new_interaction(user, conversation)
            payload = {"user": {"id": interaction.user}, "team": {"id": TEAM_ID}, "channel": {"id": conversation.id}}
            payload |= {"message": found} | self._ways_back(interaction) | fields
            self._deliver({"type": "interactive", "payload": payload, "accepts_response_payload": False})
            return interaction.id

    def _new_interaction(self, user, conversation):
        interaction = Interaction(new_id("trigger-"), account(user), conversation.id)
        self._interactions[interaction.id] = interaction
        return interaction

    def _ways_back(self, interaction):
        response_url = f"{self.url}/actions/{interaction.id}"
        return {
            "trigger_id": interaction.id,
            "response_url": response_url,
            "api_app_id": APP_ID,
            "token": "verification",
        }

    def _find(self, message):
        if isinstance(message, Sent):
            return self._at(message.chat), self._at(message.chat).history[message.id]
        conversation = self._conversations[message["channel"]]
        return conversation, conversation.history[message["ts"]]


def _as_typed(text, mention=False):
    """Slack escapes three characters, and puts mentions and addresses in angle brackets."""
    marked = _ADDRESS.sub(r"<\g<0>>", _MENTION.sub(r"<\1>", escape(text, quote=False)))
    return f"<@{BOT_USER}> {marked}".strip() if mention else marked
