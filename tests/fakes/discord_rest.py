"""The HTTP API's routes. Each gets the path's parts and the request's body, or for a GET its query."""

import time
from dataclasses import dataclass

from tests.fakes import discord_rules as rules
from tests.fakes.discord_gateway import Gateway
from tests.fakes.discord_markdown import as_read
from tests.fakes.discord_rules import Refused, require
from tests.fakes.discord_world import APPLICATION_ID, BOT_ID, GUILD_ID, ROLE_ID, TEXT, THREAD, snowflake, timestamp

ROUTES = {
    "GET /users/@me": "user",
    "GET /users/@me/guilds": "guilds",
    "POST /users/@me/channels": "open_dm",
    "GET /oauth2/applications/@me": "application",
    "GET /gateway/bot": "gateway",
    f"GET /applications/{APPLICATION_ID}/commands": "commands",
    f"PUT /applications/{APPLICATION_ID}/commands": "register",
    f"GET /guilds/{GUILD_ID}/roles": "roles",
    f"GET /guilds/{GUILD_ID}/threads/active": "active_threads",
    r"GET /channels/(\d+)": "channel",
    r"PATCH /channels/(\d+)": "edit_channel",
    r"POST /channels/(\d+)/typing": "typing",
    r"GET /channels/(\d+)/messages": "history",
    r"POST /channels/(\d+)/messages": "send",
    r"GET /channels/(\d+)/messages/(\d+)": "message",
    r"PATCH /channels/(\d+)/messages/(\d+)": "edit",
    r"DELETE /channels/(\d+)/messages/(\d+)": "delete",
    r"POST /channels/(\d+)/messages/(\d+)/threads": "open_thread",
    r"POST /interactions/(\d+)/([^/]+)/callback": "callback",
    f"POST /webhooks/{APPLICATION_ID}/([^/]+)": "follow_up",
    f"PATCH /webhooks/{APPLICATION_ID}/([^/]+)/messages/@original": "edit_original",
    f"DELETE /webhooks/{APPLICATION_ID}/([^/]+)/messages/@original": "delete_original",
}
_ANSWERS = {2: (4, 5), 3: (4, 5, 6, 7), 4: (8,)}


@dataclass
class Interaction:
    id: str
    type: int
    at: float
    is_answered: bool = False


class Rest(Gateway):
    def __init__(self, token, username):
        super().__init__(token, username)
        self.commands = []
        self.actions = []
        self.deferred = {}
        self.acknowledged = {}
        self.suggestions = {}
        self._interactions = {}
        self._nonces = {}

    def _do_user(self, body):
        return self.me

    def _do_guilds(self, body):
        return [{"id": GUILD_ID, "name": name} for name in self.servers]

    def _do_open_dm(self, body):
        require(str(body["recipient_id"]).isdecimal(), "recipient_id is not a snowflake")
        return self._at(body["recipient_id"]).as_json()

    def _do_application(self, body):
        return {"id": APPLICATION_ID, "name": self.username, "flags": self.content_intent << 19}

    def _do_gateway(self, body):
        limit = {"total": 1000, "remaining": 1000 - self.logins, "reset_after": 3_600_000, "max_concurrency": 1}
        return {"url": self._gateway_url, "shards": 1, "session_start_limit": limit}

    def _do_commands(self, body):
        return self.commands

    def _do_register(self, body):
        rules.check_commands(body)
        given = [{key: value for key, value in command.items() if value != []} for command in body]
        self.commands = [command | {"id": snowflake(), "type": 1, "version": snowflake()} for command in given]
        return self.commands

    def _do_roles(self, body):
        return [{"id": "123", "name": "devs"}, {"id": ROLE_ID, "name": self.username, "tags": {"bot_id": BOT_ID}}]

    def _do_active_threads(self, body):
        threads = [each for each in self._channels.values() if each.parent and not (each.archived or each.is_hidden)]
        return {"threads": [thread.as_json() for thread in threads], "members": []}

    def _do_channel(self, channel_id, body):
        return self._visible(channel_id).as_json()

    def _do_edit_channel(self, channel_id, body):
        thread = self._writable(channel_id)
        if not thread.parent or set(body) != {"archived"}:
            raise Refused(403, 50013, "Missing Permissions")
        thread.archived = body["archived"]
        return thread.as_json()

    def _do_typing(self, channel_id, body):
        self.actions.append((self._writable(channel_id).address, "typing"))

    def _do_history(self, channel_id, body):
        limit, history = int(body.get("limit", 50)), self._visible(channel_id).history
        require(1 <= limit <= 100 and body.get("after", "0").isdecimal(), "limit or after")
        ids = sorted((each for each in history if int(each) > int(body.get("after", 0))), key=int)
        require(not ("before" in body and "after" in body), "before and after are mutually exclusive")
        ids = [each for each in ids if "before" not in body or int(each) < int(body["before"])]
        page = ids[:limit] if "after" in body else ids[-limit:]
        return [self._as_bot_sees(history[each], self.content_intent) for each in reversed(page)]

    def _do_message(self, channel_id, message_id, body):
        return self._as_bot_sees(_message_in(self._visible(channel_id), message_id), self.content_intent)

    def _do_send(self, channel_id, body):
        channel, files = self._writable(channel_id), body.get("files", [])
        rules.check_message(body, has_file=bool(files))
        if any(len(data) > rules.UPLOAD_LIMIT for _, data in files):
            raise Refused(413, 40005, "Request entity too large")
        if body.get("enforce_nonce") and body.get("nonce") in self._nonces:
            return self._nonces[body["nonce"]]
        extra = {"components": body.get("components", []), "flags": body.get("flags", 0)}
        message = self._add_message(channel, self.me, body.get("content", "").strip(), files, **extra)
        if "nonce" in body:
            self._nonces[body["nonce"]] = message
        self._show(channel, message, _may_ping(body))
        self._announce("MESSAGE_CREATE", message)
        return message

    def _do_edit(self, channel_id, message_id, body):
        channel = self._visible(channel_id)
        message = _message_in(channel, message_id)
        if message["author"] != self.me:
            raise Refused(403, 50005, "Cannot edit a message authored by another user")
        if channel.archived:
            raise Refused(400, 50083, "Thread is archived")
        rules.check_message(message | {"flags": 0} | body, bool(message["attachments"]), rules.NO_EMBEDS)
        message |= {key: body[key] for key in ("content", "components") if key in body}
        message["edited_timestamp"] = timestamp()
        self._show(channel, message, _may_ping(body))
        self._announce("MESSAGE_UPDATE", message)
        return message

    def _do_delete(self, channel_id, message_id, body):
        channel = self._visible(channel_id)
        if _message_in(channel, message_id)["author"] != self.me:
            raise Refused(403, 50013, "Missing Permissions")
        del channel.history[message_id], channel.sent[message_id]

    def _do_open_thread(self, channel_id, message_id, body):
        channel = self._visible(channel_id)
        _message_in(channel, message_id)
        require(rules.fits(body["name"], 100), "name must be between 1 and 100 in length")
        if channel.type != TEXT:
            raise Refused(400, 50024, "Cannot execute action on this channel type")
        if not channel.allows_threads:
            raise Refused(403, 50013, "Missing Permissions")
        if message_id in self._channels:
            raise Refused(400, 160004, "A thread has already been created for this message")
        return self._add_channel(THREAD, channel_id=message_id, parent=channel, name=body["name"]).as_json()

    def _do_callback(self, interaction_id, token, body):
        interaction = self._interactions.get(token)
        if not interaction or interaction.id != interaction_id or time.monotonic() - interaction.at > 3:
            raise Refused(404, 10062, "Unknown interaction")
        if interaction.is_answered:
            raise Refused(400, 40060, "Interaction has already been acknowledged")
        require(body["type"] in _ANSWERS[interaction.type], "callback type")
        if body["type"] == 8:
            rules.check_choices(body["data"]["choices"])
            self.suggestions[interaction.id] = [choice["value"] for choice in body["data"]["choices"]]
        if body["type"] == 6:
            self.acknowledged[interaction.id] = ""
        interaction.is_answered = True
        self.deferred[interaction.id] = time.monotonic() - interaction.at

    def _do_follow_up(self, token, body):
        require(body.get("flags", 0) & rules.EPHEMERAL, "this server knows only ephemeral follow-ups")
        return self._answer(self._answered(token), body)

    def _do_edit_original(self, token, body):
        return self._answer(self._answered(token, kinds=(2,)), body)

    def _do_delete_original(self, token, body):
        self.acknowledged[self._answered(token, kinds=(2,)).id] = ""

    def _answered(self, token, kinds=(2, 3)):
        interaction = self._interactions.get(token)
        if not (interaction and interaction.is_answered):
            raise Refused(404, 10015, "Unknown Webhook")
        require(interaction.type in kinds, "that would change the card that was pressed")
        return interaction

    def _answer(self, interaction, body):
        rules.check_message(body, flags=rules.EPHEMERAL | rules.NO_EMBEDS)
        self.acknowledged[interaction.id] = as_read(body["content"])[0]
        return {"id": snowflake()}

    def _writable(self, channel_id):
        channel = self._visible(channel_id)
        if channel.blocked:
            raise Refused(403, 50007, "Cannot send messages to this user")
        if channel.locked:
            raise Refused(403, 160005, "Thread is locked")
        return channel


def _message_in(channel, message_id):
    if message_id not in channel.history:
        raise Refused(404, 10008, "Unknown Message")
    return channel.history[message_id]


def _may_ping(body):
    return body.get("allowed_mentions") != {"parse": []}
