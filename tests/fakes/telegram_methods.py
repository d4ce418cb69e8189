"""The Bot API's methods and the state behind them."""

import itertools
import re
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field, replace
from typing import ClassVar

from tests.fakes import telegram_rules as rules
from tests.fakes.telegram_http import Upload
from tests.fakes.telegram_rules import Refused, bad

ACTIONS = {"typing", "choose_sticker", "find_location", "record_video", "record_voice", "record_video_note"} | {
    f"upload_{kind}" for kind in ("photo", "video", "voice", "document", "video_note")
}
ONLY_IF_ASKED_FOR = {"chat_member", "message_reaction", "message_reaction_count"}
NOT_MODIFIED = (
    "message is not modified: specified new message content and reply markup are exactly the same "
    "as a current content and reply markup of the message"
)


@dataclass(frozen=True)
class Sent:
    """One of the bot's messages at one moment. A file's `text` is its caption."""

    id: int
    chat: int
    text: str
    entities: list
    markup: dict = field(repr=False)
    silent: bool
    previews: bool = field(repr=False)
    at: float = field(repr=False)
    file_name: str = ""
    file: bytes = field(default=b"", repr=False)

    @property
    def rows(self):
        return self.markup.get("inline_keyboard", [])

    @property
    def buttons(self):
        return [button["text"] for row in self.rows for button in row]

    @property
    def force_reply(self):
        return bool(self.markup.get("force_reply"))

    @property
    def tappable(self):
        return rules.tappable(self.text, self.entities)


class BotApi:
    document_limit = 50 * 1024 * 1024
    press_seconds = 150

    def __init__(self, token, username):
        self.token, self.username = token, username
        self.me = {"id": int(token.partition(":")[0]), "is_bot": True, "first_name": "Crew", "username": username}
        self.webhook = ""
        self.acknowledged, self.actions, self.commands, self.refused, self.calls = {}, [], [], [], []
        self._changed = threading.Condition()
        self._closed = False
        self._chats, self._blocked, self._presses = defaultdict(dict), set(), {}
        self._pending, self._confirmed, self._again, self._allowed = [], [], [], []
        self._faults = defaultdict(deque)
        self._message_ids = itertools.count(1)
        self._poll = None

    def handle(self, token, method, parameters):
        with self._changed:
            if self._closed:
                raise ConnectionError
            if token != self.token:
                raise Refused(401, "Unauthorized") if re.fullmatch(r"\d+:.+", token) else Refused(404, "Not Found")
            if method.lower() not in self.METHODS:
                raise Refused(404, "Not Found")
            self.calls.append(method)
            self._fail_if_told(method.lower())
            try:
                return self.METHODS[method.lower()](self, parameters)
            finally:
                self._changed.notify_all()

    def _fail_if_told(self, method):
        if self._faults[method]:
            if fault := self._faults[method].popleft():
                raise fault
            self._changed.wait_for(lambda: self._closed)
            raise ConnectionError

    def _get_updates(self, parameters):
        if self.webhook:
            raise Refused(
                409,
                "Conflict: can't use getUpdates method while webhook is active; "
                "use deleteWebhook to delete the webhook first",
            )
        if "allowed_updates" in parameters:
            self._allowed = rules.parsed(parameters["allowed_updates"], list, "allowed_updates")
        self._confirm(int(parameters.get("offset", 0)))
        self._poll = this = object()
        self._changed.notify_all()
        self._changed.wait_for(
            lambda: self._pending or self._again or self._closed or self._poll is not this,
            timeout=int(parameters.get("timeout", 0)),
        )
        if self._closed:
            raise ConnectionError
        if self._poll is not this:
            rival = "other getUpdates request; make sure that only one bot instance is running"
            raise Refused(409, f"Conflict: terminated by {'setWebhook request' if self.webhook else rival}")
        self._pending, self._again = self._again + self._pending, []
        return self._pending[: min(max(int(parameters.get("limit", 100)), 1), 100)]

    def _confirm(self, offset):
        kept = self._pending[offset:] if offset < 0 else [u for u in self._pending if u["update_id"] >= offset]
        self._confirmed += self._pending[: len(self._pending) - len(kept)]
        self._pending = kept

    def _is_allowed(self, update):
        kinds = update.keys() - {"update_id"}
        return bool(kinds & set(self._allowed)) if self._allowed else not kinds & ONLY_IF_ASKED_FOR

    def _set_webhook(self, parameters):
        self.webhook = parameters.get("url", "")
        if self.webhook:
            self._poll = None
        return True

    def _send_message(self, parameters):
        text, entities = rules.read_text(parameters.get("text"), parameters.get("entities"))
        return self._deliver(parameters, text, entities)

    def _send_document(self, parameters):
        if not isinstance(file := parameters.get("document"), Upload):
            raise bad("there is no document in the request")
        if len(file.content) > self.document_limit:
            raise Refused(413, "Request Entity Too Large")
        if not file.content:
            raise bad("file must be non-empty")
        text, entities = rules.read_caption(parameters.get("caption"), parameters.get("caption_entities"))
        return self._deliver(parameters, text, entities, file_name=file.name, file=file.content)

    def _deliver(self, parameters, text, entities, **file):
        markup, chat = rules.read_markup(parameters.get("reply_markup")), self._chat(parameters)
        silent = str(parameters.get("disable_notification")).lower() in ("true", "1")
        previews = not rules.parsed(parameters.get("link_preview_options"), dict, "link preview").get("is_disabled")
        sent = Sent(next(self._message_ids), chat, text, entities, markup, silent, previews, time.monotonic(), **file)
        self._chats[chat][sent.id] = sent
        return self._as_json(sent)

    def _edit_text(self, parameters):
        text, entities = rules.read_text(parameters.get("text"), parameters.get("entities"))
        return self._edit(parameters, text=text, entities=entities)

    def _edit(self, parameters, **changes):
        markup, chat = rules.read_markup(parameters.get("reply_markup")), self._chat(parameters)
        number = str(parameters.get("message_id"))
        if not (old := number.isdecimal() and self._chats[chat].get(int(number))):
            raise bad("message to edit not found")
        if markup and "inline_keyboard" not in markup:
            raise bad("inline keyboard expected")
        if old.force_reply:
            raise bad("message can't be edited")
        if changes and old.file_name:
            raise bad("there is no text in the message to edit")
        if (new := replace(old, markup=markup, **changes)) == old:
            raise bad(NOT_MODIFIED)
        self._chats[chat][new.id] = new
        return self._as_json(new)

    def _answer_press(self, parameters):
        query, text = parameters.get("callback_query_id"), parameters.get("text", "")
        if rules.units(text) > 200:
            raise bad("MESSAGE_TOO_LONG")
        if query not in self._presses or time.monotonic() - self._presses.pop(query) > self.press_seconds:
            raise bad("query is too old and response timeout expired or query ID is invalid")
        self.acknowledged[query] = text
        return True

    def _send_action(self, parameters):
        if parameters.get("action") not in ACTIONS:
            raise bad("wrong parameter action in request")
        self.actions.append((self._chat(parameters), parameters["action"]))
        return True

    def _set_commands(self, parameters):
        self.commands = [(c["command"], c["description"]) for c in rules.read_commands(parameters.get("commands"))]
        return True

    def _chat(self, parameters):
        if not (chat := str(parameters.get("chat_id", ""))):
            raise bad("chat_id is empty")
        if not chat.isdecimal():
            raise bad("chat not found")
        if int(chat) in self._blocked:
            raise Refused(403, "Forbidden: bot was blocked by the user")
        if int(chat) not in self._chats:
            raise Refused(403, "Forbidden: bot can't initiate conversation with a user")
        return int(chat)

    def _as_json(self, sent):
        chat = {"id": sent.chat, "type": "private"}
        message = {"message_id": sent.id, "from": self.me, "chat": chat, "date": int(time.time())}
        if sent.file_name:
            document = {"file_id": f"file{sent.id}", "file_unique_id": f"u{sent.id}", "file_name": sent.file_name}
            content = {"document": document, "caption": sent.text, "caption_entities": sent.entities}
        else:
            content = {"text": sent.text, "entities": sent.entities}
        content["reply_markup"] = sent.markup if sent.rows else None
        return message | {key: value for key, value in content.items() if value}

    METHODS: ClassVar = {
        "getme": lambda self, _: self.me,
        "getupdates": _get_updates,
        "setwebhook": _set_webhook,
        "deletewebhook": lambda self, _: self._set_webhook({}),
        "sendmessage": _send_message,
        "senddocument": _send_document,
        "editmessagetext": _edit_text,
        "editmessagereplymarkup": _edit,
        "answercallbackquery": _answer_press,
        "sendchataction": _send_action,
        "setmycommands": _set_commands,
    }
