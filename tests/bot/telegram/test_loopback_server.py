"""Other tests lean on the loopback server's strictness, so that is tested too."""

import httpx
import pytest


@pytest.fixture
def call(server):
    with httpx.Client(base_url=f"{server.url}/bot{server.token}/", trust_env=False, verify=False) as client:
        yield lambda method, **parameters: client.post(method, json=parameters).json()


def entity(kind, offset, length, **more):
    return {"type": kind, "offset": offset, "length": length, **more}


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"text": ""}, "text is empty"),
        ({"message_thread_id": 1}, "thread not found"),
        ({"thread_id": 1}, "not known"),
        ({"text": " \u200b\n"}, "non-empty"),
        ({"text": "😀" * 2049}, "too long"),
        ({"entities": [entity("bold", 0, 7)]}, "after the end"),
        ({"entities": [entity("bold", 0, 1)]}, "middle of a UTF-16 symbol"),
        ({"entities": [entity("bold", 0, 4), entity("italic", 3, 3)]}, "overlaps"),
        ({"entities": [entity("bold", 0, 6), entity("code", 3, 1)]}, "overlaps"),
        ({"entities": [entity("blockquote", 0, 6), entity("blockquote", 3, 1)]}, "overlaps"),
        ({"entities": [entity("text_link", 0, 2, url="http://localhost/")]}, "Wrong HTTP URL"),
        ({"reply_markup": {"inline_keyboard": [[{"text": "a", "callback_data": "é" * 33}]]}}, "BUTTON_DATA_INVALID"),
    ],
)
def test_a_bad_message_is_refused(server, call, parameters, reason):
    answer = call("sendMessage", **{"chat_id": 7, "text": "😀abcd"} | parameters)
    assert reason in answer["description"]
    assert (server.refused, server.messages(7)) == ([answer["description"]], [])


def test_text_is_trimmed_and_commands_are_found(server, call):
    call("sendMessage", chat_id=7, text="\n a\r /go /no \n", entities=[entity("code", 9, 5)])
    (sent,) = server.messages(7)
    assert (sent.text, sent.entities, sent.tappable) == ("a /go /no", [entity("code", 6, 3)], ["/go"])


def test_only_an_offset_confirms_and_unwanted_kinds_are_dropped(server, call):
    server.say(7, "one")
    (update,) = call("getUpdates", allowed_updates=["message"])["result"]
    server.edit(update["message"], "two")
    assert call("getUpdates")["result"] == [update]
    assert call("getUpdates", offset=update["update_id"] + 1)["result"] == server.unconfirmed() == []


def test_a_missing_parameter_is_refused(call):
    assert "required" in call("getFile")["description"]


def test_an_unknown_method_is_not_found(call):
    assert call("sendPigeon")["error_code"] == 404


def test_giving_up_shows_what_did_arrive(server, call):
    call("sendMessage", chat_id=7, text="something else")
    with pytest.raises(AssertionError, match="something else"):
        server.wait_for(7, "merged", seconds=0)
