"""The loopback server against two outside accounts of the Bot API.

The published one is api.json of PaulSonOfLars/telegram-bot-api-spec: name that file in BOT_API_SPEC.
"""

import inspect
import json
import os
from pathlib import Path

import pytest
import telegram

from bot.chat.render.markdown import from_markdown
from bot.chat.render.platform import Button, File, MenuItem, Message
from bot.chat.render.rich_text import plain
from tests.bot.telegram.test_files import png
from tests.fakes.telegram_http import Upload
from tests.fakes.telegram_parameters import PARAMETERS
from tests.speech import notes
from tests.waiting import eventually

CARD = Message(from_markdown("**a** [b](https://example.com)\n```sh\nls\n```"), (Button("Yes", "y"),), silent=True)
SCALARS = {"Integer": int, "String": str, "Boolean": bool, "Float": float, "InputFile": Upload}


@pytest.fixture
def spec():
    if not (path := os.environ.get("BOT_API_SPEC")):
        pytest.skip("BOT_API_SPEC does not name an api.json")
    return json.loads(Path(path).read_text())


@pytest.fixture
async def exchanges(server, adapter, tmp_path):
    """(method, parameters, result) of a tour through every method and every kind of update."""
    seen, handle = [], server.handle

    def recording(token, method, parameters):
        seen.append((method, parameters, result := handle(token, method, parameters)))
        return result

    server.handle = recording
    await adapter.open([MenuItem("status", "What is going on")])
    forum, group = server.new_group(topics=True), server.new_group()
    topics = [server.new_topic(forum), await adapter.open_topic(forum, "#1", "")]
    for chat in ("7", group, server.migrate(server.new_group()), forum, *topics):
        await converse(server, adapter, chat)
        await exchange_files(server, adapter, chat, tmp_path / "file")
    await adapter.send("7", Message(plain("Why?")))
    await adapter.delete("7", await adapter.send("7", Message(plain("A draft"))))
    await eventually(lambda: server.commands)
    recording(server.token, "editMessageReplyMarkup", {"chat_id": 7, "message_id": server.messages(7)[1].id})
    recording(server.token, "setWebhook", {"url": "https://example.com/hook"})
    recording(server.token, "getWebhookInfo", {})
    recording(server.token, "deleteWebhook", {})
    assert recording(server.token, "getUpdates", {}) == server.unconfirmed()
    assert {method for method, _, _ in seen} == PARAMETERS.keys() == server.METHODS.keys()
    return seen


async def converse(server, adapter, chat):
    number = await adapter.send(chat, CARD)
    (card,) = server.messages(chat)
    await adapter.acknowledge(server.press(7, card, "Yes"), "Done")
    await adapter.edit(chat, number, Message(plain("Done")))
    await adapter.show_typing(chat)
    server.edit(server.say(7, "why", chat=chat, reply_to=card, mention=True), "why?")
    server.say(8, "beep", chat=chat, bot=True, forwarded=True, reply_to=server.command(7, "/issue 1", chat=chat))


async def exchange_files(server, adapter, chat, path):
    server.say(7, "look", chat=chat, mention=True, files=[("a.png", png(90, 60)), ("b.png", png(60, 90))])
    server.say(7, "", chat=chat, files=[("log.txt", png(90, 60))])
    await adapter.download(adapter.read(server.unconfirmed()[-1]).attachments[0], path)
    for name in ("a.png", "a.txt"):
        number = await adapter.send(chat, Message(CARD.body, CARD.buttons, file=File(name, path)))
    await adapter.edit(chat, number, Message(plain("Done"), file=File(name, path)))
    recording = notes.packed(notes.silence(1))
    for kind in ("voice", "video_note", "audio"):
        server.speak(7, recording, chat=chat, kind=kind)
    path.write_bytes(recording)
    await adapter.send(chat, Message(CARD.body, file=File("a.ogg", path, voice_seconds=1)))


def faults(spec, value, kinds, where):
    """Why `value` is of none of `kinds`; nothing if it is of one."""
    return min((faults_as(spec, value, kind, where) for kind in kinds), key=len)


def faults_as(spec, value, kind, where):
    if kind.startswith("Array of ") and type(value) is list:
        return [fault for item in value for fault in faults_as(spec, item, kind.removeprefix("Array of "), where)]
    if type(value) is SCALARS.get(kind):
        return []
    if kind not in spec["types"] or type(value) is not dict:
        return [f"{where}: {value!r} is not {kind}"]
    if subtypes := spec["types"][kind].get("subtypes"):
        return faults(spec, value, subtypes, where)
    return faults_in_fields(spec, value, spec["types"][kind], where)


def faults_in_fields(spec, value, described, where):
    fields = {field["name"]: field for field in described.get("fields", [])}
    found = [f"{where}.{name} is missing" for name, field in fields.items() if field["required"] and name not in value]
    found += [f"{where}.{name} is unknown" for name in value.keys() - fields.keys()]
    for name in value.keys() & fields.keys():
        found += faults(spec, value[name], fields[name]["types"], f"{where}.{name}")
    return found


def decoded(parameters, described):
    """A form has only strings: what is of another type comes as JSON."""
    strings = {field["name"] for field in described.get("fields", []) if "String" in field["types"]}
    return {k: json.loads(v) if isinstance(v, str) and k not in strings else v for k, v in parameters.items()}


def test_the_parameters_are_the_published_ones(spec):
    for method, (required, optional) in PARAMETERS.items():
        fields = spec["methods"][method].get("fields", [])
        assert required == {field["name"] for field in fields if field["required"]}, method
        assert optional <= {field["name"] for field in fields}, method


def test_all_that_is_sent_and_answered_is_as_published(spec, exchanges):
    found = []
    for method, parameters, result in exchanges:
        described = spec["methods"][method]
        found += faults_in_fields(spec, decoded(parameters, described), described, method)
        found += faults(spec, result, described["returns"], f"{method}'s result")
    assert sorted(set(found)) == []


def test_the_comparison_notices_a_missing_unknown_or_mistyped_field(spec):
    user = {"id": "7", "is_bot": False, "nickname": "Ann"}
    assert len(faults(spec, [user], ["Array of User"], "users")) == 3


def test_the_parameters_are_the_librarys():
    for method, (required, optional) in PARAMETERS.items():
        _, *parameters = inspect.signature(getattr(telegram.Bot, method)).parameters.values()
        needed = {parameter.name for parameter in parameters if parameter.default is parameter.empty}
        # Since Bot API 10.1 a rich message can take the text's place.
        assert required == needed - ({"text"} if method == "editMessageText" else set()), method
        assert optional <= {parameter.name for parameter in parameters}, method


def unknown_fields(parsed):
    """The library keeps a field that it does not know in `api_kwargs`."""
    if isinstance(parsed, tuple):
        return [name for item in parsed for name in unknown_fields(item)]
    if not isinstance(parsed, telegram.TelegramObject):
        return []
    names = inspect.signature(type(parsed)).parameters.keys() - {"api_kwargs"}
    return [*parsed.api_kwargs, *unknown_fields(tuple(getattr(parsed, name) for name in names))]


def test_the_library_parses_every_answer_and_knows_every_field(exchanges):
    kinds = {"getMe": "User", "getUpdates": "Update", "getFile": "File", "createForumTopic": "ForumTopic"}
    kinds["getWebhookInfo"] = "WebhookInfo"
    for method, _, result in exchanges:
        if result is True:
            assert inspect.signature(getattr(telegram.Bot, method)).return_annotation is bool, method
            continue
        kind = kinds.get(method, "Message")
        assert kind in str(inspect.signature(getattr(telegram.Bot, method)).return_annotation), method
        parsed = getattr(telegram, kind).de_list(result if isinstance(result, list) else [result])
        assert parsed and unknown_fields(parsed) == [], method
