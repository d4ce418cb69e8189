"""Slack's markup and files, in both directions."""

import asyncio
import json
import math
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bot.chat.render.markdown import from_markdown
from bot.chat.render.platform import Button, File, Message, Rejected, TryLater
from bot.chat.render.rich_text import defuse, join, plain, styled
from bot.slack import api, blocks, files
from bot.slack.updates import read_update
from tests.bot.slack.conftest import ANN
from tests.fakes import slack_rules
from tests.fakes.slack_world import Sent
from tests.waiting import eventually

LOUD = "<!channel> <@U7> <!subteam^S1> @here &amp; [docs](https://example.com/a) https://example.com/b"
PIECES = [
    "**a**",
    "`b`",
    "\n> c\n",
    "\n```\nd\n```\n",
    "[e](https://example.com/e)",
    " https://example.com/f ",
    "\n",
    "😀",
]


async def test_a_models_text_pings_nobody_and_unfurls_nothing(slack, adapter, tmp_path):
    message = Message(from_markdown(LOUD))
    await adapter.edit(ANN, await adapter.send(ANN, message, ""), message)
    (tmp_path / "shot.png").write_bytes(b"picture")
    await adapter.send(ANN, replace(message, file=File("shot.png", tmp_path / "shot.png")), "")
    text, caption = slack.messages(ANN)
    assert not any(each.may_ping or each.previews for each in (text, caption))
    assert text.text == "<!channel> <@U7> <!subteam^S1> @here &amp; docs https://example.com/b"
    assert text.links == ["https://example.com/a", "https://example.com/b"]
    assert caption.text.endswith("docs https://example.com/a https://example.com/b")


async def test_a_link_to_a_slack_message_is_shown_as_code_since_nothing_else_stops_its_preview(slack, adapter):
    address = "https://shop.slack.com/archives/C1/p1700000000000001"
    await adapter.send(ANN, Message(from_markdown(f"See [this]({address}) and https://example.com")), "")
    (sent,) = slack.messages(ANN)
    assert address in sent.text and sent.links == ["https://example.com"] and not sent.previews


def test_code_and_quotations_are_blocks_of_their_own():
    (block,) = blocks.of_text(from_markdown("Run **this**:\n```sh\nls *a*\n```\n> said `so`"))
    assert [(part["type"], part["elements"][-1]) for part in block["elements"]] == [
        ("rich_text_section", {"type": "text", "text": ":\n"}),
        ("rich_text_preformatted", {"type": "text", "text": "ls *a*"}),
        ("rich_text_quote", {"type": "text", "text": "so", "style": {"code": True}}),
    ]


@settings(deadline=None, max_examples=40)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=20), max_size=12), st.sampled_from([1, 150]))
@example(['"\\'], 4000)
@example(["a\x01\x01\x01"], 2000)
def test_any_text_arrives_whole_within_the_limits_of_blocks(pieces, times):
    rich, buttons = from_markdown("".join(pieces) * times), [Button("x" * 200, "1" * 64)] * 10
    shown = []
    for part in blocks.split(rich, 303):
        drawn = blocks.of_text(join([part, styled("…" * 301, "bold")], "\n\n")) + blocks.of_buttons(buttons)
        slack_rules.checked_blocks(json.dumps(drawn))
        shown.append(Sent("", "", blocks.of_text(part), "", False, False, 0).text)
    assert [*filter(str.isalnum, "".join(shown))] == [*filter(str.isalnum, rich.text)]


async def test_many_buttons_and_long_labels_fit(slack, adapter):
    buttons = tuple(Button(f"{number} " + "long " * 30, f"1:a:{number}") for number in range(30))
    await adapter.send(ANN, Message(plain("Which?"), buttons), "")
    assert len(slack.messages(ANN)[0].buttons) == 30


async def test_a_text_that_names_a_command_is_left_as_it_is_and_says_how_to_send_it(slack, adapter):
    for body in (defuse(plain("An owner can /invite you.")), plain("See /tmp"), styled("GET /status", "pre")):
        await adapter.send(ANN, Message(body), "")
    named, *others = slack.messages(ANN)
    assert named.text == "An owner can /invite you." and "/crew invite" in named.small_print
    assert [each.small_print for each in others] == ["", ""]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("a &lt; b &amp;&amp; &amp;lt; &lt;!here&gt;", "a < b && &lt; <!here>"),
        ("in <http://main.py|main.py>, by <mailto:a@b.no|a@b.no>", "in main.py, by a@b.no"),
        ("<https://a.no/?b=1&amp;c=2> or <https://a.no|this>", "https://a.no/?b=1&c=2 or [this](https://a.no)"),
        ("<@U0CREW>: ask <@U8> in <#C1|ops> <!here>", "ask @Bob in #ops @here"),
        ("<@U0CREW> Status", "/Status"),
        ("<@U0CREW> status of the export?", "status of the export?"),
        ("status", "status"),
    ],
)
async def test_a_message_reads_as_it_was_typed(slack, adapter, text, read):
    event = slack.say("U8", "", name="Bob") | {"text": text}
    said = read_update({"kind": "message", "bot": "U0CREW", "channel": "D1", "event": event})
    assert (await adapter.look_up(said)).text == read


async def test_words_with_a_forwarded_message_say_which_are_whose(slack, inbox):
    slack.say(ANN, "fix this", attachments=[{"is_share": True, "author_name": "Tom", "text": "it crashes\n\nbadly"}])
    assert await inbox.texts(1) == ["fix this\n\n(Forwarded, and so the words of Tom:)\n> it crashes\n> \n> badly"]


async def test_the_slash_command_takes_a_command_or_a_wish(slack, inbox):
    for typed in ("/crew", "/crew /issue 1 & 2", "/crew stauts", "/crew please add a flag"):
        slack.say(ANN, typed)
    assert await inbox.texts(4) == ["/help", "/issue 1 & 2", "/stauts", "please add a flag"]


@given(st.recursive(st.none() | st.integers() | st.text(max_size=3), lambda inner: st.lists(inner, max_size=2)))
@settings(deadline=None, max_examples=25)
def test_fields_of_any_type_are_read_without_a_fault(odd):
    names = [
        "text",
        "ts",
        "thread_ts",
        "subtype",
        "files",
        "attachments",
        "blocks",
        "channel",
        "item",
        "reaction",
        "message",
        "actions",
    ]
    sound = {"user": "U7", "user_id": "U7", "text": "a"}
    for event in (sound | {name: odd} | more for name in names for more in ({}, {"user": {"id": "U7"}})):
        for kind in ("message", "edit", "command", "interaction", "reaction"):
            update = read_update({"kind": kind, "bot": "U0", "channel": "C1", "event": event})
            assert update is None or update.sender.id == "U7"


async def test_the_token_goes_only_to_slack(slack, adapter, inbox, discord, tmp_path):
    elsewhere = ("plan.doc", b"", ("url_private_download", f"{discord.url}/api/v10/users/@me"))
    slack.say(ANN, "see", files=[elsewhere, ("drive.doc", b"x", ("is_external", True))])
    for attachment in (await inbox.heard())[0].attachments:
        with pytest.raises(Rejected, match="outside Slack"):
            await adapter.download(attachment, tmp_path / "got")


async def test_a_file_that_is_larger_than_slack_said_is_not_kept(slack, adapter, inbox, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SIZE_LIMIT", 10)
    slack.say(ANN, "see", files=[("dump.sql", b"x" * 11, ("size", 1))])
    with pytest.raises(Rejected, match="over the limit"):
        await adapter.download((await inbox.heard())[0].attachments[0], tmp_path / "got")
    assert not (tmp_path / "got").exists()


async def test_a_file_is_sent_once_and_can_be_replied_to(slack, adapter, tmp_path):
    (tmp_path / "a.txt").write_text("a")
    message = Message(plain(""), file=File("a.txt", tmp_path / "a.txt"))
    assert await adapter.send(ANN, message, "") == slack.messages(ANN)[0].id
    slack.fail_next("files.completeUploadExternal", 503)
    with pytest.raises(TryLater):
        await adapter.send(ANN, message, "")
    slack.fail_next("files.info", 503)
    await adapter.send(ANN, message, "")
    assert len(slack.messages(ANN)) == 2


async def test_where_the_bot_may_not_write_it_still_tells_that_person(slack, adapter, inbox):
    command = slack.command(ANN, "/status", chat=slack.new_group(with_bot=False))
    await eventually(lambda: inbox.stored)
    await adapter.acknowledge(adapter.read(*inbox.stored.values()).receipt, LOUD)
    assert slack.acknowledged[command].startswith("<!channel>")


def test_calls_keep_to_slacks_tiers(adapter):
    assert all(most <= slack_rules.METHODS[method].a_minute for method, most in api.CALLS_A_MINUTE.items())
    of_channel, of_all = adapter.rates("#C1/1.000000")
    assert adapter.rates("#C1") == (of_channel, of_all) and of_channel.count <= of_channel.seconds
    assert of_all.count * math.ceil(60 / of_all.seconds) <= slack_rules.METHODS["chat.update"].a_minute


async def test_a_call_over_its_tier_waits(slack, monkeypatch):
    monkeypatch.setitem(api.CALLS_A_MINUTE, "users.info", 2)
    calls = api.Api(slack.token, slack.url)
    first, second, third = (asyncio.create_task(calls.call("users.info", user=ANN)) for _ in range(3))
    await asyncio.gather(first, second)
    await calls.call("auth.test")
    assert slack.calls.count("users.info") == 2 and third.cancel()
    await calls.close()
