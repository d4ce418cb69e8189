"""The Web API's methods. Each gets the request's arguments and returns the rest of the answer."""

import json
import re
import time
from dataclasses import dataclass, replace

from tests.fakes.slack_rules import OWN_LINK, checked_blocks, inline_elements, is_on, may_ping, require
from tests.fakes.slack_world import APP_ID, BOT_ID, BOT_USER, TEAM_ID, Sent, World, new_id

AS_THE_BOT = {"user": BOT_USER, "bot_id": BOT_ID, "app_id": APP_ID, "bot_profile": {"name": "pocketcrew"}}


@dataclass
class Interaction:
    id: str
    user: str
    channel: str


class Methods(World):
    """`whispers` has what the bot showed to one person alone, and `acknowledged` the same by what it answers."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.actions, self.refused, self.whispers, self.acknowledged = [], [], [], {}
        self.page_size = 999
        """Slack may give fewer than were asked for."""
        self._interactions, self._uploads = {}, {}

    def _apps_connections_open(self, given):
        self._tickets.add(ticket := new_id("ticket-"))
        return {"url": f"{self.url.replace('http', 'ws', 1)}/link/?ticket={ticket}&app_id={self.app_id}"}

    def _auth_test(self, given):
        team = {"url": "https://shop.slack.com/", "team": "Shop", "team_id": TEAM_ID}
        return team | {"user": self.username, "user_id": BOT_USER, "bot_id": BOT_ID}

    def _bots_info(self, given):
        require(given.get("bot") == BOT_ID, "bot_not_found")
        return {"bot": {"id": BOT_ID, "name": "pocketcrew", "app_id": APP_ID, "user_id": BOT_USER}}

    def _users_info(self, given):
        name = self._names.get(given["user"], "Ann")
        return {"user": {"id": given["user"], "name": name.lower(), "profile": {"display_name": "", "real_name": name}}}

    def _conversations_open(self, given):
        return {"channel": {"id": self._at(given["users"]).id}}

    def _conversations_history(self, given):
        history = self._readable(given["channel"]).history.values()
        is_shown = [each for each in history if each.get("thread_ts", each["ts"]) == each["ts"]]
        return self._page(sorted(is_shown, key=lambda each: each["ts"], reverse=True), given)

    def _conversations_replies(self, given):
        history = self._readable(given["channel"]).history
        require(given["ts"] in history, "thread_not_found")
        first = history[given["ts"]]
        page = self._page(
            [each for each in history.values() if each.get("thread_ts") == first["ts"] != each["ts"]], given
        )
        return page | {"messages": [first, *page["messages"]]}

    def _chat_postMessage(self, given):
        conversation, blocks = self._writable(given["channel"]), self._content(given, 40_000)
        first = conversation.history.get(given.get("thread_ts"), {})
        require(first.get("thread_ts", first.get("ts")) == first.get("ts"), "invalid_thread_ts", "that of a reply")
        fields = AS_THE_BOT | {"text": given.get("text", ""), "blocks": blocks}
        message = self._add_message(conversation, given.get("thread_ts"), **fields)
        previews = is_on(given.get("unfurl_links", True)) or is_on(given.get("unfurl_media", True))
        self._show(conversation, message, given, previews)
        return {"channel": conversation.id, "ts": message["ts"], "message": message}

    def _chat_update(self, given):
        conversation, blocks = self._writable(given["channel"]), self._content(given, 4000)
        require(given["ts"] in conversation.history, "message_not_found")
        require(given["ts"] in conversation.sent, "cant_update_message")
        text = given.get("text", "")
        self._change_message(conversation, conversation.history[given["ts"]], text=text, blocks=blocks)
        before, pings = conversation.sent[given["ts"]], may_ping(given, blocks)
        conversation.sent[before.id] = self._noted(replace(before, blocks=blocks, notification=text, may_ping=pings))
        return {"channel": conversation.id, "ts": before.id, "text": text}

    def _chat_delete(self, given):
        conversation = self._writable(given["channel"])
        require(given["ts"] in conversation.history, "message_not_found")
        require(given["ts"] in conversation.sent, "cant_delete_message")
        del conversation.history[given["ts"]], conversation.sent[given["ts"]]
        return {"channel": conversation.id, "ts": given["ts"]}

    def _chat_postEphemeral(self, given):
        where = given["user"], self._writable(given["channel"]).id
        answered = [each for each in self._interactions.values() if (each.user, each.channel) == where]
        self._whisper(answered[-1] if answered else Interaction("", *where), given)
        return {"message_ts": "1.000000"}

    def _reactions_add(self, given):
        conversation = self._writable(given["channel"])
        require(given["timestamp"] in conversation.history, "message_not_found")
        self._react(conversation, conversation.history[given["timestamp"]], BOT_USER, given["name"])
        self.actions.append((conversation.address, given["name"]))
        return {}

    def _files_getUploadURLExternal(self, given):
        require(int(given["length"]) > 0, "invalid_arguments", "length")
        self._uploads[upload := new_id("F")] = {"name": given["filename"], "length": int(given["length"])}
        return {"upload_url": f"{self.url}/upload/v1/{upload}", "file_id": upload}

    def _files_completeUploadExternal(self, given):
        conversation, blocks = self._writable(given["channel_id"]), checked_blocks(given.get("blocks", []))
        (shared,) = json.loads(given["files"])
        upload = self._uploads.pop(shared["id"], {})
        require(len(upload.get("content", b"")) == upload.get("length"), "file_not_found", "no such upload")
        file = self._add_file(upload["name"], upload["content"], id=shared["id"])
        fields = AS_THE_BOT | {"text": "", "blocks": blocks, "files": [file]}
        message = self._add_message(conversation, given.get("thread_ts"), **fields)
        file["shares"] = {
            "private" if conversation.kind == "im" else "public": {conversation.id: [{"ts": message["ts"]}]}
        }
        self._show(conversation, message, given, True, file_name=upload["name"], file=upload["content"])
        return {"files": [{"id": file["id"], "title": shared.get("title")}]}

    def _files_info(self, given):
        require(given["file"] in self._files, "file_not_found")
        return {"file": self._files[given["file"]][0]}

    def _react(self, conversation, message, user, name):
        reactions = message.setdefault("reactions", [])
        if not any(each["name"] == name for each in reactions):
            reactions.append({"name": name, "users": []})
        users = next(each for each in reactions if each["name"] == name)["users"]
        require(user not in users, "already_reacted")
        users.append(user)
        item = {"type": "message", "channel": conversation.id, "ts": message["ts"]}
        event = {
            "type": "reaction_added",
            "user": user,
            "reaction": name,
            "item": item,
            "event_ts": f"{time.time():.6f}",
        }
        self._announce(conversation, "reaction_added", event)

    def _whisper(self, interaction, given):
        blocks = self._content(given, 40_000)
        shown = Sent(
            "", interaction.user, blocks, given.get("text", ""), False, may_ping(given, blocks), time.monotonic()
        )
        self.whispers.append(self._noted(shown))
        self.acknowledged[interaction.id] = shown.text

    def _show(self, conversation, message, given, may_preview, **file):
        blocks, text = message["blocks"], message["text"]
        has_link = re.search("https?://", text) or any(each["type"] == "link" for each in inline_elements(blocks))
        has_own_link = any(OWN_LINK.match(each.get("url", "")) for each in inline_elements(blocks))
        traits = bool((may_preview and has_link) or has_own_link), may_ping(given, blocks), time.monotonic()
        chat = conversation.address_of(message)
        conversation.sent[message["ts"]] = self._noted(Sent(message["ts"], chat, blocks, text, *traits, **file))

    def _noted(self, sent):
        if sent.may_ping or sent.previews:
            self.refused.append(("a ping or a preview", sent.text))
        return sent

    def _content(self, given, longest):
        blocks = checked_blocks(given.get("blocks", []))
        require(blocks or given.get("text"), "no_text")
        require(len(given.get("text", "")) <= longest, "msg_too_long")
        return blocks

    def _joined(self, channel):
        conversation = self._conversations.get(channel)
        require(conversation and (conversation.has_bot or conversation.kind != "im"), "channel_not_found")
        require(conversation.has_bot, "not_in_channel")
        return conversation

    def _readable(self, channel):
        conversation = self._joined(channel)
        require(f"{conversation.kind}:history" in self.scopes, "missing_scope")
        return conversation

    def _writable(self, channel):
        conversation = self._joined(channel)
        require(not conversation.is_closed, "is_archived")
        return conversation

    def _page(self, messages, given):
        require(re.fullmatch(r"\d+(\.\d+)?", oldest := given.get("oldest", "0")), "invalid_ts_oldest")
        require(re.fullmatch(r"(at:\d+)?", cursor := given.get("cursor", "")), "invalid_cursor")
        require(0 < int(given.get("limit", 100)) < 1000, "invalid_arguments", "limit")
        messages = [each for each in messages if each["ts"].zfill(20) > oldest.zfill(20)]
        start = int(cursor.removeprefix("at:") or 0)
        end = start + min(int(given.get("limit", 100)), self.page_size)
        more = {"response_metadata": {"next_cursor": f"at:{end}"}} if end < len(messages) else {}
        return {"messages": messages[start:end], "has_more": bool(more)} | more
