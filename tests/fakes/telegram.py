"""Telegram on loopback: a Bot API server that refuses what the service refuses, and the people who use the bot."""

import itertools
import re
import threading
import time
from http import HTTPStatus

from tests.fakes.telegram_http import Server
from tests.fakes.telegram_methods import BotApi, Sent
from tests.fakes.telegram_rules import Refused
from tests.waiting import PATIENCE

TOKEN = "7000000001:loopback-only_NotARealBotToken-0000"
# Shared, so that a second server does not repeat ids that a database has already seen.
_update_ids = itertools.count(500_000_001)


class TelegramServer(BotApi):
    """Assign to `token` to revoke the old one, and to `webhook` to set one. `calls` lists the methods called."""

    def __init__(self, token=TOKEN, username="crew_test_bot", port=0):
        super().__init__(token, username)
        self._names = {}
        self._http = Server(self, port)
        self.port = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._http.shutdown()
        self._http.server_close()

    def open_chat(self, user_id):
        with self._changed:
            self._chats.setdefault(int(user_id), {})
            self._blocked.discard(int(user_id))

    def block(self, user_id):
        self._blocked.add(int(user_id))

    def say(self, user_id, text, reply_to=None, name="Ann", **extra):
        """`reply_to` is a `Sent` or an earlier result of `say`. With no `text`, `extra` is the content."""
        user_id = int(user_id)
        with self._changed:
            self.open_chat(user_id)
            self._names[user_id] = name
            message = {
                "message_id": next(self._message_ids),
                "from": self._user(user_id),
                "chat": {"id": user_id, "type": "private", "first_name": name},
                "date": int(time.time()),
            }
            if isinstance(reply_to, Sent):
                reply_to = self._as_json(self._chats[user_id][reply_to.id])
            message |= _typed(text) | ({"reply_to_message": reply_to} if reply_to else {}) | extra
            self.push({"message": message})
        return message

    def edit(self, message, text):
        edited = {key: value for key, value in message.items() if key != "entities"}
        edited |= _typed(text) | {"edit_date": int(time.time())}
        self.push({"edited_message": edited})
        return edited

    def press(self, user_id, message, label):
        """Press a button as `message` shows it: a phone may still show one that has since been removed."""
        assert label in message.buttons, f"No button {label!r} among {message.buttons}"
        data = next(button["callback_data"] for row in message.rows for button in row if button["text"] == label)
        with self._changed:
            query_id = f"44{next(_update_ids)}"
            self._presses[query_id] = time.monotonic()
            current = self._as_json(self._chats[message.chat][message.id])
            query = {"id": query_id, "from": self._user(int(user_id)), "chat_instance": str(message.chat)}
            self.push({"callback_query": query | {"message": current, "data": data}})
        return query_id

    def push(self, update):
        """An update of a kind that the bot last said it does not want is dropped."""
        with self._changed:
            if self._is_allowed(update):
                self._pending.append({"update_id": next(_update_ids), **update})
                self._changed.notify_all()

    def messages(self, user_id):
        with self._changed:
            return list(self._chats.get(int(user_id), {}).values())

    def wait_for(self, user_id, wanted, seconds=PATIENCE):
        """The first message that holds the text `wanted`, or for which `wanted(message)` is true. It blocks."""
        matches = wanted if callable(wanted) else lambda message: wanted in message.text
        with self._changed:
            found = self._changed.wait_for(lambda: next(filter(matches, self.messages(user_id)), None), seconds)
            arrived = "" if found else "".join(f"\n  {m.text!r} {m.buttons}" for m in self.messages(user_id))
        assert found, f"Gave up waiting for {wanted!r}. Arrived:{arrived or ' nothing'}\nRefused: {self.refused}"
        return found

    def unconfirmed(self):
        with self._changed:
            return self._again + self._pending

    def redeliver(self):
        """Confirmed updates come again with the next answer to a poll, whatever its offset."""
        with self._changed:
            self._again, self._confirmed = self._again + self._confirmed, []
            self._changed.notify_all()

    def fail_next(self, method, status, description="", retry_after=None, times=1):
        """Like `hang_next`, for calls yet to arrive: a poll that is already waiting is not touched."""
        usual = f"Too Many Requests: retry after {retry_after}" if retry_after else HTTPStatus(status).phrase
        with self._changed:
            self._faults[method.lower()] += [Refused(status, description or usual, retry_after) for _ in range(times)]

    def hang_next(self, method):
        """The call has no effect and is never answered."""
        with self._changed:
            self._faults[method.lower()].append(None)

    def _user(self, user_id):
        return {"id": user_id, "is_bot": False, "first_name": self._names.get(user_id, "Ann")}


def _typed(text):
    if command := re.match(r"/\w+(@\w+)?", text or "", re.ASCII):
        return {"text": text, "entities": [{"type": "bot_command", "offset": 0, "length": command.end()}]}
    return {"text": text} if text else {}
