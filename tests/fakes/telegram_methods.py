"""The Bot API's methods and the state behind them."""

import itertools
import re
import time
from collections import defaultdict, deque
from dataclasses import replace
from typing import ClassVar

from tests.fakes import telegram_rules as rules
from tests.fakes.telegram_chats import Sent
from tests.fakes.telegram_files import Files, check_photo
from tests.fakes.telegram_http import Upload
from tests.fakes.telegram_parameters import METHOD_NAMES, check_parameters
from tests.fakes.telegram_queue import UpdateQueue
from tests.fakes.telegram_rules import Refused, bad, unlucky

ACTIONS = {"typing", "choose_sticker", "find_location", "record_video", "record_voice", "record_video_note"} | {
    f"upload_{kind}" for kind in ("photo", "video", "voice", "document", "video_note")
}
SENDS = {"sendMessage", "sendPhoto", "sendDocument", "sendVoice"}
NOT_MODIFIED = (
    "message is not modified: specified new message content and reply markup are exactly the same "
    "as a current content and reply markup of the message"
)


class BotApi(UpdateQueue):
    document_limit = 50 * 1024 * 1024
    press_seconds = 150

    def __init__(self, token, username):
        super().__init__()
        self.token, self.username = token, username
        self.me = {"id": int(token.partition(":")[0]), "is_bot": True, "first_name": "Crew", "username": username}
        self.privacy, self.floods, self.files = False, 0, Files()
        self.acknowledged, self.actions, self.commands, self.refused, self.calls = {}, [], [], [], []
        self._chats, self._presses, self._deleted = {}, {}, set()
        self._faults = defaultdict(deque)
        self._message_ids = itertools.count(1)
        self._flood_control = None

    def handle(self, token, method, parameters):
        with self._changed:
            self._let_in(token)
            if not (method := METHOD_NAMES.get(method.lower())):
                raise Refused(404, "Not Found")
            self.calls.append(method)
            self._fail_if_told(method.lower())
            if method in SENDS:
                self._fail_if_told("send")
            check_parameters(method, parameters)
            try:
                return self.METHODS[method](self, parameters)
            finally:
                self._changed.notify_all()

    def serve_file(self, token, path):
        with self._changed:
            self._let_in(token)
            self._fail_if_told("download")
            return self.files.content(path)

    def _let_in(self, token):
        if self._closed:
            raise ConnectionError
        if token != self.token:
            raise Refused(401, "Unauthorized") if re.fullmatch(r"\d+:.+", token) else Refused(404, "Not Found")

    def _fail_if_told(self, method):
        if self._faults[method]:
            if fault := self._faults[method].popleft():
                raise fault
            self._changed.wait_for(lambda: self._closed)
            raise ConnectionError

    def _get_me(self, _):
        return self.me | {"can_join_groups": True, "can_read_all_group_messages": not self.privacy}

    def _send_message(self, parameters):
        text, entities = rules.read_text(parameters["text"], parameters.get("entities"))
        return self._deliver(parameters, text, entities)

    def _send_file(self, parameters, kind):
        if not isinstance(file := parameters[kind], Upload):
            raise bad(f"there is no {kind} in the request")
        if len(file.content) > self.document_limit:
            raise Refused(413, "Request Entity Too Large")
        if not file.content:
            raise bad("file must be non-empty")
        if kind == "photo":
            check_photo(file.content)
        if kind == "voice" and not (file.content.startswith(b"OggS") and file.content[28:36] == b"OpusHead"):
            raise bad("this would not be shown as a voice note")
        text, entities = rules.read_caption(parameters.get("caption"), parameters.get("caption_entities"))
        if kind == "voice" and self._chat(parameters).forbids_voice:
            raise unlucky("VOICE_MESSAGES_FORBIDDEN")
        media = self.files.media(kind, file.name, file.content, int(parameters.get("duration", 0)))
        return self._deliver(parameters, text, entities, file_name=file.name, file=file.content, media=media)

    def _deliver(self, parameters, text, entities, **more):
        markup, chat = rules.read_markup(parameters.get("reply_markup")), self._chat(parameters)
        more["topic"] = chat.topic_in(parameters)
        silent = str(parameters.get("disable_notification")).lower() in ("true", "1")
        previews = not rules.parsed(parameters.get("link_preview_options"), dict, "link preview").get("is_disabled")
        self._count(chat)
        number = next(self._message_ids)
        chat.sent[number] = Sent(number, chat.id, text, entities, markup, silent, previews, time.monotonic(), **more)
        return self._as_json(chat.sent[number])

    def _edit_text(self, parameters):
        text, entities = rules.read_text(parameters.get("text"), parameters.get("entities"))
        if self._to_edit(parameters).media:
            raise unlucky("there is no text in the message to edit")
        return self._edit(parameters, text=text, entities=entities)

    def _edit_caption(self, parameters):
        text, entities = rules.read_caption(parameters.get("caption"), parameters.get("caption_entities"))
        if not self._to_edit(parameters).media:
            raise bad("there is no caption in the message to edit")
        return self._edit(parameters, text=text, entities=entities)

    def _edit(self, parameters, **changes):
        markup, old = rules.read_markup(parameters.get("reply_markup")), self._to_edit(parameters)
        if markup and "inline_keyboard" not in markup:
            raise bad("inline keyboard expected")
        if old.force_reply:
            raise bad("message can't be edited")
        if (new := replace(old, markup=markup, **changes)) == old:
            raise bad(NOT_MODIFIED)
        self._count(self._chats[new.chat])
        self._chats[new.chat].sent[new.id] = new
        return self._as_json(new)

    def _delete(self, parameters):
        if not self._chat(parameters).sent.pop(int(parameters["message_id"]), None):
            raise unlucky("message to delete not found")
        self._deleted.add(str(parameters["message_id"]))
        return True

    def _to_edit(self, parameters):
        chat, number = self._chat(parameters), str(parameters.get("message_id"))
        if not (old := number.isdecimal() and chat.sent.get(int(number))):
            raise (unlucky if number in self._deleted else bad)("message to edit not found")
        return old

    def _create_topic(self, parameters):
        chat, name = self._chat(parameters), parameters["name"].strip()
        if not chat.is_forum:
            raise unlucky("the chat is not a forum")
        if not chat.is_admin:
            raise unlucky("not enough rights to create a topic")
        if not 0 < len(name) <= 128:
            raise bad("a topic's name must have 1-128 characters")
        self._count(chat)
        created = chat.add_topic(next(self._message_ids), self.me, name)
        return {"message_thread_id": created["message_id"]} | created["forum_topic_created"]

    def _answer_press(self, parameters):
        query, text = parameters["callback_query_id"], parameters.get("text", "")
        if rules.units(text) > 200:
            raise bad("MESSAGE_TOO_LONG")
        if query not in self._presses or time.monotonic() - self._presses.pop(query) > self.press_seconds:
            raise bad("query is too old and response timeout expired or query ID is invalid")
        self.acknowledged[query] = text
        return True

    def _send_action(self, parameters):
        if parameters["action"] not in ACTIONS:
            raise bad("wrong parameter action in request")
        chat = self._chat(parameters)
        address = f"{chat.id}/{topic}" if (topic := chat.topic_in(parameters)) else str(chat.id)
        self.actions.append((chat.id if chat.type == "private" else address, parameters["action"]))
        return True

    def _set_commands(self, parameters):
        self.commands = [(c["command"], c["description"]) for c in rules.read_commands(parameters["commands"])]
        return True

    def _chat(self, parameters):
        if not (number := str(parameters.get("chat_id", ""))):
            raise bad("chat_id is empty")
        if not (chat := re.fullmatch(r"-?\d+", number) and self._chats.get(int(number))):
            unopened = Refused(403, "Forbidden: bot can't initiate conversation with a user")
            raise unopened if number.isdecimal() else bad("chat not found")
        chat.check_open()
        return chat

    def _count(self, chat):
        try:
            if self._flood_control:
                self._flood_control.admit(chat)
        except Refused:
            self.floods += 1
            raise

    def _as_json(self, sent):
        if sent.media:
            content = sent.media | {"caption": sent.text, "caption_entities": sent.entities}
        else:
            content = {"text": sent.text, "entities": sent.entities}
        content["reply_markup"] = sent.markup if sent.rows else None
        envelope = self._chats[sent.chat].envelope(sent.id, self.me, sent.topic)
        return envelope | {key: value for key, value in content.items() if value}

    METHODS: ClassVar = {
        "getMe": _get_me,
        "getUpdates": UpdateQueue._get_updates,
        "setWebhook": UpdateQueue._set_webhook,
        "getWebhookInfo": lambda self, _: {
            "url": self.webhook,
            "has_custom_certificate": False,
            "pending_update_count": 0,
        },
        "deleteWebhook": lambda self, _: self._set_webhook({}),
        "sendMessage": _send_message,
        "sendPhoto": lambda self, parameters: self._send_file(parameters, "photo"),
        "sendDocument": lambda self, parameters: self._send_file(parameters, "document"),
        "sendVoice": lambda self, parameters: self._send_file(parameters, "voice"),
        "deleteMessage": _delete,
        "editMessageText": _edit_text,
        "editMessageCaption": _edit_caption,
        "editMessageReplyMarkup": _edit,
        "createForumTopic": _create_topic,
        "getFile": lambda self, parameters: self.files.locate(parameters["file_id"], self.token),
        "answerCallbackQuery": _answer_press,
        "sendChatAction": _send_action,
        "setMyCommands": _set_commands,
    }
