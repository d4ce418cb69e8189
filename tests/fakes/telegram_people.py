"""What people do in Telegram. A chat is an address as the adapter names it, or a user id."""

import itertools
import re
import time

from tests.fakes.telegram_chats import Chat, Sent, read_address
from tests.fakes.telegram_files import is_image
from tests.fakes.telegram_methods import BotApi
from tests.fakes.telegram_queue import update_ids
from tests.fakes.telegram_rules import tappable_entities, units

FOUNDER = {"id": 999, "is_bot": False, "first_name": "Founder"}
_group_ids = itertools.count(4_000_000_001)


class People(BotApi):
    def __init__(self, token, username):
        super().__init__(token, username)
        self._names = {}

    def open_chat(self, user_id):
        with self._changed:
            self._chats.setdefault(int(user_id), Chat(int(user_id), "private")).blocked = False

    def block(self, chat):
        """From a group, the bot is removed."""
        number, _ = read_address(chat)
        with self._changed:
            self._chats.setdefault(number, Chat(number, "private")).blocked = True

    def new_group(self, topics=False, admin=True):
        """With `topics`, a forum, where the bot may manage them if it is an `admin`. Otherwise a basic group."""
        with self._changed:
            chat = Chat(_supergroup_id(), "supergroup", True, admin) if topics else Chat(-next(_group_ids), "group")
            self._chats[chat.id] = chat
        return str(chat.id)

    def new_topic(self, group, title="A topic"):
        with self._changed:
            chat = self._chats[int(group)]
            assert chat.is_forum or chat.type == "private", "Only a forum or a private chat has topics"
            created = chat.add_topic(next(self._message_ids), FOUNDER, title)
            self.push({"message": created})
        return f"{group}/{created['message_id']}"

    def delete_topic(self, address):
        """Its messages go with it, and the bot is not told."""
        number, topic = read_address(address)
        with self._changed:
            chat = self._chats[number]
            del chat.topics[topic]
            self._deleted |= {str(sent.id) for sent in chat.sent.values() if sent.topic == topic}
            chat.sent = {sent.id: sent for sent in chat.sent.values() if sent.topic != topic}

    def topics(self, group):
        with self._changed:
            topics = self._chats[int(group)].topics
            return {f"{group}/{topic}": created["forum_topic_created"]["name"] for topic, created in topics.items()}

    def migrate(self, group):
        """The old messages stay behind, where the bot can no longer edit them."""
        with self._changed:
            old, new = self._chats[int(group)], Chat(_supergroup_id(), "supergroup")
            assert old.type == "group", "Only a basic group migrates"
            self._chats[new.id], old.moved_to = new, new.id
            self._deleted |= set(map(str, old.sent))
            self.push({"message": old.envelope(next(self._message_ids), FOUNDER) | {"migrate_to_chat_id": new.id}})
            self.push({"message": new.envelope(next(self._message_ids), FOUNDER) | {"migrate_from_chat_id": old.id}})
        return str(new.id)

    def say(
        self,
        user_id,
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
        """`reply_to` is a `Sent` or an earlier result of `say`, which for an album is its first message."""
        number, topic = read_address(chat or user_id)
        text = f"@{self.username} {text or ''}".rstrip() if mention else text
        with self._changed:
            if number > 0:
                self.open_chat(number)
            self._names[int(user_id)] = name
            place, sender = self._chats[number], self._user(user_id) | {"is_bot": bot}
            assert not place.moved_to and (not topic or topic in place.topics), f"{chat} is no longer there"
            shared = self._reply(place, reply_to) | (_forward() if forwarded else {}) | extra
            has_sound = extra.keys() & {"voice", "video_note", "audio"}
            contents = [_typed(text, caption=True)] if has_sound else self._contents(text, files)
            messages = [place.envelope(next(self._message_ids), sender, topic) | each | shared for each in contents]
            for message in filter(self._reaches_bot, messages):
                self.push({"message": message})
        return messages[0]

    def speak(self, user_id, recording, text=None, kind="voice", **how):
        """`kind` may also be "video_note" or "audio"."""
        with self._changed:
            return self.say(user_id, text, **how, **self.files.media(kind, "memo", recording, 1))

    def forbid_voice(self, chat):
        """A privacy setting of Telegram Premium."""
        self._chats[int(chat)].forbids_voice = True

    def command(self, user_id, text, chat=None):
        """As picked from the menu, which in a group adds the bot's name."""
        if read_address(chat or user_id)[0] < 0:
            text = re.sub(r"^/\w++(?!@)", rf"\g<0>@{self.username}", text)
        return self.say(user_id, text, name=self._user(user_id)["first_name"], chat=chat)

    def edit(self, message, text):
        edited = {key: value for key, value in message.items() if key not in ("entities", "caption_entities")}
        edited |= _typed(text, caption="text" not in message) | {"edit_date": int(time.time())}
        if self._reaches_bot(edited):
            self.push({"edited_message": edited})
        return edited

    def press(self, user_id, message, label):
        """Press a button as `message` shows it: a phone may still show one that has since been removed."""
        assert label in message.buttons, f"No button {label!r} among {message.buttons}"
        data = next(button["callback_data"] for row in message.rows for button in row if button["text"] == label)
        with self._changed:
            query_id = f"44{next(update_ids)}"
            self._presses[query_id] = time.monotonic()
            current = self._as_json(self._chats[message.chat].sent[message.id])
            query = {"id": query_id, "from": self._user(user_id), "chat_instance": str(message.chat)}
            self.push({"callback_query": query | {"message": current, "data": data}})
        return query_id

    def _user(self, user_id):
        return {"id": int(user_id), "is_bot": False, "first_name": self._names.get(int(user_id), "Ann")}

    def _reply(self, chat, replied):
        if not replied:
            return {}
        if isinstance(replied, Sent):
            replied = self._as_json(chat.sent[replied.id])
        thread = {"message_thread_id": replied.get("message_thread_id", replied["message_id"])}
        replied = {key: value for key, value in replied.items() if key != "reply_to_message"}
        return {"reply_to_message": replied} | (thread if chat.type == "supergroup" else {})

    def _contents(self, text, files):
        if not files:
            return [_typed(text)]
        album = {"media_group_id": f"13{next(update_ids)}"} if len(files) > 1 else {}
        media = [self.files.photo(data) if is_image(name) else self.files.document(name, data) for name, data in files]
        return [media[0] | album | _typed(text, caption=True), *(each | album for each in media[1:])]

    def _reaches_bot(self, message):
        """In privacy mode a mention is not enough, and a command with no name is not sure to arrive."""
        chat = self._chats.get(message["chat"]["id"])
        if not chat or chat.type == "private":
            return True
        is_reply = message.get("reply_to_message", {}).get("from") == self.me
        is_command = re.match(rf"/\w+@{self.username}\b", message.get("text", ""), re.IGNORECASE)
        return not chat.blocked and (not self.privacy or chat.is_admin or is_reply or is_command)


def _supergroup_id():
    return -(10**12 + next(_group_ids))


def _forward():
    return {"forward_origin": {"type": "hidden_user", "date": int(time.time()), "sender_user_name": "Somebody"}}


def _typed(text, caption=False):
    assert units(text or "") <= 4096, "An app would cut this text: say each part"
    keys = ("caption", "caption_entities") if caption else ("text", "entities")
    return {key: value for key, value in zip(keys, (text, tappable_entities(text or "")), strict=True) if value}
