"""Telegram on loopback: a Bot API server that refuses what the service refuses, and the people who use the bot."""

import threading
import time
from http import HTTPStatus

from tests.fakes.telegram_chats import read_address
from tests.fakes.telegram_floods import FloodControl
from tests.fakes.telegram_http import Server
from tests.fakes.telegram_people import People
from tests.fakes.telegram_rules import Refused
from tests.waiting import PATIENCE

TOKEN = "7000000001:loopback-only_NotARealBotToken-0000"


class TelegramServer(People):
    """Assign to `token` to revoke the old one, to `webhook` to set one, and to `privacy` for privacy mode.

    `calls` lists the methods called, and `refused` the bot's mistakes: not what it could not have known, such as a
    deleted topic.
    """

    def __init__(self, token=TOKEN, username="crew_test_bot", port=0):
        super().__init__(token, username)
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

    def messages(self, chat):
        """The bot's messages in just that chat: a group's are without those in its topics."""
        number, topic = read_address(chat)
        with self._changed:
            sent = self._chats[number].sent.values() if number in self._chats else ()
            return [message for message in sent if message.topic == topic]

    def wait_for(self, chat, wanted, seconds=PATIENCE):
        """The first message that holds the text `wanted`, or for which `wanted(message)` is true. It blocks."""
        matches = wanted if callable(wanted) else lambda message: wanted in message.text
        with self._changed:
            found = self._changed.wait_for(lambda: next(filter(matches, self.messages(chat)), None), seconds)
            arrived = "" if found else "".join(f"\n  {m.text!r} {m.buttons}" for m in self.messages(chat))
        assert found, f"Gave up waiting for {wanted!r}. Arrived:{arrived or ' nothing'}\nRefused: {self.refused}"
        return found

    def wait_until_connected(self, seconds=PATIENCE):
        """It blocks until the bot has polled."""
        with self._changed:
            assert self._changed.wait_for(lambda: "getUpdates" in self.calls, seconds), "The bot never polled"

    def limit_rates(self, clock=time.monotonic):
        """From now on, a send, edit or new topic past Telegram's rates gets a 429, which `floods` counts."""
        self._flood_control = FloodControl(clock)

    def fail_next(self, method, status, description="", retry_after=None, times=1):
        """Like `hang_next`, for calls yet to arrive: a poll that is already waiting is not touched.

        Besides a method's name, "send" stands for any send, and "download" for the fetching of a file.
        """
        usual = f"Too Many Requests: retry after {retry_after}" if retry_after else HTTPStatus(status).phrase
        faults = [Refused(status, description or usual, mistake=False, retry_after=retry_after) for _ in range(times)]
        with self._changed:
            self._faults[method.lower()] += faults

    def fail_next_send(self, status, retry_after=None, times=1):
        self.fail_next("send", status, retry_after=retry_after, times=times)

    def hang_next(self, method):
        """The call has no effect and is never answered."""
        with self._changed:
            self._faults[method.lower()].append(None)
