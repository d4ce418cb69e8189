"""The updates that wait for the bot, and the methods by which it takes them."""

import itertools
import threading

from tests.fakes import telegram_rules as rules
from tests.fakes.telegram_rules import Refused

ONLY_IF_ASKED_FOR = {"chat_member", "message_reaction", "message_reaction_count"}
# Shared, so that a second server does not repeat ids that a database has already seen.
update_ids = itertools.count(500_000_001)


class UpdateQueue:
    def __init__(self):
        self.webhook = ""
        self._changed = threading.Condition()
        self._closed = False
        self._pending, self._confirmed, self._again, self._allowed = [], [], [], []
        self._poll = None

    def push(self, update):
        """An update of a kind that the bot last said it does not want is dropped."""
        with self._changed:
            if self._is_allowed(update):
                self._pending.append({"update_id": next(update_ids), **update})
                self._changed.notify_all()

    def unconfirmed(self):
        with self._changed:
            return self._again + self._pending

    def redeliver(self):
        """Confirmed updates come again with the next answer to a poll, whatever its offset."""
        with self._changed:
            self._again, self._confirmed = self._again + self._confirmed, []
            self._changed.notify_all()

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
